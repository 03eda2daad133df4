"""The pictures of `describe --draw`."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from scenecaps.core.graph import SceneGraph
from scenecaps.drawing import draw
from scenecaps.drawing.photo_panel import MAX_HEIGHT
from scenecaps.formats.common.writing import replacing
from scenecaps.photos.identity import as_described
from scenecaps.photos.pixels import open_photo
from scenecaps.photos.walk import DRAWING_SUFFIX

_OWNER, _DIGEST = "scenecaps-photo", "scenecaps-digest"  # a drawing's notes of which path and file it shows


def write_drawing(graph: SceneGraph, photo: str, folder: Path, *, only_missing: bool) -> Path | None:
    owner = hashlib.sha256(os.fsencode(os.path.abspath(photo))).hexdigest()[:12]  # noqa: PTH100
    target = _drawing_file(folder, photo, owner)
    digest = (graph.image and graph.image.digest) or ""
    if only_missing and target.exists() and _notes(target).get(_DIGEST, digest) == digest:
        return None
    notes = PngImagePlugin.PngInfo()
    notes.add_text(_OWNER, owner)
    notes.add_text(_DIGEST, digest)
    picture = draw(graph, as_described(open_photo(photo, MAX_HEIGHT), graph).image)
    with replacing(target, one_of_many=True, like=Path(photo)) as scratch:
        picture.save(scratch, format="PNG", pnginfo=notes)
    return target


def _drawing_file(folder: Path, photo: str, owner: str) -> Path:
    """NAME.graph.png, unless that shows another photo of this name, from this run or any other."""
    stem = os.fsencode(Path(photo).stem)[:200].decode(errors="ignore") or "photo"  # names end at 255 bytes
    plain, marked = (folder / f"{name}{DRAWING_SUFFIX}" for name in (stem, f"{stem}-{owner}"))
    is_free = not (plain.exists() or marked.exists())
    return plain if is_free or _notes(plain).get(_OWNER) == owner else marked


def _notes(drawing: Path) -> dict[Any, Any]:
    with suppress(OSError), Image.open(drawing) as image:
        return image.info
    return {}
