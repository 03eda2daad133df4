"""The files that `describe` writes beside a record: a drawing and a sidecar."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from PIL import Image, PngImagePlugin

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.drawing import draw
from scenecaps.drawing.photo_panel import MAX_HEIGHT
from scenecaps.formats.common.files import replacing
from scenecaps.formats.xmp import write_sidecar
from scenecaps.library.journal import photo_key
from scenecaps.library.walk import DRAWING_SUFFIX
from scenecaps.perception.photos import open_photo

logger = logging.getLogger(__name__)

_OWNER = "scenecaps-photo"  # a drawing's note of which photo it shows


class Companions:
    def __init__(self, drawings: Path | None, sidecars: bool, photo_keys: Collection[str]) -> None:
        if drawings and drawings.exists() and not drawings.is_dir():
            raise ScenecapsError(f"{drawings}: is a file, and --draw takes a folder")
        self._drawings, self._sidecars = drawings, sidecars
        self._stems = Counter(map(_stem, photo_keys if sidecars else ()))
        self._announce = len(photo_keys) == 1
        self.sidecars_left_alone = 0

    def __bool__(self) -> bool:
        return bool(self._drawings or self._sidecars)

    def write(self, graph: SceneGraph, path: str, *, only_missing: bool = False) -> None:
        if self._sidecars and graph.objects:
            written = write_sidecar(graph, Path(path), shares_stem=self._stems[_stem(photo_key(path))] > 1)
            self.sidecars_left_alone += not (written or only_missing)
        if self._drawings:
            owner = hashlib.sha256(photo_key(path).encode()).hexdigest()[:12]
            target = _drawing_file(self._drawings, path, owner)
            if not (only_missing and target.exists()):
                notes = PngImagePlugin.PngInfo()
                notes.add_text(_OWNER, owner)
                picture = draw(graph, open_photo(path, MAX_HEIGHT).image)
                with replacing(target) as scratch:
                    picture.save(scratch, format="PNG", pnginfo=notes)
                if self._announce:
                    logger.info("Drew %s", target)


def _stem(key: str) -> str:
    return key.rpartition(".")[0].casefold()


def _drawing_file(folder: Path, photo: str, owner: str) -> Path:
    """NAME.graph.png, unless that shows another photo of this name, from this run or any other."""
    stem = os.fsencode(Path(photo).stem)[:200].decode(errors="ignore") or "photo"  # names end at 255 bytes
    plain, marked = (folder / f"{name}{DRAWING_SUFFIX}" for name in (stem, f"{stem}-{owner}"))
    try:
        with Image.open(plain) as drawing:
            return plain if drawing.info.get(_OWNER) == owner else marked
    except OSError:
        return marked if plain.exists() or marked.exists() else plain
