"""CSV for a spreadsheet: a line a photo, whose cells are never taken for formulas."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from scenecaps.core.errors import printable
from scenecaps.core.graph import SceneGraph, triplet_words
from scenecaps.formats.common.files import STANDARD_INPUT, open_text
from scenecaps.formats.common.writing import writing_text
from scenecaps.formats.keywords import keywords

COLUMNS = ("path", "caption", "triplets", "model", "error", "keywords", "review")
HEADER = ",".join(COLUMNS)
FIRST_WIDTH = 5  # of release c411caa's files. New columns go last
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a file in the local code page
_NEEDS_MARK = ("=", "+", "-", "@", "'", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def csv_line(graph: SceneGraph, width: int = len(COLUMNS)) -> str:
    name = graph.image and (graph.image.path or graph.image.id)
    triplets = "; ".join(" ".join(words) for words in triplet_words(graph))
    # The letter keeps a fingerprint such as 12345e67 from being read as a number.
    cells = (
        name,
        graph.caption and graph.caption.text,
        triplets,
        graph.model and f"m{graph.model}",
        graph.error,
        "; ".join(keywords(graph)),
        "; ".join(graph.review or ()),
    )
    texts = (printable(cell or "") for cell in cells[:width])
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="", quoting=csv.QUOTE_ALL)
    writer.writerow(f"'{text}" if text.lstrip().startswith(_NEEDS_MARK) else text for text in texts)
    return line.getvalue()


def width_of(header: str) -> int | None:
    """The number of columns, if this release or an earlier one wrote the header."""
    names = tuple(header.strip().split(","))
    return len(names) if len(names) >= FIRST_WIDTH and names == COLUMNS[: len(names)] else None


def path_model_and_error(line: str) -> tuple[str, str, str]:
    """Of a line that `csv_line` wrote. Any other raises ValueError."""
    try:
        path, _, _, model, error, *_ = (
            cell.removeprefix("'") for cell in next(csv.reader([line], strict=True))
        )
    except csv.Error as cause:
        raise ValueError(line) from cause
    return path, model.removeprefix("m"), error


def write_csv(graphs: Iterable[SceneGraph], path: Path) -> int:
    written = 0
    with writing_text(path) as text:
        print(BYTE_ORDER_MARK * (path != STANDARD_INPUT) + HEADER, file=text)
        for graph in graphs:
            print(csv_line(graph), file=text)
            written += 1
    return written


def holds_csv(path: Path) -> bool:
    with open_text(path) as text:
        return width_of(text.readline(len(HEADER) + 1)) is not None
