"""The SQLite file beside a library. It is a cache of segments, each known by a digest of its lines."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from scenecaps.core.errors import explain
from scenecaps.formats.common.json_stream import MAX_RECORD
from scenecaps.formats.common.writing import hidden_beside, keep_as_private_as
from scenecaps.language.lexicon import TABLE
from scenecaps.library.search.segments import Segment, from_row, segment_of, to_row
from scenecaps.pretrained.text_tower import STORED

logger = logging.getLogger(__name__)

VERSION = 3  # raise it with any change to what a segment holds
USUAL_LINES, MAX_LINES, SECONDS_TO_WAIT = 256, 1024, 2
_SCHEMA = """
PRAGMA page_size = 32768;
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS segments (digest TEXT PRIMARY KEY, head TEXT, tables BLOB, vectors BLOB);
CREATE TABLE IF NOT EXISTS library (stamp TEXT, digests TEXT);
"""


class Store:
    def __init__(self, library: Path | None) -> None:
        """Without a library's file to lie beside, it is kept in memory."""
        self._library, self._file = library, library and hidden_beside(library, "sqlite")
        self._known: dict[str, Segment] = {}

    def segments(self, lines: BinaryIO, stamp: str) -> list[Segment]:
        """Those of the library, whose state `stamp` names."""
        for is_last_try in (False, True):
            if not (self._library and self._file):
                break
            try:
                with suppress(OSError):  # SQLite then names the cause, or reads another user's index
                    keep_as_private_as(self._library, self._file)
                return self._follow(str(self._file), lines, stamp)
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
        return self._follow(":memory:", lines, stamp)

    def _follow(self, file: str, lines: BinaryIO, stamp: str) -> list[Segment]:
        stamp = f"{_made_by()} {stamp}"
        with closing(sqlite3.connect(file, timeout=SECONDS_TO_WAIT)) as index, index:
            index.executescript(_SCHEMA)
            index.execute("BEGIN")
            row = index.execute("SELECT digests FROM library WHERE stamp = ?", [stamp]).fetchone()
            digests = row[0].split() if row else self._rewrite(index, lines, stamp)
            for digest in set(digests) - self._known.keys():
                query = "SELECT head, tables, vectors FROM segments WHERE digest = ?"
                self._known[digest] = from_row(*index.execute(query, [digest]).fetchone())
        self._known = {digest: self._known[digest] for digest in digests}
        return [self._known[digest] for digest in digests]

    def _rewrite(self, index: sqlite3.Connection, lines: BinaryIO, stamp: str) -> list[str]:
        index.execute("ROLLBACK")
        index.execute("BEGIN IMMEDIATE")  # a second command waits, and then finds the work done
        index.execute(f"PRAGMA user_version = {VERSION}")
        stored, digests = {digest for (digest,) in index.execute("SELECT digest FROM segments")}, []
        made = 0
        for digest, run in _runs(lines):
            digests.append(digest)
            if digest not in stored:
                if (made := made + 1) == 20:
                    logger.info("Indexing the records, once")
                self._known[digest] = self._known.get(digest) or segment_of(run)
                index.execute(
                    "INSERT INTO segments VALUES (?, ?, ?, ?)", [digest, *to_row(self._known[digest])]
                )
                stored.add(digest)
        index.executemany(
            "DELETE FROM segments WHERE digest = ?", [[one] for one in stored.difference(digests)]
        )
        index.execute("DELETE FROM library")
        index.execute("INSERT INTO library VALUES (?, ?)", [stamp, " ".join(digests)])
        return digests


@cache
def _made_by() -> str:
    """A segment depends on these too."""
    return f"{VERSION}-{zlib.crc32(TABLE.read_bytes()):x}-{zlib.crc32(STORED.read_bytes()):x}"


def _runs(lines: BinaryIO) -> Iterator[tuple[str, list[bytes]]]:
    """A line's own bytes decide whether it ends a run, so a change leaves the other runs alone."""
    lines.seek(0)
    run, checks = [], [_made_by()]
    for line in iter(lambda: lines.readline(4 * MAX_RECORD), b""):
        run.append(line)
        checks.append(f"{(check := zlib.crc32(line))}:{len(line)}")
        if (check % USUAL_LINES == 0 and len(run) > USUAL_LINES // 8) or len(run) == MAX_LINES:
            yield _digest(checks), run
            run, checks = [], checks[:1]
    yield _digest(checks), run


def _digest(checks: list[str]) -> str:
    return hashlib.sha256(" ".join(checks).encode()).hexdigest()[:32]
