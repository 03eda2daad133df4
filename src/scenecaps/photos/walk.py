"""Finding the photos that a command's arguments name."""

# A Path would respell what the user typed, and take "" for ".".
# ruff: noqa: PTH100, PTH110, PTH112, PTH114, PTH118, PTH122
import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from scenecaps.photos.suffixes import PHOTOS, RAW, VIDEOS

DRAWING_SUFFIX = ".graph.png"
FOREIGN = (
    "*.photoslibrary",
    "*.photolibrary",
    "*.aplibrary",
    "*.lrdata",
    "@eadir",
    "#recycle",
    "$recycle.bin",
)
_DEVELOPED = (".jpg", ".jpeg", ".jpe", ".heic", ".heif", ".hif")  # what a camera writes beside a raw file
_NOT_WORTH_A_WORD = (".xmp", ".txt", ".jsonl", ".csv", DRAWING_SUFFIX)


class Found(NamedTuple):
    path: str
    partners: tuple[str, ...] = ()  # the raw files of the same shot


class Walk:
    def __init__(
        self, names: Iterable[str], exclude: Sequence[str], fail: Callable[[str], None], *, may_be_empty: bool
    ) -> None:
        """`photos` holds each once, by its real path, in an order that is the same on every run."""
        self.passed_over: Counter[str] = Counter()
        self._exclude, self._fail = [pattern.rstrip("/\\") for pattern in exclude], fail
        self._seen: set[str] = set()
        self.real_path = real_paths()
        paths: dict[str, str] = {}
        for name in names:
            if os.path.isdir(name) and is_in_foreign_folder(name):
                fail(f"{name}: belongs to another program, so it is not walked into; export its photos")
                continue
            is_repeat = os.path.realpath(name) in self._seen
            found = list(self._photos_under(name)) if os.path.isdir(name) else [name]
            if not (found or is_repeat or may_be_empty):
                fail(f"{name}: holds no photo")
            for path in found:
                paths.setdefault(self.real_path(path), path)
        self.photos = self._paired(paths)

    def _photos_under(self, top: str) -> Iterator[str]:
        links = deque([top])  # they come last, so that a folder is known by its own name
        while links:
            walk = os.walk(links.popleft(), onerror=lambda one: self._fail(f"{one.filename}: {one.strerror}"))
            for parent, folders, files in walk:
                if (real := os.path.realpath(parent)) in self._seen:
                    folders.clear()
                    continue
                self._seen.add(real)
                folders[:] = [name for name in sorted(folders) if self._enters(top, parent, name)]
                links += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
                paths = (os.path.join(parent, name) for name in sorted(files) if not name.startswith("."))
                yield from filter(self._is_photo, paths)

    def _enters(self, top: str, parent: str, name: str) -> bool:
        path = os.path.join(parent, name)
        if name.startswith("."):
            return False
        if is_in_foreign_folder(path):
            self.passed_over["folders of other programs"] += 1
            return False
        return not self._is_excluded((name, path, os.path.relpath(path, top), os.path.abspath(path)))

    def _is_excluded(self, spellings: Sequence[str]) -> bool:
        found = any(
            one == pattern or fnmatch(one, pattern) or fnmatch(one + os.sep, pattern)
            for one in spellings
            for pattern in self._exclude
        )
        self.passed_over["excluded folders"] += found
        return found

    def _is_photo(self, path: str) -> bool:
        suffix = os.path.splitext(path)[1].lower()
        if path.lower().endswith(_NOT_WORTH_A_WORD):
            return False
        if suffix in PHOTOS and not Path(path).is_fifo():
            return True
        is_dead_link = os.path.islink(path) and not os.path.exists(path)
        self.passed_over[
            "videos" if suffix in VIDEOS else "broken links" if is_dead_link else "other files"
        ] += 1
        return False

    def _paired(self, paths: dict[str, str]) -> dict[str, Found]:
        shots = defaultdict(list)
        for real in paths:
            shots[shot_of(real)].append(real)
        partners: dict[str, list[str]] = {}
        for files in (files for files in shots.values() if files[1:]):
            if main := next((real for real in files if real.lower().endswith(_DEVELOPED)), None):
                partners[main] = [paths.pop(real) for real in files if is_raw(real)]
                self.passed_over["raw files beside their JPEG"] += len(partners[main])
        return {real: Found(path, tuple(partners.get(real, ()))) for real, path in paths.items()}


def real_paths() -> Callable[[str], str]:
    """A function that gives the same for every spelling of a file's path. It remembers each folder."""
    real_folder = lru_cache(maxsize=None)(os.path.realpath)

    def real_path(path: str) -> str:
        folder, name = os.path.split(path.replace("\0", ""))
        return os.path.normcase(os.path.join(real_folder(folder), name))

    return real_path


def shot_of(path: str) -> str:
    return os.path.splitext(path)[0]


def is_raw(path: str | Path) -> bool:
    return os.path.splitext(path)[1].lower() in RAW


def is_in_foreign_folder(path: str) -> bool:
    parts = {*Path(os.path.abspath(path)).parts, *Path(os.path.realpath(path)).parts}
    return any(fnmatch(part.lower(), pattern) for part in parts for pattern in FOREIGN)


def namesakes(photo: Path) -> list[Path]:
    """The other photos whose name differs only in its extension."""
    found = {}
    for suffix in sorted(PHOTOS - {photo.suffix.lower()}):
        for spelt in (suffix.upper(), suffix):
            if os.path.exists(shot_of(os.fspath(photo)) + spelt):
                found[suffix] = photo.with_suffix(spelt)
    return list(found.values())


def partners_among(photo: Path, others: Iterable[Path]) -> list[Path]:
    """Those of its namesakes that are the same shot."""
    if is_raw(photo):
        return [other for other in others if other.suffix.lower() in _DEVELOPED]
    return [other for other in others if is_raw(other) and photo.suffix.lower() in _DEVELOPED]
