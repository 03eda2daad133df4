"""JSON Lines, lists and indented documents, read one value at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.formats.common.files import explain_json

MAX_RECORD = 16_000_000  # characters
_CHUNK = 1 << 16
_NOT_BLANK = re.compile(r"\S")


def json_values(text: TextIO, limit: int = MAX_RECORD) -> Iterator[tuple[str, Any]]:
    """Each line, document or item of a list, with its position. A bad one is a ScenecapsError."""
    head, filled = [], 0
    # Looking at two lines lets a file go on after a damaged first record.
    while filled < 2 and (line := text.readline(limit + 1)):
        head.append(line)
        filled += bool(line.strip())
        if (filled == 1 and line.lstrip().startswith("[")) or len(line) > limit:
            break
        if is_whole_record(line):
            yield from _line_values(chain(head, iter(lambda: text.readline(limit + 1), "")), limit)
            return
    yield from _Documents("".join(head), text, limit).values()


def _too_large(limit: int) -> ScenecapsError:
    return ScenecapsError(f"too large; a record's limit is {limit:,} characters")


def _line_values(lines: Iterator[str], limit: int) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, 1):
        if len(line) > limit:
            yield f"line {number}", _too_large(limit)
            while line and not line.endswith("\n"):
                line = next(lines, "")
        elif line.strip():
            yield f"line {number}", parse_line(line)


def parse_line(line: str) -> Any:
    try:
        return json.loads(line.rstrip())
    except json.JSONDecodeError as error:
        return ScenecapsError(explain_json(error))
    except (RecursionError, ValueError) as error:
        return ScenecapsError(explain(error))


def is_whole_record(line: str) -> bool:
    value = parse_line(line)
    return isinstance(value, dict) and ("objects" in value or "error" in value)


class _Documents:
    """Records or lists of them, one after another, through a window on the text.

    ijson 3.6 does this job worse. Its C parser fails on "\\udce9", which is how a record spells a file name
    that is not UTF-8, and reads "\\ud83d" as "?". Its Python parser took 8 times as long as this on a list of
    3,000 records. Neither reads the NaN that Python writes, or says on which line a fault is.
    """

    def __init__(self, head: str, text: TextIO, limit: int) -> None:
        self._window, self._at, self._text, self._limit = head, 0, text, limit
        self._lines = self._columns = 0  # that lie before the window
        self._records = 0

    def values(self) -> Iterator[tuple[str, Any]]:
        try:
            while first := self._peek():
                for value in self._items() if first == "[" else [self._value()]:
                    self._records += 1
                    yield f"record {self._records}", value
        except json.JSONDecodeError as error:
            error.colno += self._columns * (error.lineno == 1)
            yield f"line {self._lines + error.lineno}", ScenecapsError(explain_json(error))
        except (RecursionError, ScenecapsError, ValueError) as error:
            if isinstance(error, UnicodeError):
                raise
            yield f"record {self._records + 1}", ScenecapsError(explain(error))

    def _items(self) -> Iterator[Any]:
        self._at += 1
        if self._peek() != "]":
            yield self._value()
            while self._peek() == ",":
                self._at += 1
                if self._peek() == "]":
                    raise json.JSONDecodeError("delete the comma before the ]", self._window, self._at)
                yield self._value()
        if self._peek() != "]":
            raise json.JSONDecodeError("Expecting ',' delimiter", self._window, self._at)
        self._at += 1

    def _peek(self) -> str:
        """Move to the next character that is not blank, and give it; at the end, ""."""
        while not (found := _NOT_BLANK.search(self._window, self._at)):
            self._at = len(self._window)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = json.JSONDecoder().raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                # An error that is far from the window's end is not for lack of text.
                cut_off = error.msg.startswith("Unterminated") or len(self._window) - error.pos < 16
                if cut_off and len(self._window) - self._at > self._limit:
                    raise _too_large(self._limit) from error
                if not (cut_off and self._read_on()):
                    raise
            else:
                return value

    def _read_on(self) -> bool:
        waiting = len(self._window) - self._at
        if not (more := self._text.read(min(max(_CHUNK, waiting), self._limit + 1 - waiting))):
            return False
        passed = self._window[: self._at]
        self._lines += passed.count("\n")
        self._columns = len(passed.rpartition("\n")[2]) + self._columns * ("\n" not in passed)
        self._window, self._at = self._window[self._at :] + more, 0
        return True
