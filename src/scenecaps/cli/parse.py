"""The `parse` command."""

from pathlib import Path
from typing import Annotated

import typer

from scenecaps.cli import console, options
from scenecaps.core.errors import ModelError, ScenecapsError


def parse(
    texts: Annotated[
        list[str],
        typer.Argument(metavar="TEXT...", help="Each in quotes, or - for one a line on standard input."),
    ],
    as_json: options.AsJson = False,
) -> None:
    """Sentence to scene graph."""
    from scenecaps.formats.common.files import read_lines
    from scenecaps.formats.printing import Printer
    from scenecaps.models.parser.parser import shipped_parser

    lines = [line for text in texts for line in (read_lines(Path("-")) if text == "-" else [text])]
    if not lines:
        raise ScenecapsError("-: holds no text")
    printer, failures = Printer("json" if as_json else None), 0
    for number, line in enumerate(lines, 1):
        try:
            printer.write(shipped_parser().parse(line))
        except ModelError:
            raise
        except ScenecapsError as error:
            console.error(f"text {number}: {error}")
            failures += 1
    if failures:
        raise typer.Exit(1)
