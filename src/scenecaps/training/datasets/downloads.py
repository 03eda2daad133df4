"""Finding files in an unpacked download."""

from collections.abc import Iterator
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.files import find_file


def locate(download: Path, path: str) -> Path:
    """The file that the authors publish under this path, gzipped or not."""
    for place in _places(download, path):
        if found := find_file(place.parent, place.name):
            return found
    raise ScenecapsError(f"{download}: holds no {path}; docs/data.md says what to download and unpack")


def locate_folder(download: Path, path: str) -> Path | None:
    return next((place for place in _places(download, path) if place.is_dir()), None)


def _places(download: Path, path: str) -> Iterator[Path]:
    """People name any folder on the way to the file."""
    steps = path.split("/")
    return (download.joinpath(*steps[start:]) for start in range(len(steps)))
