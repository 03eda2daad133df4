"""The one way in which a file is written: under its lock, and whole or not at all."""

import glob
import gzip
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, cast

from scenecaps.core.errors import Busy, ScenecapsError, explain
from scenecaps.formats.common.files import STANDARD_INPUT

_LONGEST_NAME = 240  # bytes, which leaves room for an ending


def hidden_beside(path: Path, ending: str) -> Path:
    """.NAME.ending, beside the file that a link leads to."""
    target = path.resolve()
    name = os.fsencode(target.name)
    stem = target.name if len(name) <= _LONGEST_NAME else hashlib.sha256(name).hexdigest()
    return target.with_name(f".{stem}.{ending}")


@contextmanager
def write_errors(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScenecapsError(f"{path}: cannot be written: {explain(error)}{advice}") from error


class Writer:
    """The holder of a file's lock. `locked` makes one."""

    def __init__(self, path: Path) -> None:
        self.path, self.scratch = path, hidden_beside(path, "partial")

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Give a scratch path that takes the file's place only once it is written whole."""
        target = self.path.resolve()
        with write_errors(self.path):
            try:
                yield self.scratch
                if target.exists():
                    shutil.copymode(target, self.scratch)
                self.scratch.replace(target)
            finally:
                self.scratch.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, *, one_of_many: bool = False) -> Iterator[Writer]:
    """Keep other scenecaps commands from writing this file, and clear what killed ones left.

    The lock ends with its process. A second command is refused, but waits for `one_of_many`,
    such as a sidecar or a cache's file.
    """
    from filelock import FileLock, Timeout

    writer, lock_file = Writer(path), hidden_beside(path, "lock")
    lock = FileLock(lock_file, blocking=one_of_many, thread_local=False)
    with write_errors(path):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise Busy(f"{path}: another scenecaps command is writing it") from error
    try:
        # Release c411caa numbered them. Listing a folder once for each of its files would be slow.
        numbered = f".{glob.escape(path.resolve().name[:40])}.[0-9]*.partial"
        with write_errors(path):
            for left in (writer.scratch, *(() if one_of_many else lock_file.parent.glob(numbered))):
                left.unlink(missing_ok=True)
        yield writer
    finally:
        with suppress(OSError):  # on Windows, filelock deletes it
            lock_file.unlink()
        lock.release()


@contextmanager
def replacing(path: Path, *, one_of_many: bool = False) -> Iterator[Path]:
    """`Writer.replacing`, with the lock held for as long as that takes."""
    if path.exists() and not path.is_file() and not path.is_dir():
        with write_errors(path):
            yield path  # a pipe or /dev/null is written to, never replaced
        return
    with locked(path, one_of_many=one_of_many) as writer, writer.replacing() as scratch:
        yield scratch


@contextmanager
def writing_text(path: Path) -> Iterator[TextIO]:
    """Write UTF-8, gzipped if the name ends in .gz. "-" is standard output."""
    if path == STANDARD_INPUT:
        yield sys.stdout
        return
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="\n") as text:
        yield cast(TextIO, text)


def write_json(value: Any, path: Path) -> None:
    with writing_text(path) as text:
        print(json.dumps(value), file=text)  # ASCII, since other tools open it in the locale's encoding
