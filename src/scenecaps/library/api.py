"""`describe --out`, `search` and `correct`, for Python."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

import scenecaps
from scenecaps.core import image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.library.library import Absent, Hit, Library, Snapshot, key_of
from scenecaps.library.summary import Summary
from scenecaps.photos.identity import USUAL_SIDE, file_digest
from scenecaps.photos.pixels import PhotoSource, open_photo

if TYPE_CHECKING:
    from scenecaps.library.correcting import Corrections
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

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
    from scenecaps.library.run import PhotoRun
    from scenecaps.library.sidecars.writer import Sidecars

    names = [os.fspath(one) for one in ([photos] if isinstance(photos, str | PathLike) else photos)]
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    sidecars = Sidecars(None if draw is None else Path(draw), xmp, txt, renew=update)
    run = PhotoRun(names, Path(out), "csv" if format == "csv" else None, sidecars, patterns, update, prune)
    return run.run(lambda: describer or scenecaps.load())


def search(
    records: AnyPath,
    query: str = "",
    *,
    like: PhotoSource | None = None,
    top: int = 20,
    photos: AnyPath | None = None,
) -> list[Hit]:
    """The best photos of a library: whole matches, and then partial ones. Unreadable records are left out.

    With `like`, they are those that look most like that photo, among the whole matches of any query.
    A part of the query that cannot be used is logged as a warning.
    """
    return search_in(
        _library(Path(records).absolute(), None if photos is None else Path(photos)), query, like, top
    )


def search_in(library: Library, query: str, like: PhotoSource | None, top: int) -> list[Hit]:
    if like is None and not query.strip():
        raise ScenecapsError('a query has some words, such as "person riding horse", or a photo to be like')
    with library.reading() as snapshot:
        results = snapshot.search(query, None if like is None else vector_of(like, snapshot))
        for cause in results.unused:
            logger.warning("%s", cause)
        return snapshot.hits(results, top)


def vector_of(photo: PhotoSource, snapshot: Snapshot) -> np.ndarray:
    """That of its record, or else SigLIP's now."""
    from scenecaps.perception.networks import image_vector_of

    with suppress(Absent):
        digest = file_digest(Path(photo)) if isinstance(photo, str | PathLike) else None
        known = snapshot.find(key_of(SceneGraph(image=ImageInfo(path="\0", digest=digest), objects=[])))
        if (vector := image_vector.direction(known.graph.image_vector)) is not None:
            return vector
    return image_vector_of(open_photo(photo, USUAL_SIDE).image)


def correct(
    records: AnyPath,
    *,
    rename: Mapping[str, str] | None = None,
    never: str | Iterable[str] = (),
    describer: "Describer | None" = None,
    photos: AnyPath | None = None,
) -> "Corrections":
    """Add these rules to a library's, and bring every record and caption into line with them all.

    The result says how many records were `changed`. `describer` writes the new captions.
    """
    from scenecaps.library import correcting
    from scenecaps.library.rule_file import rule_of

    rules = [rule_of("rename", f"{old}={new}") for old, new in (rename or {}).items()]
    rules += [rule_of("never", word) for word in ([never] if isinstance(never, str) else never)]
    library = Library(Path(records), None if photos is None else Path(photos))
    return correcting.correct(library, lambda: describer or scenecaps.load(), rules)
