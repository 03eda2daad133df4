"""The pictures of `describe --draw`."""

import hashlib
import os
from pathlib import Path

from PIL import Image, PngImagePlugin

from scenecaps.core.graph import SceneGraph
from scenecaps.drawing import draw
from scenecaps.drawing.photo_panel import MAX_HEIGHT
from scenecaps.formats.common.writing import replacing
from scenecaps.library.walk import DRAWING_SUFFIX
from scenecaps.perception.photos import open_photo

_OWNER = "scenecaps-photo"  # a drawing's note of which photo it shows


def write_drawing(graph: SceneGraph, photo: str, folder: Path, *, only_missing: bool) -> Path | None:
    owner = hashlib.sha256(os.fsencode(os.path.abspath(photo))).hexdigest()[:12]  # noqa: PTH100
    target = _drawing_file(folder, photo, owner)
    if only_missing and target.exists():
        return None
    notes = PngImagePlugin.PngInfo()
    notes.add_text(_OWNER, owner)
    picture = draw(graph, open_photo(photo, MAX_HEIGHT).image)
    with replacing(target, one_of_many=True) as scratch:
        picture.save(scratch, format="PNG", pnginfo=notes)
    return target


def _drawing_file(folder: Path, photo: str, owner: str) -> Path:
    """NAME.graph.png, unless that shows another photo of this name, from this run or any other."""
    stem = os.fsencode(Path(photo).stem)[:200].decode(errors="ignore") or "photo"  # names end at 255 bytes
    plain, marked = (folder / f"{name}{DRAWING_SUFFIX}" for name in (stem, f"{stem}-{owner}"))
    try:
        with Image.open(plain) as drawing:
            return plain if drawing.info.get(_OWNER) == owner else marked
    except OSError:
        return marked if plain.exists() or marked.exists() else plain
