"""The layout of a CSV file, as spreadsheets of any country save it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

_SEPARATORS = ",;\t"
_LINES_SEARCHED = 20  # for the column names, to say what stands above them

Row = dict[str, str]  # by the name of each column


@dataclass(frozen=True)
class Table:
    """Its methods raise a ValueError that gives the line and the cure."""

    titles: Sequence[str]  # as typed
    columns: Sequence[str]  # a known one's own name, whatever its case
    separator: str = ","
    is_spaced: bool = False  # a space follows each separator

    @classmethod
    def of(cls, text: str, needed: Sequence[str], optional: Sequence[str] = ()) -> "Table":
        """The header is the line, and the separator the one, that gives most of the needed names."""
        lines = list(islice(io.StringIO(text, newline=""), _LINES_SEARCHED))
        readings = (
            (number, separator, titles)
            for separator in _SEPARATORS
            for number, titles in _cells("".join(lines), separator, skipinitialspace=True)
        )
        number, separator, titles = max(
            readings, key=lambda one: len(set(map(_plain, one[2])) & set(needed)), default=(1, ",", [])
        )
        columns = [_name(title, at, titles, (*needed, *optional)) for at, title in enumerate(titles, 1)]
        if (missing := [name for name in needed if name not in columns]) == list(needed):
            raise ValueError(f"its first line does not name the columns {', '.join(needed)}")
        if "".join(lines[: number - 1]).strip(f'{_SEPARATORS}" \r\n'):
            raise ValueError(f"the columns are named only on line {number}; delete what is above it")
        if missing:
            raise ValueError(f"line {number} names no column {' or '.join(missing)}; put that back")
        if twice := [name for name, count in Counter(columns).items() if count > 1]:
            raise ValueError(f"two columns are called {twice[0]}; rename one")
        return cls(titles, columns, separator, f"{separator} " in lines[number - 1])

    def rows(self, text: str) -> Iterator[tuple[int, Row]]:
        """Each row under the header, with its line. Rows of bare separators are left out."""
        rows = _cells(text, self.separator, skipinitialspace=self.is_spaced, strict=True)
        filled = ((number, cells) for number, cells in rows if "".join(cells).strip(_SEPARATORS).strip())
        for number, cells in islice(filled, 1, None):
            if "".join(cells[len(self.columns) :]).strip():
                raise ValueError(
                    f"line {number} has more cells than there are columns; "
                    f"name the column, or put quotes around a text that holds {self.separator!r}"
                )
            yield number, dict(zip_longest(self.columns, cells[: len(self.columns)], fillvalue=""))

    def header(self) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self.separator).writerow(self.titles)
        return line.getvalue().removesuffix("\r\n")


def _cells(text: str, separator: str, **dialect: bool) -> Iterator[tuple[int, list[str]]]:
    reader, first = csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect), 1  # type: ignore[arg-type]
    try:
        for cells in reader:
            yield first, cells
            first = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {first} is not valid CSV ({error}); check its quotes") from error


def _plain(title: str) -> str:
    return title.strip().lower()


def _name(title: str, position: int, titles: Sequence[str], known: Sequence[str]) -> str:
    """A person's own "Caption" beside our "caption" stays a column of its own."""
    if _plain(title) in known and _plain(title) not in titles:
        return _plain(title)
    return title if title.strip() else f"column {position}"
