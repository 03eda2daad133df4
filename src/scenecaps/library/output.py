"""Where a command's results go: words, records or CSV on standard output, or the last two in a file."""

import logging
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Literal, Self, TextIO

from scenecaps.core.errors import AlreadyReported, ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats import spreadsheet
from scenecaps.formats.common.files import STANDARD_INPUT
from scenecaps.formats.common.writing import writing_text
from scenecaps.formats.records import holds_records, read_records
from scenecaps.formats.words import in_words
from scenecaps.library.companions.writer import following
from scenecaps.library.walk import photo_of

logger = logging.getLogger(__name__)

Format = Literal["json", "csv"] | None  # None is words for a person


class Printer:
    def __init__(self, format: Format, file: TextIO | None = None) -> None:
        self._format, self._file, self._started = format, file, False

    def write(self, graph: SceneGraph) -> None:
        if self._format == "json":
            text = graph.to_json()
        elif self._format == "csv":
            text = f"{spreadsheet.HEADER}\n" * (not self._started) + spreadsheet.csv_line(graph)
        elif graph.error is None:
            text = "\n" * self._started + in_words(graph)
        else:
            return
        print(text, file=self._file, flush=True)
        self._started = True


def is_stream(path: Path) -> bool:
    """Standard output, a pipe or a device."""
    return path == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir())


def refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise ScenecapsError(f"{path}: is a folder, and --out takes a file")


class Output:
    """A file is replaced once it is whole. Leaving the `with` block raises if any input failed."""

    def __init__(self, format: Format, path: Path | None, source: Path) -> None:
        self._format, self._path = format, path
        self._overwrites_source = bool(path and path.exists() and source.exists() and path.samefile(source))
        self._stack = ExitStack()
        shown = not path or (format == "json" and path != STANDARD_INPUT)
        self._printers = [Printer(format)] if shown else []
        self._results = self._failures = 0

    def __enter__(self) -> Self:
        if path := self._path:
            with ExitStack() as stack:
                if not is_stream(path):
                    self._refuse_foreign_file(path)
                file = stack.enter_context(writing_text(path))
                file.write(spreadsheet.BYTE_ORDER_MARK * (self._format == "csv" and not is_stream(path)))
                self._printers.append(Printer(self._format or "json", file))
                self._stack = stack.pop_all()
        return self

    def _refuse_foreign_file(self, path: Path) -> None:
        refuse_folder(path)
        if not (path.exists() and path.stat().st_size):
            return
        if self._format == "csv" and not spreadsheet.holds_csv(path):
            raise ScenecapsError(f"{path}: exists and is not scenecaps's CSV, so it is not overwritten")
        if self._format != "csv" and not (self._overwrites_source or holds_records(path)):
            raise ScenecapsError(f"{path}: exists and does not hold records, so it is not overwritten")

    def write(self, graph: SceneGraph) -> None:
        for printer in self._printers:
            printer.write(graph)
        self._results += graph.error is None

    def fail(self, message: str) -> None:
        logger.error("%s", message)
        self._failures += 1

    def _follow(self, library: Path) -> None:
        """A library that is captioned in place takes its photos' sidecars and text files along."""
        companions = following()
        for graph in read_records(library):
            if photo := photo_of(graph.image, library):
                try:
                    companions.write(graph, str(photo))
                except ScenecapsError as error:
                    self.fail(str(error))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._stack:  # an exception raised in here leaves the file as it was
            if error:
                raise error
            if self._failures and self._path and self._path.exists():
                if self._overwrites_source:
                    raise ScenecapsError(f"{self._path}: left as it was, since its bad records would be lost")
                if not self._results:
                    raise AlreadyReported
        if self._path and self._overwrites_source and self._format != "csv":
            self._follow(self._path)
        if self._path and self._results:
            logger.info(
                "Wrote %d record%s to %s", self._results, "" if self._results == 1 else "s", self._path
            )
        if self._failures:
            raise AlreadyReported
