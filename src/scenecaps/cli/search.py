"""The `search` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenecaps.cli import console, options
from scenecaps.core.errors import printable

if TYPE_CHECKING:
    from scenecaps.library.library import Hit


def search(
    records: Annotated[Path, typer.Argument(metavar="RECORDS", help="A file that describe --out wrote.")],
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUERY", help='Such as "man on a pony", "Emma in 2019" or "bus -purple".'),
    ] = None,
    like: Annotated[
        Path | None, typer.Option(metavar="PHOTO", help="List the photos that look most like this one.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="The most photos to list.")] = 20,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the records, each with its score and match under `search`.")
    ] = False,
    photos: options.Photos = None,
) -> None:
    """Rank photos by their graphs, their words, their dates and places, and their looks."""
    from scenecaps.core.graph import without_place
    from scenecaps.library.api import search_in
    from scenecaps.library.library import Library

    if unknown := [word for word in query or () if word.startswith("--")]:
        raise typer.BadParameter(f"there is no option {unknown[0]}")
    if not (query or like):
        raise typer.BadParameter("give a query, or --like PHOTO")
    library = Library(records, photos)
    for problem in library.problems:
        console.error(problem)
    hits = search_in(library, " ".join(query or ()), like, top)
    if not (wholes := sum(hit.whole for hit in hits)):
        with library.reading() as snapshot:
            total = f"{len(snapshot):,}"
        console.logger.info("None of %s photos matches%s.", total, " the whole query" * bool(hits))
    for place, hit in enumerate(hits):
        if as_json:
            found = {name: getattr(hit, name) for name in ("score", "match", "whole", "by", "lacks")}
            print(
                json.dumps(
                    without_place(hit.graph).model_dump(exclude_none=True)
                    | {"search": found | {"gone": hit.is_gone}}
                )
            )
        else:
            if place == wholes:
                console.logger.info("Partial matches:")
            print(_line(hit), flush=True)
    if library.problems:
        raise typer.Exit(1)


def _line(hit: "Hit") -> str:
    image, caption = hit.graph.image, hit.graph.caption
    name = (image and (image.path or image.id)) or f"record {hit.number + 1}"
    notes = [f"by {', '.join(hit.by)}"] * bool(hit.by)
    notes += (
        ["partial"] * (not hit.whole)
        + [f"lacks {', '.join(hit.lacks)}"] * bool(hit.lacks)
        + ["photo gone"] * hit.is_gone
    )
    words = hit.match or (caption.text if caption else "")
    return printable(f"{hit.score:.2f}  {name}  {words}  [{'; '.join(notes)}]")
