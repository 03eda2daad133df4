"""Changing some lines of a library's file, and no byte of the others."""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path

from scenecaps.formats.common.writing import Writer


def file_stamp(file: Path | int) -> str:
    """It changes whenever the file does."""
    status = os.stat(file)  # noqa: PTH116
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def replace_lines(writer: Writer, changes: Mapping[int, str | None]) -> dict[int, int]:
    """Replace or drop the lines that start at these offsets. Gives each kept line's new offset."""
    offsets, offset = {}, 0
    with writer.replacing() as scratch, scratch.open("wb") as new, writer.path.open("rb") as old:
        for line in old:
            offsets[offset] = new.tell()
            if offset not in changes:
                new.write(line)
            elif (text := changes[offset]) is not None:
                mark = codecs.BOM_UTF8 * line.startswith(codecs.BOM_UTF8)
                new.write(mark + text.encode() + line[len(line.rstrip(b"\r\n")) :])
            offset += len(line)
        new.flush()
        os.fsync(new.fileno())
    return offsets


def line_ending(path: Path) -> bytes:
    """That of the first line, for new ones."""
    with path.open("rb") as file:
        return b"\r\n" if file.readline(1 << 20).endswith(b"\r\n") else b"\n"


def ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        return file.read(1) in (b"\n", b"")
