"""The file of `describe --out`. It grows a line a photo, so a run that stops can go on."""

import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenecaps.core.errors import ScenecapsError, explain, printable
from scenecaps.core.graph import RECORD_FORMAT, SceneGraph
from scenecaps.formats import spreadsheet
from scenecaps.formats.common.files import replacing
from scenecaps.formats.common.json_stream import MAX_RECORD

logger = logging.getLogger(__name__)

_RECORD_START = f'{{"format": "{RECORD_FORMAT}", "image": {{"path": '


def photo_key(path: str) -> str:
    """The same for "a.jpg" and "./a.jpg", and for a name as CSV spells it."""
    return printable(os.path.abspath(path))  # noqa: PTH100  (`resolve` would look at the disk)


class _Line(NamedTuple):
    text: bytes
    path: str = ""  # empty for a header or a blank line
    model: str = ""
    error: str = ""


class Journal:
    def __init__(self, path: Path, *, as_csv: bool) -> None:
        """Read what earlier runs left. This changes nothing, and the caller holds the file's lock."""
        if path.suffix.lower() == ".gz":
            raise ScenecapsError(f"{path}: a gzipped file cannot be carried on; compress it afterwards")
        self._path, self._as_csv = path, as_csv
        self._header = (f"{spreadsheet.BYTE_ORDER_MARK}{spreadsheet.HEADER}\n" if as_csv else "").encode()
        self._width = len(spreadsheet.COLUMNS)  # a file keeps the columns that it began with
        self.done: set[str] = set()
        self.failed: dict[str, str] = {}  # by key, the path as it was given
        self._models: set[str] = set()
        self._length = 0  # in bytes, of the whole lines
        self._ends_a_line = True
        for line in self._lines():
            self._length += len(line.text)
            self._ends_a_line = line.text.endswith(b"\n")
            if line.error:
                self.failed[photo_key(line.path)] = line.path
            elif line.path:
                self.done.add(photo_key(line.path))
                self._models.add(line.model)

    def check_model(self, fingerprint: str, continues: Callable[[str], bool]) -> None:
        """`continues` says whether a record with that fingerprint may stand beside the new ones."""
        if others := {model for model in self._models if not continues(model)}:
            raise ScenecapsError(
                f"{self._path}: holds the results of another model or other settings "
                f"({min(others)}, not {fingerprint}); choose another --out"
            )

    def records(self) -> Iterator[SceneGraph]:
        """The finished ones. CSV keeps too little to give any."""
        lines = () if self._as_csv else self._lines()
        return (SceneGraph.from_record(json.loads(one.text)) for one in lines if one.path and not one.error)

    @contextmanager
    def appending(self, forget: set[str]) -> Iterator[Callable[[SceneGraph], None]]:
        """`forget` holds the keys of the error records that go, as their photos are tried again."""
        if forget:
            with replacing(self._path) as scratch, scratch.open("wb") as kept:
                lines = self._lines()
                kept.writelines(
                    one.text for one in lines if not one.error or photo_key(one.path) not in forget
                )
                kept.flush()
                os.fsync(kept.fileno())
                self._length = kept.tell()
            self._ends_a_line = not self._length or self._last_byte() == b"\n"
            self.failed = {key: path for key, path in self.failed.items() if key not in forget}
        with self._path.open("ab", buffering=0) as file:

            def write(data: bytes) -> None:
                try:
                    while data:
                        data = data[file.write(data) :]
                except OSError as error:
                    advice = "the same command carries on"
                    raise ScenecapsError(
                        f"{self._path}: cannot be written: {explain(error)}; {advice}"
                    ) from error

            if file.tell() > self._length:
                logger.info("%s: its last line was half written, so that photo is done again", self._path)
                file.truncate(self._length)
            write(b"\n" * (not self._ends_a_line) if self._length else self._header)
            encode = partial(spreadsheet.csv_line, width=self._width) if self._as_csv else SceneGraph.to_json
            yield lambda graph: write(f"{encode(graph)}\n".encode())
            os.fsync(file.fileno())

    def _last_byte(self) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._length - 1)
            return file.read(1)

    def _lines(self) -> Iterator[_Line]:
        """All but a half-written last one."""
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            for number, text in enumerate(iter(lambda: file.readline(MAX_RECORD), b""), 1):
                try:
                    yield self._parse(text, number)
                except (ValueError, KeyError, TypeError, RecursionError) as error:
                    if text.endswith(b"\n") or file.read(1) or not self._is_start_of_line(text, number):
                        raise ScenecapsError(
                            f"{self._path}, line {number}: not written by `describe --out`"
                            f"{' --format csv' * self._as_csv}, so it is left alone; choose another --out"
                        ) from error

    def _parse(self, text: bytes, number: int) -> _Line:
        line = text.decode("utf-8-sig").strip()
        if self._as_csv and number == 1:
            if not (width := spreadsheet.width_of(line)):
                raise ValueError(line)
            self._width = width
            return _Line(text)
        if not line:
            return _Line(text)
        if self._as_csv:
            if not text.endswith(b"\n"):
                raise ValueError(line)
            return _Line(text, *spreadsheet.path_model_and_error(line))
        record = json.loads(line)
        path, error = record["image"]["path"], record.get("error") or ""
        if record["format"] != RECORD_FORMAT or not isinstance(path, str):
            raise ValueError(line)
        return _Line(text, path, "" if error else str(record["model"]), str(error))

    def _is_start_of_line(self, text: bytes, number: int) -> bool:
        start = (self._header if number == 1 else b'"') if self._as_csv else _RECORD_START.encode()
        written = text.rstrip(b"\0")  # a power cut can leave zeros
        return written[: len(start)] == start[: len(written)] and bool(written or number > 1)
