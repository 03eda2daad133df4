"""The page's downloads: ZIP files of records and their photos, laid out as `train` reads them."""

import hashlib
import io
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.core.graph import ImageInfo, SceneGraph, without_place
from scenecaps.library.changes import file_name
from scenecaps.library.library import key_of
from scenecaps.photos.suffixes import PHOTOS
from scenecaps.web.api import read_values
from scenecaps.web.guard import MAX_UPLOAD

MAX_RECORDS = 500  # that the page opens at once
Upload = tuple[str, bytes]  # a file's name and content


def packed(items: Iterable[tuple[SceneGraph, Upload | None]]) -> bytes:
    """A name holds the start of the photo's digest, so that downloads can be unpacked into one folder."""
    file, lines, photos = io.BytesIO(), dict[str, str](), dict[str, bytes]()
    for graph, photo in items:
        image = graph.image or ImageInfo()
        digest = hashlib.sha256(photo[1] if photo else graph.to_json().encode()).hexdigest()
        name = file_name(photo[0] if photo else image.path or "", digest)
        if photo:
            # The key finds a library's record again, though the path is now the ZIP's.
            moved = {"path": name, "stamp": None, "start": None, "key": getattr(image, "key", key_of(graph))}
            graph.image, photos[name] = image.model_copy(update=moved), photo[1]
        lines[name] = f"{lines.get(name, '')}{without_place(graph).to_json()}\n"
    with ZipFile(file, "w") as archive:
        for name, text in lines.items():
            archive.writestr(f"{name}.jsonl", text)
        for name, content in photos.items():
            archive.writestr(name, content)
    return file.getvalue()


def unpacked(data: bytes) -> list[tuple[SceneGraph, Upload | None]]:
    """Of a ZIP file, or of a file of records alone."""
    files = dict(_members(data)) if data.startswith(b"PK") else {".jsonl": data}
    graphs: list[SceneGraph] = []
    for value in (
        one
        for name, text in files.items()
        if _suffix(name) in (".jsonl", ".json")
        for one in read_values(text)
    ):
        if len(graphs) == MAX_RECORDS:
            raise ScenecapsError(f"holds more than {MAX_RECORDS} records; open it with serve --library")
        graphs += [graph for graph in [SceneGraph.from_record(value)] if graph.error is None]
    if not graphs:
        raise ScenecapsError("holds no record")
    names = (PurePosixPath((graph.image and graph.image.path) or "").name for graph in graphs)
    return [
        (graph, (name, files.pop(name)) if name in files and _suffix(name) in PHOTOS else None)
        for graph, name in zip(graphs, names, strict=True)
    ]


def _members(data: bytes) -> Iterator[Upload]:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UPLOAD:
                raise ScenecapsError(f"too large when unpacked; the limit is {MAX_UPLOAD // 10**6} MB")
            for member in archive.infolist():
                if not (name := PurePosixPath(member.filename).name).startswith("."):
                    yield name, archive.read(member)
    except (BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise ScenecapsError(f"a ZIP file that cannot be read: {explain(error)}") from error


def _suffix(name: str) -> str:
    return f".{name.rpartition('.')[2].lower()}"
