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
    """Describe photos into a library, or bring a library up to date, as `scenecaps describe --out` does.

    A photo that fails is listed in the summary's `errors`, and the rest go on. New records are written as
    they finish, and changed ones every 30 seconds. If a killed run left half a line, that line is moved to
    `NAME.cut`, where NAME is the library's file name.

    **Finding a photo again.** A file is read again only if its size or time has changed. It is then compared
    with the records by its bytes, by its decoded pixels, and, under the same name only, by its looks. Looks
    agree if the two image vectors have a cosine of at least 0.75, and the two sketches correlate by at least
    0.96, perhaps after a turn, a mirroring, or a crop to no less than a quarter. A relative path is looked
    for from the folder in which it was given, then from the working directory, then beside the library.

    **Keeping edits.** An edit is any difference from the record's `as_described`. When a photo is described
    again:

    - An object that you renamed, moved or added stays, and replaces what the models find at its place. If
      you changed its `count`, the models add no further members of that group.
    - Where you deleted an object, nothing with a similar name or the same box comes back. For an object
      without a box, that holds in the whole picture, and for one with a `count`, that many stay out.
    - Where you changed or deleted a relation, the models add none between those two objects.
    - Attributes, words of the setting and writing stay, or stay out, as you left them.
    - A part of which you changed only the `score` is predicted afresh.

    An object is recognised by its box. Without a box, it is recognised by its label, attributes, relations
    and count, so an edit can pass between two objects that agree in all of those.

    **Records of version 0.1.0** have no pixels or sketch, and are matched by their vector: a cosine of 0.995
    means the same pixels, and 0.94 the same picture. Failing that, they are matched by their boxes, or by
    the photo's name and dimensions. A record without `as_described` does not show every edit, so `update`
    first copies the library to `NAME.before-update`. It adds no object of COCO's classes to such a record,
    since you may have deleted it, and if the record shows any edit, it adds no relation, attribute or setting
    about what was there. A scored relation, attribute or word of the setting that you deleted or retyped, as
    such a record's only edit, cannot be seen, and is predicted afresh.

    Args:
        photos: a photo or a folder, or several of them.
        out: the library's file.
        describer: from `scenecaps.load`, which chooses the model and its settings.
        update: describe again the photos whose records come from another model or other settings.
        prune: move the records of missing photos to `NAME.pruned`. That applies to the folders in `photos`,
            even one that is not there, and to any other folder that can be reached.
        exclude: shell patterns for the names or paths of folders to leave out, such as "Screen*".
        xmp: write the caption and keywords to XMP sidecars beside each photo.
        txt: write the caption to a text file beside each photo.
        draw: a folder for a drawing of each photo's boxes and graph.
        format: "json" for a library of records, or "csv" for a spreadsheet.

    Raises:
        ScenecapsError: a model cannot be loaded, or `out` cannot be written. It is also refused if it is a
            file of another kind, has been indented or gzipped, or has a broken line.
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
    """Find the photos of a library that fit a query: whole matches first, and then partial ones.

    A part of the query that cannot be used is logged as a warning. Unreadable records are left out.

    Each search first checks whether the library's file has changed, and adds only the new lines to its
    SQLite index. If the index cannot be written, or the file is not plain JSON Lines, the index is built in
    memory each time.

    Args:
        records: the library's file.
        query: words such as "dog on a beach in 2019".
        like: list the photos that look most like this one, among the whole matches of any query. The score
            is then the cosine of the two image vectors.
        top: the most photos to return.
        photos: the folder in which the records' relative paths start.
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
    """Add rules to a library, and apply all of its rules to every record and caption.

    A rule applies to a label, attribute, predicate, name or word of the setting, and to its plural. It leaves
    alone what a person typed, and an object that a person has named, moved or described. Names, and graphs
    that no model wrote, are changed everywhere.

    Args:
        records: the library's file.
        rename: each old word with its new one, such as `{"fox": "dog"}`.
        never: words to take out. An object's relations go with it; for a name, only the name goes.
        describer: writes the new captions. Give it the model and settings that the library was made with.
        photos: the folder in which the records' relative paths start.
    """
    from scenecaps.library import correcting
    from scenecaps.library.rule_file import rule_of

    rules = [rule_of("rename", f"{old}={new}") for old, new in (rename or {}).items()]
    rules += [rule_of("never", word) for word in ([never] if isinstance(never, str) else never)]
    library = Library(Path(records), None if photos is None else Path(photos))
    return correcting.correct(library, lambda: describer or scenecaps.load(), rules)
