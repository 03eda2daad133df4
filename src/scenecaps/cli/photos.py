"""Describing photos and folders of them. A bad photo is reported, and the rest go on."""

import logging
import os
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from scenecaps.cli.output import Output
from scenecaps.drawing import draw
from scenecaps.errors import ScenecapsError
from scenecaps.formats.files import replacing
from scenecaps.graph import ImageInfo, SceneGraph
from scenecaps.perception.photos import SUFFIXES, load_photo

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

DRAWING_SUFFIX = ".graph.png"


def describe_photos(
    names: list[str], load: Callable[[], "Describer"], output: Output, drawings: Path | None
) -> None:
    if drawings and drawings.exists() and not drawings.is_dir():
        raise ScenecapsError(f"{drawings}: is a file, and --draw takes a folder")
    describer = cache(load)  # loaded at the first good photo, so that a wrong name fails at once
    drawn: set[str] = set()
    for path in _photo_paths(names, output):
        try:
            photo = load_photo(path)
        except ScenecapsError as error:
            output.fail(str(error))
            output.write(SceneGraph(image=ImageInfo(path=path), objects=[], error=str(error)))
            continue
        graph = describer().describe(photo)
        graph.image = ImageInfo(path=path, width=photo.width, height=photo.height)
        output.write(graph)
        if drawings:
            target = drawings / _drawing_name(path, drawn)
            with replacing(target) as scratch:
                draw(graph, photo).save(scratch, format="PNG")
            logger.info("Drew %s", target)


def _photo_paths(names: list[str], output: Output) -> Iterator[str]:
    for name in names:
        if not os.path.isdir(name):  # noqa: PTH112  (a Path would take "" for ".")
            yield name
        elif found := list(_photos_under(name, output)):
            yield from found
        else:
            output.fail(f"{name}: holds no photo")


def _photos_under(folder: str, output: Output) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        output.fail(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if Path(name).suffix.lower() in SUFFIXES and not (
                name.startswith(".") or name.endswith(DRAWING_SUFFIX)
            ):
                yield os.path.join(parent, name)  # noqa: PTH118  (a Path would respell what the user typed)


def _drawing_name(photo: str, taken: set[str]) -> str:
    stem = os.fsencode(Path(photo).stem)[:200].decode(errors="ignore") or "photo"  # names end at 255 bytes
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    free = next(name for name in candidates if name.casefold() not in taken)
    taken.add(free.casefold())
    return free + DRAWING_SUFFIX
