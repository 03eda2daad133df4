"""The `search` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from scenecaps.cli import console
from scenecaps.core.errors import printable


def search(
    records: Annotated[Path, typer.Argument(metavar="RECORDS", help="A file that describe --out wrote.")],
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help='Such as "man on a pony" or "red bus at night".')
    ],
    top: Annotated[int, typer.Option(metavar="N", min=1, help="The most photos to list.")] = 20,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the records, each with its score and match under `search`.")
    ] = False,
) -> None:
    """Rank photos by how well their graphs match a query."""
    from scenecaps.library.search.library import Library

    library = Library(records)
    for problem in library.problems:
        console.error(str(problem))
    hits = library.search(" ".join(query), top)
    for hit in hits:
        graph = library[hit.graph]
        if as_json:
            found = {"score": hit.score, "match": hit.match}
            print(json.dumps(graph.model_dump(exclude_none=True) | {"search": found}))
        else:
            name = graph.image and (graph.image.path or graph.image.id)
            print(f"{hit.score:.2f}  {printable(name or f'record {hit.graph + 1}')}  {printable(hit.match)}")
    if not hits:
        console.logger.info("None of %s photos matches.", f"{len(library):,}")
    if library.problems:
        raise typer.Exit(1)
