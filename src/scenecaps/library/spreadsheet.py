"""`describe --format csv --out`: the rows are a view of records, which lie in a hidden file beside them."""

import json
import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scenecaps.core.graph import RECORD_FORMAT, SceneGraph, json_line
from scenecaps.formats.common.tables import Row
from scenecaps.formats.common.writing import Writer, hidden_beside, keep_as_private_as
from scenecaps.formats.saved_sheet import SavedSheet, read_sheet
from scenecaps.formats.spreadsheet import row_of
from scenecaps.library.file import CARRIES_ON, PRUNED, Entry, LibraryFile, end_last_line
from scenecaps.photos.places import REPLACED, is_replaced

ROW, TYPED = "row", "cells"  # a hidden record's own row, and what a person has typed in its place
_LIKENESSES = (
    ("path", "caption", "triplets", "keywords", "model", "error"),
    ("path", "keywords", "model"),
    ("caption", "keywords", "model"),
    ("path", "caption", "model"),
    ("path", "triplets", "model"),
    ("keywords", "model"),
)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5}|[nrt])")


def records_beside(spreadsheet: Path) -> Path:
    return hidden_beside(spreadsheet, "records")


class SpreadsheetFile(LibraryFile):
    """The rows say which records there are. A cell that was changed is a person's field on its record."""

    def __init__(self, view: Writer, records: Writer) -> None:
        super().__init__(records)
        self.path, self._view, self._sheet = view.path, view, SavedSheet()

    def read(self) -> None:
        super().read()
        shown = {entry: _cells(self._stored(entry)) for entry in self.entries}
        live = [entry for entry in self.entries if not self._stored(entry).get(PRUNED)]
        self._sheet = read_sheet(self.path, shown.values())
        self._cut = self._sheet.cut
        rows = list({tuple(row.values()): row for row in self._sheet.rows}.values())
        found = _records_of(rows, shown, live)
        self.entries, taken = [], {shown[entry]["path"] for entry in live}
        said = {_words(rows[number]) for number in found}
        for number, row in enumerate(rows):
            if entry := found.get(number):
                record = self._stored(entry)
            elif row["path"] in taken and _words(row) in said:
                self._changes[Entry(None)] = None  # a pruned row was put back twice
                continue
            else:  # of an earlier release, or typed, or its record was left behind
                record = json.loads(self._line_of(_record_for(row, is_stale=row["path"] in taken)))
            self.entries.append(entry := entry or self._entry_of(record, None))
            typed = {name: cell for name, cell in row.items() if cell != record[ROW].get(name, "")}
            typed.pop("path", None)
            was_pruned, was_typed = record.pop(PRUNED, None), record.pop(TYPED, {})
            if was_pruned or typed != was_typed or entry.offset is None:
                self._changes[entry] = json_line(record | {TYPED: typed} if typed else record)
        self._changes |= dict.fromkeys(set(live).difference(self.entries))
        if self._cut or not rows or any(rows[at]["path"] != shown[one]["path"] for at, one in found.items()):
            self._changes[Entry(None)] = None  # the view is written anew

    def set_aside(self, entries: Sequence[Entry]) -> None:
        """Their records stay behind, unseen, for a row does not say which picture it is of."""
        records = {entry: self._stored(entry) | {PRUNED: True} for entry in entries}
        if records:
            self._add_to(PRUNED, [self._shown(record).encode() for record in records.values()])
            self._changes |= {entry: json_line(record) for entry, record in records.items()}

    @contextmanager
    def changing(self) -> Iterator[None]:
        self._row_ending = end_last_line(self._view, is_cut=bool(self._cut))
        with super().changing():
            keep_as_private_as(self.path, self._lines.path)
            yield

    def append(self, graph: SceneGraph) -> None:
        super().append(graph)
        line = self._shown(json.loads(self._line_of(json.loads(graph.to_json()))))
        self._view.append(line.encode() + self._row_ending, CARRIES_ON)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Both files are written whole before either takes its place."""
        ending = self._row_ending
        with self._view.replacing() as view, super().replacing() as scratch:
            yield scratch
            self._view.check_unchanged()
            with view.open("wb") as rows, scratch.open("rb") as records:
                seen = (_cells(record) for record in map(json.loads, records) if not record.get(PRUNED))
                rows.writelines(line.encode() + ending for line in self._sheet.lines(seen))

    def _stored(self, entry: Entry) -> dict[str, Any]:
        return super()._record(entry)

    def _record(self, entry: Entry) -> dict[str, Any]:
        return {name: value for name, value in self._stored(entry).items() if name != ROW}

    def _line_of(self, record: dict[str, Any]) -> str:
        row = row_of(SceneGraph.from_record(record))
        row["path"] += REPLACED * is_replaced(record["image"].get("stamp"))
        return json_line(record | {ROW: row})

    def _shown(self, record: dict[str, Any]) -> str:
        return self._sheet.line(_cells(record))


def _cells(record: dict[str, Any]) -> Row:
    return record[ROW] | record.get(TYPED, {})


def _words(row: Row) -> tuple[str, ...]:
    return tuple(cell for name, cell in row.items() if name != "path")


def _records_of(rows: list[Row], shown: dict[Entry, Row], live: list[Entry]) -> dict[int, Entry]:
    """A row is known by its words as well as its path, since the sheet may be older than the last run."""
    found: dict[int, Entry] = {}
    free = dict.fromkeys([*live, *shown])
    for names in _LIKENESSES:
        alike = defaultdict[tuple[str | None, ...], deque[Entry]](deque)
        for entry in free:
            alike[tuple(shown[entry].get(name) for name in names if rows and name in rows[0])].append(entry)
        for number, row in enumerate(rows):
            key = tuple(row[name] for name in names if name in row)
            if number not in found and (names is _LIKENESSES[0] or (key and all(key))) and alike[key]:
                del free[entry := alike[key].popleft()]
                found[number] = entry
    return found


def _record_for(row: Row, *, is_stale: bool) -> dict[str, Any]:
    path = row["path"].removeprefix("'")
    image = {"path": path.removesuffix(REPLACED)} | (
        {"stamp": REPLACED} if is_stale or path.endswith(REPLACED) else {}
    )
    plain = _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), image["path"])
    image["path"] = plain if os.path.lexists(plain) else image["path"]
    known = {"model": row["model"].removeprefix("m"), "error": row["error"].removeprefix("'")}
    return {"format": RECORD_FORMAT, "image": image, "objects": []} | {k: v for k, v in known.items() if v}
