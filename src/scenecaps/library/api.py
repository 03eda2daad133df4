"""`describe --out` and `search`, for Python."""

import os
from collections.abc import Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import scenecaps
from scenecaps.library.library import Hit, Library
from scenecaps.library.run import PhotoRun
from scenecaps.library.sidecars.writer import Sidecars
from scenecaps.library.summary import Summary

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

AnyPath = str | PathLike[str]
_library = lru_cache(maxsize=1)(Library)  # it follows its file, so later queries need not load it again


def describe_library(
    photos: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    describer: "Describer | None" = None,
    update: bool = False,
    prune: bool = False,
    exclude: str | Iterable[str] = (),
    xmp: bool = False,
    txt: bool = False,
    draw: AnyPath | None = None,
    format: Literal["json", "csv"] = "json",
) -> Summary:
    """Describe photos and folders of them into a library's file, or carry one on.

    The options are those of `scenecaps describe`. `describer` comes from `scenecaps.load`, which chooses
    the model and its settings. A photo that fails is listed in the summary's `errors`.

    Raises:
        ScenecapsError: the file cannot be carried on or written, or a model cannot be loaded.
    """
    names = [os.fspath(one) for one in ([photos] if isinstance(photos, str | PathLike) else photos)]
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    sidecars = Sidecars(None if draw is None else Path(draw), xmp, txt, renew=update)
    run = PhotoRun(names, Path(out), "csv" if format == "csv" else None, sidecars, patterns, update, prune)
    return run.run(lambda: describer or scenecaps.load())


def search(records: AnyPath, query: str, *, top: int = 20, photos: AnyPath | None = None) -> list[Hit]:
    """The best photos of a library: whole matches, and then partial ones. Unreadable records are left out."""
    with _library(Path(records).absolute(), None if photos is None else Path(photos)).reading() as snapshot:
        return snapshot.search(query, top)
