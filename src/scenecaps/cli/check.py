"""The `check` command."""

# A Path takes "" for ".", and raises on a text that is too long for a name.
# ruff: noqa: PTH112, PTH113
import os
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import scenecaps
from scenecaps.cli import console, options
from scenecaps.core.errors import printable
from scenecaps.photos.suffixes import PHOTOS

if TYPE_CHECKING:
    from scenecaps.library.checking import Verdict

FLAGGED = 3  # the exit status; 1 and 2 mean what they do for every command
_INDENT = len("FLAGGED  ")


def check(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="PHOTO TEXT | PHOTO|FOLDER...",
            help="Without a TEXT, each photo's NAME.txt is checked, or else its own description.",
        ),
    ],
    as_json: options.AsJson = False,
    quality: options.Quality = "balanced",
    narrator: options.Narrator = None,
    model: options.Model = None,
    device: options.Device = "auto",
) -> None:
    """Does this text fit this photo? The exit status is 3 if one does not."""
    from scenecaps.library.checking import verdict, verdicts
    from scenecaps.library.photo_texts import read_text

    photos, text = _photos_and_text(names)
    load = partial(scenecaps.load, model, device=device, quality=quality, narrator=narrator)
    file = text if text and text.lower().endswith(".txt") and os.path.isfile(text) else None
    text = read_text(file) if file else text
    results = verdicts(photos, load) if text is None else [verdict(load(), photos[0], text, file)]
    is_one, counts = len(photos) == 1 and not os.path.isdir(photos[0]), Counter[str]()
    for one in results:
        counts[one.outcome] += 1
        if one.graph and one.graph.error:
            console.error(one.graph.error)
        if not as_json:
            if one.outcome in ("flagged", "no text") or (one.outcome == "ok" and is_one):
                print(_in_words(one), flush=True)
        elif not one.graph:
            console.logger.info("%s: has no text", one.photo)
        elif one.photo is not None:
            print(one.graph.to_json(), flush=True)
    if not is_one:
        told = {"flagged": "flagged", "ok": "ok", "no text": "without a text", "failed": "failed"}
        console.logger.info(", ".join(f"{counts[outcome]:,} {words}" for outcome, words in told.items()))
    raise typer.Exit(1 if counts["failed"] else FLAGGED if counts["flagged"] else 0)


def _photos_and_text(names: list[str]) -> tuple[list[str], str | None]:
    """A shell turns `*.jpg` into two names as well, and `photos/*` brings the texts along."""

    def is_photo(name: str) -> bool:
        return Path(name).suffix.lower() in PHOTOS

    if len(names) == 2 and not (os.path.isdir(names[0]) or is_photo(names[1])):
        return names[:1], names[1]
    if not all(is_photo(name) or os.path.lexists(name) for name in names[1:]):
        raise typer.BadParameter("give one photo and its text in quotes, or only photos and folders")
    return [name for name in names if not name.lower().endswith((".txt", ".xmp"))] or names, None


def _in_words(one: "Verdict") -> str:
    mark = one.outcome.upper() if one.outcome == "flagged" else one.outcome
    lines = [f"{mark:<{_INDENT}}{one.photo}"]
    if one.graph and one.graph.caption:
        source = {None: "", one.photo: " (its own description)"}.get(one.text_file, f" ({one.text_file})")
        details = [f'"{" ".join(one.graph.caption.text.split())}"{source}', *(one.graph.review or ())]
        lines += [" " * _INDENT + line for line in details]
    return "\n".join(map(printable, lines))
