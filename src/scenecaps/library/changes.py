"""Saving a correction to a library, and adding a photo to it."""

import hashlib
import logging
import os
import re
import threading
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.common.writing import locked, replacing, write_errors
from scenecaps.library.companions.writer import following
from scenecaps.library.edits.merging import with_original
from scenecaps.library.edits.original import describing_model, original_of
from scenecaps.library.lines import ends_a_line, line_ending, replace_lines
from scenecaps.library.matching import photo_stamp
from scenecaps.library.shelf import Absent, Hit, Library, Shelf, key_of, version_of
from scenecaps.perception.suffixes import PHOTOS

logger = logging.getLogger(__name__)

_ONE_CHANGE = threading.Lock()  # the file's lock would refuse this process's second one
_NOT_AN_EDITORS = ("image", "model", "as_described", "image_vector")


class Conflict(ScenecapsError):
    """The record has changed since it was opened."""


def save(library: Library, key: str, graph: SceneGraph, version: str) -> SceneGraph:
    """Replace one line of the file, whole or not at all. `version` is that of the record that was edited."""
    with _ONE_CHANGE, locked(library.path) as writer:
        with library.reading() as shelf:
            old = _editable(shelf).find(key)
            offset = shelf.offset(old.number)
        kept = {name: getattr(old.graph, name) for name in _NOT_AN_EDITORS}
        if old.graph.model and not old.graph.as_described:  # from now on, deletions show
            model = describing_model(old.graph.model_dump(exclude_none=True))
            kept["as_described"] = original_of(old.graph).packed(model)
        graph = graph.model_copy(update=kept)
        if graph.to_json() == old.graph.to_json():  # the same request again
            return graph
        if version != version_of(old.graph):
            raise Conflict("this photo's record was changed elsewhere since you opened it")
        replace_lines(writer, {offset: graph.to_json()})
    return graph


def follow(graph: SceneGraph, photo: Path | None) -> str | None:
    """Bring the photo's sidecars and text file up to date. Gives the cause, if that fails."""
    try:
        if photo:
            following().write(graph, str(photo))
    except ScenecapsError as error:
        return str(error)
    return None


def known(library: Library, photo: bytes, name: str) -> Hit | None:
    """The record of these bytes. One without a digest is looked for by the photo's name."""
    wanted = SceneGraph(image=ImageInfo(path="\0", digest=hashlib.sha256(photo).hexdigest()), objects=[])
    with library.reading() as shelf:
        try:
            return shelf.find(key_of(wanted))
        except Absent:
            namesakes = shelf.without_digest(name) if name else ()
            return next((one for one in namesakes if one.photo and one.photo.read_bytes() == photo), None)


def add(library: Library, photo: bytes, name: str, graph: SceneGraph) -> SceneGraph:
    """Keep a copy of the photo in a folder beside the library, and give it this record if it has none."""
    with _ONE_CHANGE, locked(library.path) as writer:
        with library.reading() as shelf:
            old = known(_editable(shelf).library, photo, name)
            offset = shelf.offset(old.number) if old else None
        if old and old.photo:
            return old.graph
        graph = old.graph if old else with_original(graph)
        assert graph.image and graph.image.digest
        file = added_photos(library) / file_name(name, graph.image.digest)
        with replacing(file, one_of_many=True) as scratch:
            scratch.write_bytes(photo)
        graph.image = graph.image.model_copy(
            update={"path": str(file), "stamp": photo_stamp(file), "start": None}
        )
        if offset is not None:
            replace_lines(writer, {offset: graph.to_json()})
            return graph
        ending = line_ending(library.path)
        start = ending * (not ends_a_line(library.path))
        with write_errors(library.path), library.path.open("ab") as lines:
            lines.write(start + graph.to_json().encode() + ending)
            lines.flush()
            os.fsync(lines.fileno())
    return graph


def added_photos(library: Library) -> Path:
    return library.path.absolute().with_name(f"{library.path.stem}-photos")


def file_name(upload: str, digest: str) -> str:
    """A name that is safe on any system, and that no other photo gets."""
    stem, suffix = os.path.splitext(re.split(r"[/\\]", upload)[-1])  # noqa: PTH122
    stem = (
        re.sub(r'[\0-\x1f\ud800-\udfff<>:"|?*]', "_", stem).strip(". ").encode()[:150].decode(errors="ignore")
    )
    mark = f"-{digest[:8]}"
    return (stem.removesuffix(mark) or "photo") + mark + (suffix if suffix.lower() in PHOTOS else ".jpg")


def _editable(shelf: Shelf) -> Shelf:
    if not shelf.is_editable:
        raise ScenecapsError(
            f"{shelf.library.path}: only a file with one record a line can be changed; `convert` writes one"
        )
    return shelf
