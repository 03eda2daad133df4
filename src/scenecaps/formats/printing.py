"""Graphs as they come, in words, as records or as CSV."""

from gzip import GzipFile
from pathlib import Path
from typing import Literal, TextIO

from scenecaps.core.graph import SceneGraph, without_place
from scenecaps.formats import spreadsheet
from scenecaps.formats.common.files import STANDARD_INPUT
from scenecaps.formats.words import in_words

Format = Literal["json", "csv"] | None  # None is words for a person


class Printer:
    def __init__(self, format: Format, file: TextIO | None = None, *, is_stored: bool = False) -> None:
        """Only records that are stored in a file keep their place."""
        self._format, self._file, self._is_stored, self._started = format, file, is_stored, False

    def write(self, graph: SceneGraph) -> None:
        if self._format == "json":
            text = (graph if self._is_stored else without_place(graph)).to_json()
        elif self._format == "csv":
            text = f"{spreadsheet.HEADER}\n" * (not self._started) + spreadsheet.csv_line(
                spreadsheet.row_of(graph).values()
            )
        elif graph.error is None:
            text = "\n" * self._started + in_words(graph)
        else:
            return
        print(text, file=self._file, flush=not isinstance(getattr(self._file, "buffer", None), GzipFile))
        self._started = True


def is_stream(path: Path) -> bool:
    """Standard output, a pipe or a device."""
    return path == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir())
