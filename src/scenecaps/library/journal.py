"""The file of `describe --out`. It grows a line a photo, so a run that stops can go on."""

import json
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import RECORD_FORMAT, SceneGraph, json_line
from scenecaps.formats import spreadsheet
from scenecaps.formats.common.json_stream import MAX_RECORD
from scenecaps.formats.common.writing import Writer, locked, write_errors
from scenecaps.library.edits.original import describing_model
from scenecaps.library.lines import ends_a_line, file_stamp, line_ending, replace_lines
from scenecaps.library.walk import anchored

logger = logging.getLogger(__name__)

SECONDS_A_REWRITE = 30  # what `kill -9` can cost of the changes to existing lines
_RECORD_START = f'{{"format": "{RECORD_FORMAT}", "image": {{"path": '
_ADVICE = "; the same command carries on"


class BadRecord(ScenecapsError):
    """A line that a person has broken. It stays, and the run goes on."""


@dataclass(eq=False, slots=True)
class Entry:
    """What a run needs to know of a line."""

    offset: int
    path: str  # see `anchored`
    error: str = ""
    model: str = ""  # that described it, if that is known
    digest: str | None = None
    stamp: str | None = None
    size: tuple[int, int] | None = None
    given: tuple[str, str | None] | None = None  # the record's `path` and `start`


class Journal:
    def __init__(self, writer: Writer, *, as_csv: bool) -> None:
        """Read what earlier runs left. This changes nothing."""
        self.path, self.as_csv, self._writer = writer.path, as_csv, writer
        if self.path.suffix.lower() == ".gz":
            raise ScenecapsError(f"{self.path}: a gzipped file cannot be carried on; compress it afterwards")
        self._header = (f"{spreadsheet.BYTE_ORDER_MARK}{spreadsheet.HEADER}\n" if as_csv else "").encode()
        self._width = len(spreadsheet.COLUMNS)  # a file keeps the columns that it began with
        self._length = 0  # in bytes, of the whole lines
        self._changes: dict[Entry, str | None] = {}
        self._rewritten = time.monotonic()
        self._stamp = file_stamp(self.path) if self.path.exists() else None
        self.entries = list(self._read()) if self._stamp else []

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The other methods work inside this."""
        with self._changing(), self.path.open("ab") as file:
            if file.tell() > self._length:
                logger.info("%s: its last line was half written, so that photo is done again", self.path)
                file.truncate(self._length)
        self._ending = line_ending(self.path)
        self._write(self._ending * (not ends_a_line(self.path)) if self._length else self._header)
        try:
            yield
        finally:
            self.flush()
        with write_errors(self.path, _ADVICE), self.path.open("ab") as file:
            os.fsync(file.fileno())

    def append(self, graph: SceneGraph) -> None:
        line = spreadsheet.csv_line(graph, self._width) if self.as_csv else graph.to_json()
        self._write(line.encode() + self._ending)

    def graph(self, entry: Entry) -> SceneGraph:
        record = self._record(entry)
        try:
            return SceneGraph.from_record(record)
        except ScenecapsError as error:
            raise BadRecord(f"{self.path}, the record of {entry.path}: {error}") from error

    def replace(self, entry: Entry, graph: SceneGraph | None) -> None:
        """None drops the line."""
        self._change(entry, graph.to_json() if graph else None)

    def set_image(self, entry: Entry, **fields: str | None) -> None:
        """The rest of the record stays as a person may have typed it."""
        record = self._record(entry)
        image = {name: value for name, value in (record["image"] | fields).items() if value is not None}
        self._change(entry, json_line(record | {"image": image}))

    def set_aside(self, entries: Sequence[Entry], file: Path) -> None:
        """Move their lines to the end of another file."""
        with locked(file), write_errors(file), file.open("a", encoding="utf-8") as aside:
            aside.writelines(json_line(self._record(entry)) + "\n" for entry in entries)
        for entry in entries:
            self.replace(entry, None)

    def flush(self) -> None:
        if self._changes:
            with self._changing():
                changes = {entry.offset: line for entry, line in self._changes.items()}
                offsets = replace_lines(self._writer, changes)
            self.entries = [entry for entry in self.entries if self._changes.get(entry, "") is not None]
            for entry in self.entries:
                entry.offset = offsets[entry.offset]
        self._changes, self._rewritten = {}, time.monotonic()

    def _change(self, entry: Entry, line: str | None) -> None:
        self._changes[entry] = line
        if time.monotonic() - self._rewritten > SECONDS_A_REWRITE:
            self.flush()

    def _record(self, entry: Entry) -> dict[str, Any]:
        if changed := self._changes.get(entry):
            return json.loads(changed)
        self._check_unchanged()
        with self.path.open("rb") as file:
            file.seek(entry.offset)
            return json.loads(file.readline())

    def _write(self, data: bytes) -> None:
        with self._changing(), self.path.open("ab") as file:
            file.write(data)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._check_unchanged()
        with write_errors(self.path, _ADVICE):
            try:
                yield
            finally:
                self._stamp = file_stamp(self.path)

    def _check_unchanged(self) -> None:
        """A text editor takes no lock."""
        if self._stamp and (not self.path.exists() or file_stamp(self.path) != self._stamp):
            self._changes = {}
            raise ScenecapsError(f"{self.path}: another program has changed it meanwhile{_ADVICE}")

    def _read(self) -> Iterator[Entry]:
        """All but a half-written last line."""
        with self.path.open("rb") as file:
            for number, text in enumerate(iter(lambda: file.readline(MAX_RECORD), b""), 1):
                try:
                    yield from self._parse(text, number)
                    self._length += len(text)
                except (ValueError, KeyError, TypeError, RecursionError) as error:
                    if text.endswith(b"\n") or file.read(1) or not self._is_start_of_line(text, number):
                        raise ScenecapsError(
                            f"{self.path}, line {number}: not written by `describe --out`"
                            f"{' --format csv' * self.as_csv}, so it is left alone; mend it, or choose "
                            "another --out"
                        ) from error

    def _parse(self, text: bytes, number: int) -> Iterator[Entry]:
        line = text.decode("utf-8-sig").strip()
        if self.as_csv and not text.endswith(b"\n"):
            raise ValueError(line)
        if self.as_csv and number == 1:
            if not (width := spreadsheet.width_of(line)):
                raise ValueError(line)
            self._width = width
        elif self.as_csv and line:
            path, model, error = spreadsheet.path_model_and_error(line)
            yield Entry(self._length, path, error, model)
        elif line:
            yield self._entry_of(json.loads(line))

    def _entry_of(self, record: Any) -> Entry:
        image, error = record["image"], str(record.get("error") or "")
        if record["format"] != RECORD_FORMAT or not isinstance(image["path"], str):
            raise ValueError(record)
        digest, stamp, start = (str(image.get(name) or "") or None for name in ("digest", "stamp", "start"))
        size = (image["width"], image["height"]) if image.keys() >= {"width", "height"} else None
        model = "" if error else describing_model(record)
        given = image["path"], start
        return Entry(self._length, anchored(*given, self.path), error, model, digest, stamp, size, given)

    def _is_start_of_line(self, text: bytes, number: int) -> bool:
        start = (self._header if number == 1 else b'"') if self.as_csv else _RECORD_START.encode()
        written = text.rstrip(b"\0")  # a power cut can leave zeros
        return written[: len(start)] == start[: len(written)] and bool(written or number > 1)
