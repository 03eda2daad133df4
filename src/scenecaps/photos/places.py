"""Where a record's photo is."""

import os
from pathlib import Path

from scenecaps.core.graph import SceneGraph
from scenecaps.photos.identity import Picture, photo_stamp, record_stamp

REPLACED = " replaced"  # ends the stamp of a record whose path now holds another picture


def is_replaced(stamp: str | None) -> bool:
    return bool(stamp and stamp.endswith(REPLACED))


def start_of(path: str, library: Path) -> str | None:
    """A new record's `image.start`. Within the library's folder it is relative, so both can move."""
    here, home = Path.cwd(), library.parent.resolve()
    start = here.relative_to(home) if here.is_relative_to(home) else here
    return None if Path(path).is_absolute() else str(start)


def anchored(path: str, start: str | None, library: Path) -> str:
    """The same relative path may be given in two folders, such as two cameras' DCIM."""
    return str(library.parent / start / path) if start else path


def start_folder(graph: SceneGraph, library: Path) -> Path | None:
    """Where a record's relative path was given, if its photo is there."""
    image = graph.image
    folder = library.parent / image.start if image and image.start else None
    return folder if folder and image and image.path and (folder / image.path).exists() else None


def added_photos(library: Path) -> Path:
    """The folder of the photos that were added on the page."""
    return library.with_name(f"{library.stem}-photos")


def locate(path: str, library: Path) -> Path | None:
    """A relative path starts here, or beside the library."""
    return next((file for file in (Path(path), library.parent / path) if os.path.isfile(file)), None)  # noqa: PTH113


def shows(graph: SceneGraph, file: Path) -> bool:
    """Whether the file is still the record's picture. One without a digest must be taken on trust."""
    image, stamp = graph.image, record_stamp(file)
    return bool(
        image and stamp and (not image.digest or stamp == image.stamp or Picture.of(graph).is_in(file))
    )


def photo_of(graph: SceneGraph, library: Path, photos: Path | None = None) -> Path | None:
    """None if the photo is gone, or its path is known to hold another."""
    if not (image := graph.image) or not image.path or is_replaced(image.stamp):
        return None
    given = Path(image.path)
    is_from_here = not image.start or (library.parent / image.start).resolve() == Path.cwd()
    own = (
        photos / given
        if photos
        else given
        if is_from_here
        else Path(anchored(image.path, image.start, library))
    )
    if photo_stamp(own) and (photos or not image.pixels):
        return own  # --photos may name smaller copies, and new metadata alone changes a digest
    others = [given, library.parent / given, *[added_photos(library) / given.name] * bool(image.digest)]
    return next((file for file in dict.fromkeys([own, *others * (not photos)]) if shows(graph, file)), None)
