"""Where a command's results go: words, records or CSV on standard output, or the last two in a file."""

import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Self

from scenecaps.core.errors import AlreadyReported, ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats import spreadsheet
from scenecaps.formats.common.files import STANDARD_INPUT
from scenecaps.formats.common.writing import text_for, writing_text
from scenecaps.formats.printing import Format, Printer, is_stream
from scenecaps.formats.records import holds_records, read_records
from scenecaps.library.changes import follow
from scenecaps.library.library import Library
from scenecaps.library.replacing import Guard
from scenecaps.library.sidecars.writer import following

logger = logging.getLogger(__name__)


class Output:
    """A file is replaced once it is whole. Leaving the `with` block raises if any input failed."""

    noun = "record"

    def __init__(
        self,
        format: Format,
        path: Path | None,
        source: Path,
        *,
        force: bool = False,
        rewrite: bool = False,
        is_export: bool = False,
    ) -> None:
        """`is_export` marks what holds nothing of its own: a data set's records, or a benchmark's guesses."""
        self._format, self._path = format, path
        self._overwrites_source = bool(path and path.exists() and source.exists() and path.samefile(source))
        origin = None if is_export and not self._overwrites_source else source
        self._guard_of = partial(Guard, source=origin, as_csv=format == "csv", force=force, rewrite=rewrite)
        self._guard: Guard | None = None
        self._stack = ExitStack()
        shown = not path or (format == "json" and path != STANDARD_INPUT)
        self._printers = [Printer(format)] if shown else []
        self._results = self._failures = 0

    def __enter__(self) -> Self:
        if path := self._path:
            with ExitStack() as stack:
                if is_stream(path):
                    text = stack.enter_context(writing_text(path))
                else:
                    file = stack.enter_context(Library(path).writing())
                    self._refuse_foreign_file(path)
                    self._guard = self._guard_of(path)
                    text = stack.enter_context(text_for(path, stack.enter_context(file.replacing())))
                    text.write(spreadsheet.BYTE_ORDER_MARK * (self._format == "csv"))
                self._printers.append(Printer(self._format or "json", text, is_stored=not is_stream(path)))
                self._stack = stack.pop_all()
        return self

    def _refuse_foreign_file(self, path: Path) -> None:
        if not (path.exists() and path.stat().st_size):
            return
        if self._format == "csv" and not spreadsheet.holds_csv(path):
            raise ScenecapsError(f"{path}: exists and is not scenecaps's CSV, so it is not overwritten")
        if self._format != "csv" and not (self._overwrites_source or holds_records(path)):
            raise ScenecapsError(f"{path}: exists and does not hold records, so it is not overwritten")

    def write(self, graph: SceneGraph) -> None:
        for printer in self._printers:
            printer.write(graph)
        if self._guard:
            self._guard.note(graph)
        self._results += graph.error is None

    def fail(self, message: str) -> None:
        logger.error("%s", message)
        self._failures += 1

    def _follow(self, library: Library) -> None:
        """A library that is captioned in place takes its photos' sidecars and text files along."""
        sidecars = following()
        for graph in read_records(library.path):
            if cause := follow(graph, library.photo_of(graph), sidecars):
                self.fail(cause)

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
            if self._guard:
                self._guard.check()
        if self._guard:
            self._guard.leave_receipt()
        if self._path and self._overwrites_source and self._format != "csv":
            self._follow(Library(self._path))
        if self._path not in (None, STANDARD_INPUT) and self._results:
            logger.info(
                "Wrote %s %s to %s", f"{self._results:,}", self.noun + "s" * (self._results > 1), self._path
            )
        if self._failures:
            raise AlreadyReported
