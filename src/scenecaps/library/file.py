"""A library's file under its lock. It grows a line a photo, and other lines change only when they must."""

import codecs
import json
import logging
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import RECORD_FORMAT, SceneGraph, json_line
from scenecaps.edits.original import describing_model
from scenecaps.edits.work import work_of
from scenecaps.formats.common.files import explain_json
from scenecaps.formats.common.json_stream import MAX_RECORD
from scenecaps.formats.common.writing import Writer, keep_as_private_as, replacing, sync, write_errors
from scenecaps.photos.identity import Picture, pixels_and_turn
from scenecaps.photos.places import anchored

logger = logging.getLogger(__name__)

SECONDS_A_REWRITE = 30  # what `kill -9` can cost of the changes to existing lines
PRUNED, CUT, BEFORE_UPDATE = "pruned", "cut", "before-update"  # the endings of the files beside it
CARRIES_ON = "; the same command carries on"
_RECORD_START = f'{{"format": "{RECORD_FORMAT}", "image": {{"path": '.encode()


class BadRecord(ScenecapsError):
    """A line that a person has broken. It stays, and the run goes on."""


@dataclass(eq=False, slots=True)
class Entry:
    """What a run needs to know of a line."""

    offset: int | None  # None until it is written
    path: str = ""  # see `anchored`
    failed: bool = False
    model: str = ""  # that described it, if that is known
    stamp: str | None = None
    picture: Picture = field(default_factory=Picture)  # without its vector
    given: tuple[str, str | None] | None = None  # the record's `path` and `start`
    tagged: str | None = None  # the stamp of its `as_tagged`
    is_ruled: bool = False


class LibraryFile:
    def __init__(self, writer: Writer) -> None:
        self.path, self._lines = writer.path, writer
        self.entries: list[Entry] = []
        self._changes: dict[Entry, str | None] = {}
        self._cut, self._rewritten = b"", time.monotonic()
        self._ending = b"\n"

    def beside(self, ending: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{ending}")

    def read(self) -> None:
        """Fill `entries`. This changes nothing."""
        if self.path.suffix.lower() == ".gz":
            raise ScenecapsError(f"{self.path}: a gzipped file cannot be carried on; compress it afterwards")
        for number, (offset, line) in enumerate(self._each_line(), 1):
            try:
                if text := line.decode("utf-8-sig").strip():
                    self.entries.append(self._entry_of(json.loads(text), offset))
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                if not _is_half_written(line, is_first=number == 1):
                    cause, cure = "not a record of `describe --out`", "mend that line"
                    if isinstance(error, json.JSONDecodeError):
                        cause = f"{cause}: {explain_json(error)}"
                    elif isinstance(error, UnicodeError):
                        cause, cure = "not UTF-8 text", "save it as UTF-8"
                    raise ScenecapsError(
                        f"{self._lines.path}, line {number}: {cause}, so the file is left alone; "
                        f"{cure}, or choose another --out"
                    ) from error
                self._cut, self._changes[Entry(offset)] = line, None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """The methods that write work inside this."""
        self._ending = end_last_line(self._lines, is_cut=bool(self._cut))
        for file in filter(Path.exists, map(self.beside, (PRUNED, CUT, BEFORE_UPDATE))):
            keep_as_private_as(self.path, file)
        if self._cut:
            self._add_to(CUT, [self._cut.rstrip(b"\0")])
            logger.info("%s: its last line was half written, and is now in %s", self.path, self.beside(CUT))
        self.flush()
        try:
            yield
        finally:
            self.flush()
        with write_errors(self.path, CARRIES_ON):
            sync(self._lines.path)

    def graph(self, entry: Entry) -> SceneGraph:
        try:
            return SceneGraph.from_record(self._record(entry))
        except ScenecapsError as error:
            raise BadRecord(f"{self.path}, the record of {entry.path}: {error}") from error

    def append(self, graph: SceneGraph) -> None:
        line = self._line_of(json.loads(graph.to_json())).encode()
        self._lines.append(line + self._ending, CARRIES_ON)

    def replace(self, entry: Entry, graph: SceneGraph | None) -> None:
        """None drops the line."""
        self._change(entry, json.loads(graph.to_json()) if graph else None)

    def replace_all(self, graphs: Mapping[Entry, SceneGraph]) -> None:
        """In one rewrite."""
        self._changes |= {entry: graph.to_json() for entry, graph in graphs.items()}

    def set_image(self, entry: Entry, **fields: object) -> None:
        """The rest of the record stays as a person may have typed it."""
        record = self._record(entry)
        image = {name: value for name, value in (record["image"] | fields).items() if value is not None}
        self._change(entry, record | {"image": image})

    def set_aside(self, entries: Sequence[Entry]) -> None:
        """Move their lines to NAME.pruned."""
        if entries:
            self._add_to(PRUNED, [json_line(self._record(entry)).encode() for entry in entries])
            self._changes |= dict.fromkeys(entries)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """A scratch file for all of its new lines."""
        with self._lines.replacing() as scratch:
            yield scratch

    def rewrite(self, new_texts: Callable[[Iterator[bytes]], Iterator[str | None]]) -> None:
        """Replace each line for which there is a new text. `entries` are of no use afterwards."""
        self.flush()
        old, again = tee(self._each_line())
        texts = zip(old, new_texts(line for _, line in again), strict=True)
        if changes := {Entry(offset): text for (offset, _), text in texts if text is not None}:
            self._ending = end_last_line(self._lines, is_cut=False)
            self.entries, self._changes = [], dict(changes)
            self.flush()

    def keep_a_copy(self) -> None:
        if not (copy := self.beside(BEFORE_UPDATE)).exists():
            with replacing(copy, like=self.path) as scratch:
                shutil.copyfile(self.path, scratch)
            logger.info("Kept a copy of the earlier release's records in %s", copy)

    def flush(self) -> None:
        """If it fails, the changes are given up, and the file is as it was."""
        changes, self._changes = self._changes, {}
        if changes:
            with self.replacing() as scratch:
                offsets = self._write_changed(changes, scratch)
            self.entries = [entry for entry in self.entries if changes.get(entry, "") is not None]
            for entry in self.entries:
                entry.offset = offsets[entry if entry.offset is None else entry.offset]
        self._rewritten = time.monotonic()

    def _write_changed(self, changes: dict[Entry, str | None], scratch: Path) -> dict[int | Entry, int]:
        """Gives the new offset of each old one, and of each line that had none."""
        by_offset = {entry.offset: text for entry, text in changes.items()}
        offsets: dict[int | Entry, int] = {}
        with scratch.open("wb") as new:
            for offset, line in self._each_line():
                offsets[offset] = new.tell()
                if offset not in by_offset:
                    new.write(line)
                elif (text := by_offset[offset]) is not None:
                    new.write(
                        codecs.BOM_UTF8 * line.startswith(codecs.BOM_UTF8) + text.encode() + self._ending
                    )
            for entry, text in changes.items():
                if entry.offset is None and text:
                    offsets[entry] = new.tell()
                    new.write(text.encode() + self._ending)
        return offsets

    def _change(self, entry: Entry, record: dict[str, Any] | None) -> None:
        self._changes[entry] = None if record is None else self._line_of(record)
        if time.monotonic() - self._rewritten > SECONDS_A_REWRITE:
            self.flush()

    def _line_of(self, record: dict[str, Any]) -> str:
        return json_line(record)

    def _record(self, entry: Entry) -> dict[str, Any]:
        if changed := self._changes.get(entry):
            return json.loads(changed)
        self._lines.check_unchanged()
        with self._lines.path.open("rb") as file:
            file.seek(entry.offset or 0)
            return json.loads(file.readline())

    def _each_line(self) -> Iterator[tuple[int, bytes]]:
        if self._lines.path.exists():
            with self._lines.path.open("rb") as file:
                while (offset := file.tell(), line := file.readline(4 * MAX_RECORD))[1]:
                    yield offset, line

    def _entry_of(self, record: Any, offset: int | None) -> Entry:
        image = record["image"]
        if record["format"] != RECORD_FORMAT or not isinstance(image["path"], str):
            raise ValueError(record)
        names = ("digest", "pixels", "stamp", "start")
        digest, pixels, stamp, start = (str(image.get(name) or "") or None for name in names)
        size = (image["width"], image["height"]) if image.keys() >= {"width", "height"} else None
        pixels, turn = pixels_and_turn(pixels)
        path, picture = anchored(image["path"], start, self.path), Picture(digest, pixels, size, turn=turn)
        failed = bool(record.get("error"))
        entry = Entry(offset, path, failed, describing_model(record), stamp, picture, (image["path"], start))
        tagged, entry.is_ruled = image.get("as_tagged"), "by_rules" in record
        entry.tagged = tagged.get("stamp") if isinstance(tagged, dict) else None
        return entry

    def _add_to(self, ending: str, lines: list[bytes]) -> None:
        file = self.beside(ending)
        with replacing(file, like=self.path) as scratch, scratch.open("wb") as new:
            old = file.read_bytes().splitlines() if file.exists() else []
            new.writelines(line + b"\n" for line in dict.fromkeys([*old, *lines]))


def end_last_line(writer: Writer, *, is_cut: bool) -> bytes:
    """Make the file if need be. Gives the ending of its first line, which new lines get too."""
    writer.append(b"", CARRIES_ON)
    with writer.path.open("rb") as file:
        ending = b"\r\n" if file.readline(1 << 20).endswith(b"\r\n") else b"\n"
        file.seek(max(writer.path.stat().st_size - 1, 0))
        is_open = file.read(1) not in (b"\n", b"")
    writer.append(ending * (is_open and not is_cut), CARRIES_ON)
    return ending


def _is_half_written(line: bytes, *, is_first: bool) -> bool:
    """Whether it is the start of a line of ours, and no whole one with a slip in it."""
    written = line.rstrip(b"\0")  # a power cut can leave zeros
    if line.endswith(b"\n") or written[: len(_RECORD_START)] != _RECORD_START[: len(written)]:
        return False
    if not written:
        return not is_first
    text = written.decode(errors="ignore")
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if not error.msg.startswith("Unterminated") and error.pos < len(text) - len("\\u0000"):
            return False
    if '"as_described": ' not in text:
        return True
    try:  # a lost bracket looks like a cut too, but the rest of the line is there to show an edit
        return not work_of(
            SceneGraph.from_record(from_json(text.replace("\\ud", ""), allow_partial="trailing-strings"))
        )
    except (ValueError, ScenecapsError):
        return False
