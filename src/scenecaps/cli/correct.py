"""The `correct` command."""

from pathlib import Path
from typing import Annotated

import typer

import scenecaps
from scenecaps.cli import console, options


def correct(
    records: Annotated[Path, typer.Argument(metavar="LIBRARY", help="A file that describe --out wrote.")],
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Say NEW for OLD. It can be given many times.")
    ] = None,
    never: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Leave this out. It can be given many times.")
    ] = None,
    photos: options.Photos = None,
    neutral: options.Neutral = False,
    model: options.Model = None,
) -> None:
    """Correct a word in every record and caption, and in those of photos to come.

    The rules are kept in LIBRARY.rules. To undo one, delete its line and run this again without options.
    """
    from scenecaps.library import correcting
    from scenecaps.library.library import Library
    from scenecaps.library.rule_file import rule_of

    rules = [rule_of("rename", one) for one in rename or ()] + [rule_of("never", one) for one in never or ()]
    library = Library(records, photos)
    done = correcting.correct(library, lambda: scenecaps.load(model, neutral=neutral), rules)
    for cause in done.errors:
        console.error(cause)
    correcting.log(done, library)
    if done.errors:
        raise typer.Exit(1)
