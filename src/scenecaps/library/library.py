"""A file of records. Every command that searches or writes one does so through `Library`."""

import codecs
import io
import json
import threading
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.core.graph import SceneGraph, json_line
from scenecaps.formats.common.json_stream import MAX_RECORD, is_whole_record
from scenecaps.formats.common.writing import file_stamp, locked
from scenecaps.formats.records import scan_records
from scenecaps.library.file import LibraryFile
from scenecaps.library.search.index import Index
from scenecaps.library.search.look_alikes import LookAlikes
from scenecaps.library.search.results import Results
from scenecaps.library.search.segments import graph_in, keys_of
from scenecaps.library.search.store import Store
from scenecaps.library.search.terms import load_words
from scenecaps.library.spreadsheet import SpreadsheetFile, records_beside
from scenecaps.photos.places import photo_of


class Absent(ScenecapsError):
    """The library has no such record."""


@dataclass
class Hit:
    """A photo that `search` found.

    Attributes:
        graph: its record.
        photo: where its file is, or None if that was not found.
        number: its place among the library's records that hold no error, from 0.
        score: how well it fits, from 0 to 1.
        whole: False for a partial match.
        match: the words of the record that matched.
        by: where they matched: "graph", "caption", "image", "date", "place", "tags" or "path".
        lacks: the words of the query that a partial match does not have.
    """

    graph: SceneGraph
    photo: Path | None
    number: int
    score: float = 1.0
    whole: bool = True
    match: str = ""
    by: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)

    @property
    def is_gone(self) -> bool:
        """Whether the record names a photo that is not there."""
        return not self.photo and bool(self.graph.image and self.graph.image.path)


def key_of(graph: SceneGraph) -> str:
    """What finds a record again after lines were added or its photo moved."""
    return "{:x}-{:x}".format(*keys_of(graph))


def version_of(graph: SceneGraph) -> str:
    """It changes with an edit, and not with a move."""
    return f"{zlib.crc32(graph.model_copy(update={'image': None}).to_json().encode()):08x}"


class Library:
    """Safe to share between threads. It follows changes that others make to the file."""

    def __init__(self, path: Path, photos: Path | None = None) -> None:
        """Relative paths start at `photos`, if that is given."""
        self.path, self._photos, self._lock = path, photos, threading.RLock()
        self._store, self.stamp = Store(path), ""
        self._converted: io.BytesIO | None = None
        self._problems: list[str] = []

    @contextmanager
    def writing(self, *, as_csv: bool = False) -> Iterator[LibraryFile]:
        """The file, for this command alone. Raises Busy if another has it."""
        if self.path.is_dir():
            raise ScenecapsError(f"{self.path}: is a folder, and --out takes a file")
        with locked(self.path) as writer:
            if as_csv:
                with locked(records_beside(self.path), like=self.path) as records:
                    yield SpreadsheetFile(writer, records)
            else:
                yield LibraryFile(writer)

    @contextmanager
    def reading(self) -> Iterator["Snapshot"]:
        """The file as it is now."""
        with self._lock, self._opened() as file:
            stamp = (self.path.is_file() and file_stamp(file.fileno())) or "a stream"
            if stamp != self.stamp or (not self._converted and self._store.is_lost):
                self._converted = (
                    None if self.path.is_file() and _has_a_record_a_line(file) else self._as_lines()
                )
                store = Store(None) if self._converted else self._store
                with ThreadPoolExecutor(1) as beside:
                    beside.submit(load_words)
                    self._index = Index(store.contents(self._converted or file, stamp), store)
                self._look_alikes: LookAlikes | None = None
                if not self._converted:
                    self._problems = [
                        f"{self.path}, line {line}: {cause}" for line, cause in self._index.problems
                    ]
                self.stamp = stamp
            yield Snapshot(self, self._index, self._converted or file)

    def update_index(self) -> None:
        with self._lock, self._opened() as file:
            self._store.contents(file, file_stamp(file.fileno()) or "")
        self.stamp = ""

    def check_editable(self) -> None:
        if not self.path.is_file():
            raise ScenecapsError(f"{self.path}: no such library")
        with self._opened() as file:
            if not _has_a_record_a_line(file):
                raise ScenecapsError(
                    f"{self.path}: only one record a line can be changed; `convert` writes that"
                )

    def look_alikes(self) -> LookAlikes:
        """For use while reading."""
        self._look_alikes = self._look_alikes or LookAlikes(self._index)
        return self._look_alikes

    @property
    def problems(self) -> list[str]:
        """Of the records that could not be read."""
        with self.reading():
            return self._problems

    def photo_of(self, graph: SceneGraph) -> Path | None:
        return photo_of(graph, self.path, self._photos)

    def _opened(self) -> BinaryIO:
        try:
            return self.path.open("rb") if self.path.is_file() else io.BytesIO()
        except OSError as error:
            raise ScenecapsError(f"{self.path}: {explain(error)}") from error

    def _as_lines(self) -> io.BytesIO:
        """For a list, an indented or gzipped file, or a pipe."""
        records = [record for _, record in scan_records(self.path)]
        self._problems = [str(one) for one in records if isinstance(one, ScenecapsError)]
        return io.BytesIO(
            "".join(f"{one.to_json()}\n" for one in records if isinstance(one, SceneGraph)).encode()
        )


def _has_a_record_a_line(file: BinaryIO) -> bool:
    """An empty file has, too."""
    head = [
        line for _ in range(4) if (line := file.readline(MAX_RECORD).removeprefix(codecs.BOM_UTF8).strip())
    ]
    texts = [line.decode(errors="replace") for line in head[:2]]
    return not head or (not head[0].startswith(b"[") and any(map(is_whole_record, texts)))


@dataclass
class Snapshot:
    """One state of a library."""

    library: Library
    index: Index
    _lines: BinaryIO

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, number: int) -> Hit:
        self._lines.seek(self.offset(number))
        graph = graph_in(self._lines.readline())
        return Hit(graph, self.library.photo_of(graph), number)

    def offset(self, number: int) -> int:
        return int(self.index.offsets[number])

    @property
    def flagged(self) -> list[int]:
        """The records that have a reason for review."""
        return np.flatnonzero(self.index.records["flagged"]).tolist()

    def search(
        self,
        query: str = "",
        like: np.ndarray | None = None,
        facets: Sequence[str] = (),
        *,
        flagged: bool = False,
    ) -> Results:
        """`like` is an image vector. With nothing to go by, all photos are listed, the latest first."""
        return Results(self.index, query, like, facets, flagged=flagged)

    def hits(self, results: Results, limit: int, start: int = 0) -> list[Hit]:
        found = [(self[number], results.ranked(number)) for number in results.best(start, limit)]
        return [Hit(hit.graph, hit.photo, hit.number, *ranked) for hit, ranked in found]

    def without_digest(self, name: str) -> Iterator[Hit]:
        """Such records as mention this file's name."""
        spellings = {json.dumps(name)[1:].encode(), f'{name}"'.encode(errors="replace")}
        spellings.add(json_line(name)[1:].encode())
        for number in np.flatnonzero(self.index.records["digest"] == 0).tolist():
            self._lines.seek(self.offset(number))
            if any(map(self._lines.readline().__contains__, spellings)):
                yield self[number]

    def find(self, key: str) -> Hit:
        """By `key_of`: the record of those bytes, at that path if there are several, or else of that path."""
        try:
            path, digest = (np.uint64(int(part, 16)) for part in key.split("-"))
        except (ValueError, OverflowError) as error:
            raise Absent("the library has no such photo") from error
        records = self.index.records
        fits = 2 * ((records["digest"] == digest) & (digest > 0)) + (records["path"] == path)
        if not fits.any():
            raise Absent(f"{self.library.path.name} no longer has this photo")
        return self[int(fits.argmax())]
