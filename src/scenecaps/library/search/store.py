"""The SQLite file beside a library. It is a cache: each line is read once, and known again by its hash."""

import logging
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from scenecaps.core.box_vectors import AXES
from scenecaps.core.errors import explain
from scenecaps.core.threads import batched
from scenecaps.formats.common.json_stream import MAX_RECORD
from scenecaps.formats.common.writing import hidden_beside, keep_as_private_as
from scenecaps.language.lexicon import TABLE
from scenecaps.library.search.segments import Segment, from_row, segment_of, to_row
from scenecaps.library.search.texts import COLUMNS
from scenecaps.pretrained.text_tower import STORED

logger = logging.getLogger(__name__)

VERSION = 6  # raise it with any change to what is stored
SLOTS = 2048  # the most lines of a segment. A line's row in `texts` is its segment's id * SLOTS + its slot
MAX_SMALL_SEGMENTS, SECONDS_TO_WAIT = 32, 2
LINE = np.dtype([("hash", "<u8"), ("offset", "<i8"), ("number", "<i4")])
_TABLES = {
    "segments": "TABLE segments (id INTEGER PRIMARY KEY AUTOINCREMENT, head, tables, vectors, boxes)",
    "library": "TABLE library (stamp, lines)",
    # The words are plain already, so the tokeniser has only to split at spaces.
    "texts": f"VIRTUAL TABLE texts USING fts5({', '.join(COLUMNS)}, tokenize = ascii, columnsize = 0)",
}


class Contents(NamedTuple):
    segments: dict[int, Segment]  # by id. They may still hold lines that the file has lost
    lines: np.ndarray  # of LINE: those of the file that are not blank


class Store:
    def __init__(self, library: Path | None) -> None:
        """Without a library's file to lie beside, it is kept in memory."""
        self._library, self._file = library, library and hidden_beside(library, "sqlite")
        self._known: dict[tuple[int, str], Segment] = {}
        self._memory: sqlite3.Connection | None = None

    def contents(self, lines: BinaryIO, stamp: str) -> Contents:
        """Those of the library, whose state `stamp` names."""
        self._memory = None if self._file else self._memory
        for is_last_try in (False, True):
            if not (self._library and self._file):
                break
            try:
                with suppress(OSError):  # SQLite then names the cause, or reads another user's index
                    keep_as_private_as(self._library, self._file)
                return self._follow(lines, stamp)
            except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
                if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                    logger.warning("%s: is locked by another program, so this one goes without", self._file)
                    break
                if is_last_try:
                    logger.warning("%s: %s, so the index is not kept", self._file, explain(error))
                    self._file = None
                else:
                    with suppress(OSError):
                        self._file.unlink()  # it may be damaged
        self._memory = self._memory or sqlite3.connect(":memory:", check_same_thread=False)
        return self._follow(lines, stamp)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        if self._memory:
            yield self._memory
        else:
            with closing(sqlite3.connect(str(self._file), timeout=SECONDS_TO_WAIT)) as index:
                yield index

    @property
    def is_lost(self) -> bool:
        """Whether somebody has deleted the file."""
        return not (self._memory or (self._file and self._file.exists()))

    def _follow(self, lines: BinaryIO, stamp: str) -> Contents:
        with self.connection() as index, index:
            index.execute("PRAGMA page_size = 32768")
            index.execute("PRAGMA auto_vacuum = FULL")
            index.execute("BEGIN")
            if (found := self._lines_at(index, stamp)) is None:
                index.execute("ROLLBACK")
                index.execute("BEGIN IMMEDIATE")  # a second command waits, and then finds the work done
                found = self._rewrite(index, lines, stamp)
            return Contents(self._segments(index), found)

    def _is_todays(self, index: sqlite3.Connection) -> bool:
        return index.execute("PRAGMA user_version").fetchone()[0] == _made_by()

    def _lines_at(self, index: sqlite3.Connection, stamp: str) -> np.ndarray | None:
        query = "SELECT lines FROM library WHERE stamp = ?"
        row = self._is_todays(index) and index.execute(query, [stamp]).fetchone()
        return np.frombuffer(row[0], LINE) if row else None

    def _segments(self, index: sqlite3.Connection) -> dict[int, Segment]:
        """One is known again by its id and the check that starts its head, since a new file has old ids."""
        query = "SELECT head, tables, vectors, boxes FROM segments WHERE id = ?"
        self._known = {
            key: self._known.get(key) or from_row(*index.execute(query, key[:1]).fetchone())
            for key in index.execute("SELECT id, substr(head, 1, 24) FROM segments ORDER BY id").fetchall()
        }
        return {number: segment for (number, _), segment in self._known.items()}

    def _rewrite(self, index: sqlite3.Connection, file: BinaryIO, stamp: str) -> np.ndarray:
        if not self._is_todays(index):
            for name, definition in _TABLES.items():
                index.execute(f"DROP TABLE IF EXISTS {name}")
                index.execute(f"CREATE {definition}")
            index.execute(f"PRAGMA user_version = {_made_by()}")
            self._known = {}
        lines = np.array(list(_hashed(file)), LINE)
        held = self._drop_stale(index, lines["hash"])
        firsts = lines[np.sort(np.unique(lines["hash"], return_index=True)[1])]
        new = firsts[~np.isin(firsts["hash"], held)]
        if len(new) > 5000:
            logger.info("Indexing %s records, once", f"{len(new):,}")
        for some in batched(new.tolist(), SLOTS):
            self._add(index, [(check, _line_at(file, offset)) for check, offset, _ in some])
        index.execute("DELETE FROM library")
        index.execute("INSERT INTO library VALUES (?, ?)", [stamp, lines.tobytes()])
        return lines

    def _drop_stale(self, index: sqlite3.Connection, hashes: np.ndarray) -> np.ndarray:
        """Drop the segments that are mostly outdated, or too many. Gives the hashes of the others' lines."""
        segments = {number: one.tables["records"]["hash"] for number, one in self._segments(index).items()}
        small = {number for number, own in segments.items() if len(own) < SLOTS // 16}
        kept, in_file = [np.zeros(0, np.uint64)], set(hashes.tolist())
        for number, own in segments.items():
            is_live = [one in in_file for one in own.tolist()]
            if 4 * sum(is_live) <= len(own) or (number in small and len(small) > MAX_SMALL_SEGMENTS):
                index.execute("DELETE FROM segments WHERE id = ?", [number])
                index.execute(
                    "DELETE FROM texts WHERE rowid >= ? AND rowid < ?", [number * SLOTS, (number + 1) * SLOTS]
                )
            else:
                kept.append(own)
        return np.concatenate(kept)

    def _add(self, index: sqlite3.Connection, lines: Sequence[tuple[int, bytes]]) -> None:
        segment, texts = segment_of(lines, self._library.absolute().parent if self._library else Path.cwd())
        number = (
            index.execute("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?)", to_row(segment)).lastrowid or 0
        )
        index.executemany(
            f"INSERT INTO texts (rowid, {', '.join(COLUMNS)}) VALUES (?{', ?' * len(COLUMNS)})",
            [(number * SLOTS + slot, *columns) for slot, columns in texts.items()],
        )


@cache
def _made_by() -> int:
    """What is stored depends on these too."""
    files = b"".join(file.read_bytes() for file in (TABLE, STORED, AXES))
    return zlib.crc32(files, VERSION) >> 1


def _hashed(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    file.seek(0)
    offset = 0
    for number, line in enumerate(iter(lambda: file.readline(4 * MAX_RECORD), b""), 1):
        if not line.isspace():
            yield zlib.crc32(line) << 32 | zlib.adler32(line), offset, number
        offset += len(line)


def _line_at(file: BinaryIO, offset: int) -> bytes:
    file.seek(offset)
    return file.readline(4 * MAX_RECORD)
