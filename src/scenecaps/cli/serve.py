"""The `serve` command."""

from pathlib import Path
from typing import Annotated

import typer

import scenecaps
from scenecaps.cli import console, options
from scenecaps.core.installed import require_extra

MIN_TOKEN = 12


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any other than this machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            envvar="SCENECAPS_TOKEN",
            help="What every request must then carry. Without it, --library makes one for the page.",
        ),
    ] = None,
    library: Annotated[
        Path | None, typer.Option(metavar="RECORDS", help="Search and correct this file of describe --out.")
    ] = None,
    photos: options.Photos = None,
    words: options.Words = None,
    quality: options.Quality = "balanced",
    neutral: options.Neutral = False,
    model: options.Model = None,
    device: options.Device = "auto",
    detector: options.DetectorName = None,
    narrator: options.Narrator = None,
) -> None:
    """The page on which you fix a photo's graph, and the HTTP API."""
    require_extra("serving", "serve", "fastapi", "uvicorn", "python_multipart")
    from scenecaps.library.library import Library
    from scenecaps.web import access, guard, server

    if not token and not guard.is_loopback(host):
        raise typer.BadParameter(f"--host {host} is open to other machines, so it needs --token")
    if token and not (len(token) >= MIN_TOKEN and access.TOKEN.fullmatch(token)):
        raise typer.BadParameter(
            f"a token has at least {MIN_TOKEN} letters, digits, dots, dashes or underscores"
        )
    if photos and not library:
        raise typer.BadParameter("--photos needs --library")
    with server.listen(host, port) as listener:  # first, so that a port in use is reported at once
        records = Library(library, photos) if library else None
        for problem in () if records is None else records.problems:
            console.logger.warning("%s", problem)
        console.logger.info("Loading the models")
        describer = scenecaps.load(
            model,
            device=device,
            detector=detector,
            narrator=narrator,
            quality=quality,
            neutral=neutral,
            words=options.words_in(words),
        )
        server.run(listener, describer, token, records)
