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

from scenecaps.errors import ScenecapsError, explain

STANDARD_INPUT = Path("-")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Read a text file, gzipped if its name ends in .gz, in any encoding that JSON allows."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else opener(path, "rb") as stream:
            data = cast(io.BufferedReader, stream)
            yield io.TextIOWrapper(data, encoding=json.detect_encoding(data.peek(4)[:4]))
    except UnicodeError as error:
        raise ScenecapsError(f"{path}: not UTF-8 text; if it is a text file, save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise ScenecapsError(f"{path}: {explain(error)}") from error


def read_json(path: Path) -> Any:
    with open_text(path) as text:
        try:
            return json.load(text)
        except json.JSONDecodeError as error:
            raise ScenecapsError(f"{path}, line {error.lineno}: {explain_json(error)}") from error


def read_lines(path: Path) -> list[str]:
    """The lines of a list of names or ids, without blank ones."""
    with open_text(path) as text:
        return [line.strip() for line in text if line.strip()]


def explain_json(error: json.JSONDecodeError) -> str:
    return f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only once it is written whole."""
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # a pipe or /dev/null is written to, never replaced
        return
    target = path.resolve()
    scratch = target.with_name(f".{target.name[:40]}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ScenecapsError(f"{path}: cannot be written: {explain(error)}") from error


@contextmanager
def expecting(layout: str, place: object) -> Iterator[None]:
    """Turn a missing key or a wrong type, met while picking a file apart, into an error that names it."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else explain(error)
        raise ScenecapsError(f"{place}: not {layout}: {cause}") from error
