"""The one way in which a file is written: under its lock, and whole or not at all."""

import errno
import gzip
import hashlib
import json
import os
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, cast

from scenecaps.core.errors import Busy, ScenecapsError, explain
from scenecaps.formats.common.files import STANDARD_INPUT

_LONGEST_NAME = 240  # bytes, which leaves room for an ending
_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)  # what network shares answer
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds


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


def file_stamp(file: Path | int) -> str | None:
    """It changes whenever the file does, and on some shares when it does not. None if there is no file."""
    with suppress(FileNotFoundError):
        status = os.stat(file)  # noqa: PTH116
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return None


def checksum(path: Path) -> int | None:
    if not path.is_file():
        return None
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def copy_access(source: Path, file: Path) -> None:
    """Give the file the other's owner, group and mode, as far as the disk and our rights allow."""
    status = source.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(file, owner, status.st_gid)
    mode = stat.S_IMODE(status.st_mode)
    if file.stat().st_gid != status.st_gid:  # our group gets what it had there, as one of the others
        mode = mode & ~0o70 | (mode & 0o7) << 3
    with suppress(OSError):
        file.chmod(mode)


def keep_as_private_as(source: Path, file: Path) -> None:
    """For a file that holds some of the other's content. It is made if need be, and stays writable."""
    if not file.exists():
        file.touch(0o600)
    copy_access(source, file)
    with suppress(OSError):
        file.chmod(file.stat().st_mode & 0o666 | 0o600)


class Writer:
    """The holder of a file's lock. An editor takes no lock, so every write first looks for its changes."""

    def __init__(self, path: Path, like: Path | None = None, *, one_of_many: bool = False) -> None:
        self.path, self._like, self._is_one_of_many = path, like, one_of_many
        self._scratch = hidden_beside(path, "partial")
        self._scratch.unlink(missing_ok=True)  # a killed command left it
        self._stamp, self._checksum = file_stamp(path), checksum(path)

    def check_unchanged(self) -> None:
        if (stamp := file_stamp(self.path)) != self._stamp:
            if checksum(self.path) != self._checksum:
                raise ScenecapsError(
                    f"{self.path}: another program has changed it meanwhile; run the command again"
                )
            self._stamp = stamp

    def append(self, data: bytes, advice: str = "") -> None:
        with write_errors(self.path, advice):
            self.check_unchanged()
            if self._like and not self._stamp:
                keep_as_private_as(self._like, self.path)
            try:
                with self.path.open("ab") as file:
                    file.write(data)
                self._checksum = zlib.crc32(data, self._checksum or 0)
            except OSError:
                self._checksum = checksum(self.path)  # a full disk has taken a part
                raise
            finally:
                self._stamp = file_stamp(self.path)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Give a scratch path that takes the file's place only once it is written whole."""
        target, scratch = self.path.resolve(), self._scratch
        with write_errors(self.path):
            try:
                if self._stamp or self._like:
                    scratch.touch(0o600)
                yield scratch
                self.check_unchanged()
                written = checksum(scratch)
                self._put_in_place(scratch, target)
                self._stamp, self._checksum = file_stamp(target), written
            finally:
                scratch.unlink(missing_ok=True)

    def _put_in_place(self, scratch: Path, target: Path) -> None:
        if not self._is_one_of_many:
            sync(scratch)
        if self._stamp:
            copy_access(target, scratch)
            if self._is_one_of_many and scratch.stat().st_uid != target.stat().st_uid:
                shutil.copyfile(scratch, target)  # a small file is written into, so that it stays its owner's
                return
        elif self._like:
            keep_as_private_as(self._like, scratch)
        for pause in _PAUSES:
            with suppress(PermissionError):  # on Windows, while a viewer or a virus scanner has it open
                scratch.replace(target)
                return
            time.sleep(pause)
            self.check_unchanged()
        scratch.replace(target)


def sync(path: Path) -> None:
    with path.open("ab") as file:
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in (errno.EINVAL, *_NO_LOCKS):
                raise


@contextmanager
def locked(path: Path, *, one_of_many: bool = False, like: Path | None = None) -> Iterator[Writer]:
    """Keep other scenecaps commands from writing this file. A new file is as private as `like`.

    The lock ends with its process. A second command is refused, but waits for `one_of_many`,
    such as a sidecar or a cache's file.
    """
    from filelock import FileLock, SoftFileLock, Timeout

    lock_file = hidden_beside(path, "lock")
    with ExitStack() as held:
        with write_errors(path):
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            try:
                try:
                    held.enter_context(FileLock(lock_file, blocking=one_of_many, thread_local=False))
                except OSError as error:
                    if error.errno not in _NO_LOCKS:
                        raise
                    marker = hidden_beside(path, "held")
                    held.enter_context(SoftFileLock(marker, blocking=one_of_many, thread_local=False))
            except Timeout as error:
                raise Busy(f"{path}: another scenecaps command is writing it") from error
            held.callback(_remove, lock_file)
            writer = Writer(path, like, one_of_many=one_of_many)
        yield writer


def _remove(lock_file: Path) -> None:
    with suppress(OSError):  # on Windows, filelock deletes it
        lock_file.unlink()


@contextmanager
def replacing(path: Path, *, one_of_many: bool = False, like: Path | None = None) -> Iterator[Path]:
    """`Writer.replacing`, with the lock held for as long as that takes."""
    if path.exists() and not path.is_file() and not path.is_dir():
        with write_errors(path):
            yield path  # a pipe or /dev/null is written to, never replaced
        return
    with locked(path, one_of_many=one_of_many, like=like) as writer, writer.replacing() as scratch:
        yield scratch


@contextmanager
def writing_text(path: Path) -> Iterator[TextIO]:
    """Write UTF-8, gzipped if the name ends in .gz. "-" is standard output."""
    if path == STANDARD_INPUT:
        yield sys.stdout
        return
    with replacing(path) as scratch, text_for(path, scratch) as text:
        yield text


def text_for(path: Path, scratch: Path) -> TextIO:
    """Open the scratch file that is to become `path`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return cast(TextIO, opener(scratch, "wt", encoding="utf-8", newline="\n"))


def write_json(value: Any, path: Path) -> None:
    with writing_text(path) as text:
        print(json.dumps(value), file=text)  # ASCII, since other tools open it in the locale's encoding
