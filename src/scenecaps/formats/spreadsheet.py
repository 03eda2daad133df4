"""CSV for a spreadsheet: a line a photo, whose cells are never taken for formulas."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from scenecaps.core.display import triplet_words, writing_words
from scenecaps.core.errors import printable
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import STANDARD_INPUT, open_text
from scenecaps.formats.common.tables import Row
from scenecaps.formats.common.writing import writing_text
from scenecaps.formats.keywords import keywords

COLUMNS = ("path", "caption", "triplets", "model", "error", "keywords", "review")
HEADER = ",".join(COLUMNS)
ESSENTIAL = COLUMNS[:5]  # a file may lack the later ones
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a file in the local code page
MAX_WRITING = 1000  # characters; a page of text would fill the screen, or overflow Excel's cell
_NEEDS_MARK = ("=", "+", "-", "@", "'", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def row_of(graph: SceneGraph) -> Row:
    cells = (
        (graph.image.path or graph.image.id) if graph.image else None,
        graph.caption.text if graph.caption else None,
        "; ".join([*map(" ".join, triplet_words(graph)), *writing_words(graph, MAX_WRITING)]),
        graph.model and f"m{graph.model}",  # the letter keeps 12345e67 from being read as a number
        graph.error,
        "; ".join(keywords(graph)),
        "; ".join(graph.review or ()),
    )
    return {name: as_cell(cell or "") for name, cell in zip(COLUMNS, cells, strict=True)}


def as_cell(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_NEEDS_MARK) else text


def csv_line(cells: Iterable[str], separator: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="", quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def write_csv(graphs: Iterable[SceneGraph], path: Path) -> int:
    written = 0
    with writing_text(path) as text:
        print(BYTE_ORDER_MARK * (path != STANDARD_INPUT) + HEADER, file=text)
        for graph in graphs:
            print(csv_line(row_of(graph).values()), file=text)
            written += 1
    return written


def holds_csv(path: Path) -> bool:
    with open_text(path) as text:
        return text.readline(len(HEADER) + 2).replace('"', "").startswith(",".join(ESSENTIAL))
