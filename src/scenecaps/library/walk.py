"""Finding the photos that a command's arguments name."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from scenecaps.library.journal import photo_key
from scenecaps.perception.photos import SUFFIXES

DRAWING_SUFFIX = ".graph.png"


def photo_paths(names: list[str], fail: Callable[[str], None]) -> dict[str, str]:
    """Each photo once, by its key, in an order that is the same on every run."""
    paths: dict[str, str] = {}
    for name in names:
        is_folder = os.path.isdir(name)  # noqa: PTH112  (a Path would take "" for ".")
        found = list(_photos_under(name, fail)) if is_folder else [name]
        if not found:
            fail(f"{name}: holds no photo")
        for path in found:
            paths.setdefault(photo_key(path), path)
    return paths


def _photos_under(folder: str, fail: Callable[[str], None]) -> Iterator[str]:
    for parent, folders, files in os.walk(
        folder, onerror=lambda error: fail(f"{error.filename}: {error.strerror}")
    ):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = os.path.join(parent, name)  # noqa: PTH118  (a Path would respell what the user typed)
            is_photo = Path(name).suffix.lower() in SUFFIXES and not name.endswith(DRAWING_SUFFIX)
            if is_photo and not name.startswith(".") and not Path(path).is_fifo():
                yield path
