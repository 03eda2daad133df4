"""Opening users' files, with errors that name them."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

from scenecaps.core.errors import ScenecapsError, explain

STANDARD_INPUT = Path("-")
NOT_UTF8 = "not UTF-8 text; if it is a text file, save it as UTF-8"
_JSON_SLIPS = {
    ("//", "/*", "#"): "JSON has no comments",
    ("```",): "delete the code fence",
    ("'", "\u201c", "\u201d"): 'JSON takes only straight double quotes, "',
}


def find_file(folder: Path, *names: str) -> Path | None:
    """The first of these files that the folder holds, gzipped or not."""
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def require_file(folder: Path, *names: str) -> Path:
    if path := find_file(folder, *names):
        return path
    others = f", nor {' or '.join(names[1:])}" if names[1:] else ""
    raise ScenecapsError(f"{folder / names[0]}: no such file{others}")


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Read a file, gzipped if its name ends in .gz."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else opener(path, "rb") as stream:
            yield cast(io.BufferedReader, stream)
    except (OSError, EOFError, zlib.error) as error:
        raise ScenecapsError(f"{path}: {explain(error)}") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Read a text file, gzipped if its name ends in .gz. It is in an encoding that JSON allows."""
    try:
        with open_bytes(path) as data:
            # Not UTF-8 alone: `>` in Windows PowerShell stores records in UTF-16, and those must open.
            yield io.TextIOWrapper(data, encoding=json.detect_encoding(data.peek(4)[:4]))
    except UnicodeError as error:
        raise ScenecapsError(f"{path}: {NOT_UTF8}") from error


def read_json(path: Path) -> Any:
    with open_text(path) as text:
        try:
            return json.load(text)
        except json.JSONDecodeError as error:
            raise ScenecapsError(f"{path}, line {error.lineno}: {explain_json(error)}") from error
        except RecursionError as error:
            raise ScenecapsError(f"{path}: {explain(error)}") from error


def read_lines(path: Path) -> list[str]:
    """The lines of a list of names or ids, without blank ones."""
    with open_text(path) as text:
        return [line.strip() for line in text if line.strip()]


def explain_json(error: json.JSONDecodeError) -> str:
    found, cause = error.doc[error.pos : error.pos + 3], error.msg.removesuffix(" at")
    if found.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        cause = f"delete the comma before the {found[0]}"
    cause = next((slip for start, slip in _JSON_SLIPS.items() if found.startswith(start)), cause)
    return f"not valid JSON at column {error.colno} ({cause})"


@contextmanager
def expecting(layout: str, place: object) -> Iterator[None]:
    """Turn a missing key or a wrong type, met while picking a file apart, into an error that names it."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else explain(error)
        raise ScenecapsError(f"{place}: not {layout}: {cause}") from error
