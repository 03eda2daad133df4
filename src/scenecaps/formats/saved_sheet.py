"""Our CSV file read back, after a person, a spreadsheet or a killed run has had it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.tables import Row, Table
from scenecaps.formats.spreadsheet import BYTE_ORDER_MARK, COLUMNS, ESSENTIAL, HEADER, csv_line

_OUR_TABLE = Table(COLUMNS, COLUMNS)


@dataclass
class SavedSheet:
    table: Table = _OUR_TABLE
    rows: list[Row] = field(default_factory=list)  # of photos
    remarks: dict[str, list[Row]] = field(default_factory=dict)  # other rows, by the path of the row below
    cut: bytes = b""  # a last line that a killed run left

    def line(self, row: Row) -> str:
        return csv_line((row.get(name, "") for name in self.table.columns), self.table.separator)

    def lines(self, rows: Iterable[Row]) -> Iterator[str]:
        """The file anew, with these photos. A remark stays above its row, or else goes to the end."""
        remarks = dict(self.remarks)
        yield BYTE_ORDER_MARK + self.table.header()
        for row in rows:
            yield from map(self.line, [*remarks.pop(row["path"], ()), row])
        yield from (self.line(row) for left in remarks.values() for row in left)


def read_sheet(path: Path, written: Iterable[Row]) -> SavedSheet:
    """`written` are the rows of which a cut line may be the start."""
    data = path.read_bytes() if path.exists() else b""
    whole, _, last = data.rpartition(b"\n")
    if not whole and (BYTE_ORDER_MARK + HEADER).encode().startswith(last):
        return SavedSheet()
    try:
        sheet = SavedSheet(Table.of((whole or last).decode("utf-8-sig"), ESSENTIAL, COLUMNS))
        if whole and _is_half_written(last, map(sheet.line, written)):
            sheet.cut = last
        rows = [row for _, row in sheet.table.rows(data.removesuffix(sheet.cut).decode("utf-8-sig"))]
    except ValueError as error:
        cause = 'not UTF-8 text; save it as "CSV UTF-8"' if isinstance(error, UnicodeError) else error
        raise ScenecapsError(f"{path} is left alone: {cause}, or choose another --out") from error
    below = ""
    for row in reversed(rows):
        if _is_of_a_photo(row):
            sheet.rows.append(row)
            below = row["path"]
        else:
            sheet.remarks.setdefault(below, []).insert(0, row)
    sheet.rows.reverse()
    return sheet


def _is_of_a_photo(row: Row) -> bool:
    """Not a note without a path, a rule of dashes, or the header once more."""
    return any(map(str.isalnum, row["path"])) and row["path"].strip().lower() != "path"


def _is_half_written(last: bytes, written: Iterable[str]) -> bool:
    if last.endswith(b"\0"):  # a power cut can leave zeros
        return True
    if not last.startswith(b'"'):  # our rows have every cell in quotes
        return False
    lines = (line.encode() for line in written)
    return last.count(b'"') % 2 == 1 or any(line != last and line.startswith(last) for line in lines)
