"""Saving a correction to a library, and adding a photo to it."""

import hashlib
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.edits.original import describing_model, original_of
from scenecaps.formats.common.writing import replacing
from scenecaps.library.file import Entry, LibraryFile
from scenecaps.library.library import Absent, Hit, Library, key_of, version_of
from scenecaps.library.sidecars.writer import Sidecars, following
from scenecaps.photos import places
from scenecaps.photos.identity import Picture, photo_stamp
from scenecaps.photos.suffixes import PHOTOS

_ONE_CHANGE = threading.Lock()  # the file's lock would refuse this process's second one
_NOT_AN_EDITORS = ("image", "model", "as_described", "by_rules", "image_vector", "box_vectors", "maybe_shown")


class Conflict(ScenecapsError):
    """The record has changed since it was opened."""


@contextmanager
def changing(library: Library) -> Iterator[LibraryFile]:
    library.check_editable()
    with _ONE_CHANGE, library.writing() as file:
        yield file


def save(library: Library, key: str, graph: SceneGraph, version: str) -> SceneGraph:
    """Replace one line of the file, whole or not at all. `version` is that of the record that was edited."""
    with changing(library) as file:
        with library.reading() as snapshot:
            old = snapshot.find(key)
            offset = snapshot.offset(old.number)
        edited, stored = Picture.of(graph), Picture.of(old.graph)
        if edited.digest and stored.digest and not edited.is_alike(stored):
            raise Absent(f"{library.path.name} has another picture under that name by now")
        before = showing_edits(old.graph)
        graph = graph.model_copy(update={name: getattr(before, name) for name in _NOT_AN_EDITORS})
        if graph.to_json() == old.graph.to_json():  # the same request again
            return graph
        if version != version_of(old.graph):
            raise Conflict("this photo's record was changed elsewhere since you opened it")
        with file.changing():
            file.replace(Entry(offset), graph)
    return graph


def showing_edits(graph: SceneGraph) -> SceneGraph:
    """A copy with an `as_described` if a model wrote it, so that deletions show from now on."""
    copy = graph.model_copy(deep=True)
    if copy.model and not copy.as_described:
        copy.as_described = original_of(copy).packed(describing_model(copy.model_dump(exclude_none=True)))
    return copy


def follow(graph: SceneGraph, photo: Path | None, sidecars: Sidecars | None = None) -> str | None:
    """Bring the photo's sidecars and text file up to date. Gives the cause, if that fails."""
    try:
        if photo and places.shows(graph, photo):
            (sidecars or following()).write(graph, str(photo))
    except ScenecapsError as error:
        return str(error)
    return None


def known(library: Library, photo: bytes, name: str) -> Hit | None:
    """The record of these bytes. One without a digest is looked for by the photo's name."""
    wanted = SceneGraph(image=ImageInfo(path="\0", digest=hashlib.sha256(photo).hexdigest()), objects=[])
    with library.reading() as snapshot:
        try:
            return snapshot.find(key_of(wanted))
        except Absent:
            namesakes = snapshot.without_digest(name) if name else ()
            return next((one for one in namesakes if one.photo and one.photo.read_bytes() == photo), None)


def add(library: Library, photo: bytes, name: str, graph: SceneGraph) -> SceneGraph:
    """Keep a copy of the photo in a folder beside the library, and give it this record if it has none."""
    with changing(library) as file:
        with library.reading() as snapshot:
            old = known(library, photo, name)
            offset = snapshot.offset(old.number) if old else None
        if old and old.photo:
            return old.graph
        graph = old.graph if old else graph
        assert graph.image
        digest = hashlib.sha256(photo).hexdigest()
        copy = added_photos(library) / file_name(name, digest)
        with replacing(copy, one_of_many=True, like=library.path) as scratch:
            scratch.write_bytes(photo)
        place = {"path": f"{copy.parent.name}/{copy.name}", "start": ".", "stamp": photo_stamp(copy)}
        graph.image = graph.image.model_copy(update=place | {"digest": digest})
        with file.changing():
            file.append(graph) if offset is None else file.replace(Entry(offset), graph)
    return graph


def added_photos(library: Library) -> Path:
    return places.added_photos(library.path.absolute())


def file_name(upload: str, digest: str) -> str:
    """A name that is safe on any system, and that no other photo gets."""
    stem, suffix = os.path.splitext(re.split(r"[/\\]", upload)[-1])  # noqa: PTH122
    stem = (
        re.sub(r'[\0-\x1f\ud800-\udfff<>:"|?*]', "_", stem).strip(". ").encode()[:150].decode(errors="ignore")
    )
    mark = f"-{digest[:8]}"
    return (stem.removesuffix(mark) or "photo") + mark + (suffix if suffix.lower() in PHOTOS else ".jpg")
