"""Where a command's results go: words or records on standard output, or records in a file."""

import logging
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self, TextIO

import typer

from scenecaps.cli import console
from scenecaps.cli.text import in_words
from scenecaps.errors import ScenecapsError
from scenecaps.formats.files import replacing
from scenecaps.formats.records import holds_records
from scenecaps.graph import SceneGraph

logger = logging.getLogger(__name__)


class Output:
    """Leaving the `with` block exits with status 1 if any input failed."""

    def __init__(self, as_json: bool, path: Path | None, source: Path | None = None) -> None:
        self._as_json, self._path = as_json, path
        self._overwrites_source = bool(
            path and source and path.exists() and source.exists() and path.samefile(source)
        )
        self._stack = ExitStack()
        self._file: TextIO | None = None
        self._results = self._failures = 0

    def __enter__(self) -> Self:
        if self._path:
            if not self._overwrites_source:
                _refuse_foreign_file(self._path)
            with ExitStack() as stack:
                scratch = stack.enter_context(replacing(self._path))
                self._file = stack.enter_context(scratch.open("w", encoding="utf-8", newline="\n"))
                self._stack = stack.pop_all()
        return self

    def write(self, graph: SceneGraph) -> None:
        if self._file:
            print(graph.to_json(), file=self._file)
        if self._as_json:
            print(graph.to_json(), flush=True)
        elif not self._file and graph.error is None:
            print(("\n" if self._results else "") + in_words(graph), flush=True)
        self._results += graph.error is None

    def fail(self, message: str) -> None:
        console.error(message)
        self._failures += 1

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
                    raise typer.Exit(1)
        if self._path and self._results:
            logger.info(
                "Wrote %d record%s to %s", self._results, "" if self._results == 1 else "s", self._path
            )
        if self._failures:
            raise typer.Exit(1)


def _refuse_foreign_file(path: Path) -> None:
    if path.is_dir():
        raise ScenecapsError(f"{path}: is a folder, and --out takes a file")
    if path.is_file() and path.stat().st_size and not holds_records(path):
        raise ScenecapsError(f"{path}: exists and does not hold records, so it is not overwritten")
