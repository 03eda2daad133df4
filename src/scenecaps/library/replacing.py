"""Refusing to replace a library, or a file with a person's work, by records that lack it."""

import csv
import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.edits.work import work_of
from scenecaps.formats.common.files import open_text
from scenecaps.formats.common.writing import checksum
from scenecaps.formats.records import scan_records
from scenecaps.formats.spreadsheet import ESSENTIAL, row_of
from scenecaps.library.spreadsheet import records_beside

_EXPORT = "export"
Holding = tuple[object, ...]  # a photo's name, and one thing that the file has of it


class Guard:
    """A receipt in the cache says where a file came from, so the same command can write its output again."""

    def __init__(self, path: Path, source: Path | None, *, as_csv: bool, force: bool, rewrite: bool) -> None:
        """Without a `source`, the new file is an export, which may be replaced until it is edited."""
        self._path, self._as_csv = path, as_csv
        self._receipt = cache_folder() / "outputs" / _digest(path)
        self._origin = _EXPORT if as_csv or not source else _digest(source)
        self._is_derived = self._origin != _digest(path)
        self._rewrite = rewrite and not self._is_derived
        self._lacking, self._names = Counter[int](), dict[int, object]()
        receipt = ""
        with suppress(OSError):
            receipt = self._receipt.read_text()
        if path.is_file() and path.stat().st_size and not force and not self._is_ours(receipt):
            for holding in self._in_rows() if as_csv else self._in_records():
                self._lacking[key := hash(holding)] += 1
                self._names[key] = holding[0]

    def note(self, graph: SceneGraph) -> None:
        """This record is among the new ones."""
        if self._lacking and self._as_csv:
            cells = tuple(row_of(graph).values())
            self._lacking.subtract(hash(cells[:width]) for width in (len(ESSENTIAL), len(cells)))
        elif self._lacking:
            self._lacking.subtract(map(hash, self._holdings(graph)))

    def check(self) -> None:
        if names := list(dict.fromkeys(self._names[key] for key in +self._lacking)):
            others = f" and {len(names) - 1:,} more" * (len(names) > 1)
            raise ScenecapsError(
                f"{self._path}: left as it was, since the new records lack what it holds of "
                f"{names[0]}{others}; choose another --out, or give --force"
            )

    def leave_receipt(self) -> None:
        with suppress(OSError):  # without one, the next command is only more careful
            if self._as_csv:
                records_beside(self._path).unlink(missing_ok=True)
            if self._is_derived:
                self._receipt.parent.mkdir(parents=True, exist_ok=True)
                self._receipt.write_text(f"{checksum(self._path)} {self._origin}")

    def _is_ours(self, receipt: str) -> bool:
        total, _, origin = receipt.partition(" ")
        return origin in (_EXPORT, self._origin) and total == str(checksum(self._path))

    def _in_records(self) -> Iterator[Holding]:
        for place, record in scan_records(self._path):
            yield from (
                self._holdings(record) if isinstance(record, SceneGraph) else [(place.rpartition(", ")[2],)]
            )

    def _holdings(self, graph: SceneGraph) -> Iterator[Holding]:
        image = graph.image
        photo = ((image and (image.path or image.id)) or "a typed graph", image and image.digest)
        for item in work_of(graph).items():
            if not (self._rewrite and item[0] == "caption"):
                yield *photo, *item
        if image and (image.stamp or (image.path and graph.model and graph.caption)):
            parts = (name for name in ("image", "caption", "as_described") if getattr(graph, name))
            yield from ((*photo, name) for name in parts)

    def _in_rows(self) -> Iterator[Holding]:
        """Nothing shows which cells a person typed, so all count."""
        with open_text(self._path) as text:
            yield from (tuple(row) for row in list(csv.reader(text))[1:] if any(row[1:3]) or any(row[5:]))


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
