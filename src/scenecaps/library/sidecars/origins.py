"""Which picture a sidecar or text file is for, and keeping it with that picture as names change."""

import logging
import os
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scenecaps.formats.common.writing import write_errors
from scenecaps.photos.identity import Picture, photo_stamp
from scenecaps.photos.suffixes import PHOTOS
from scenecaps.photos.walk import namesakes

logger = logging.getLogger(__name__)


class Origin(NamedTuple):
    picture: Picture = Picture()
    file: str | None = None  # see `file_id`
    raw: str | None = None  # the stamp of a raw file, which keeps its sidecar whatever JPEG is made of it


def file_id(photo: Path) -> str | None:
    """A renamed file keeps it, and a copy does not."""
    with suppress(OSError):
        return f"{photo.stat().st_ino} {photo_stamp(photo)}"
    return None


def hide_as(photo: Path, file: Path) -> None:
    """Close a file that tells of the photo to those who cannot read that."""
    with write_errors(file), suppress(FileNotFoundError):
        own, allowed = file.stat(), photo.stat()
        may_read = {0o70: 0o40 if own.st_gid == allowed.st_gid else 0o4, 0o7: 0o4}
        if excess := own.st_mode & sum(whom for whom, bit in may_read.items() if not allowed.st_mode & bit):
            file.chmod(own.st_mode & ~excess)


class Folder:
    """The files of one kind in a folder. `origins` is read only once a photo is new or has changed."""

    def __init__(self, path: Path, origins: Iterable[tuple[Path, Origin]]) -> None:
        self._path, self._origins, self.left = path, origins, set[Path]()

    def is_strangers(self, old: Origin, new: Origin, photo: Path, has_other_words: bool = False) -> bool:
        """Whether a file of `old` now stands beside another picture. With only digests, its words decide."""
        was, now = old.picture, new.picture
        if not (was.digest and now.digest) or was.is_same(now) or (old.raw and old.raw == new.raw):
            return False
        if (old.file != new.file and old.file in self._photos) or any(self.strays(now)):
            return True  # files were renamed, and the next shot of a series is as alike as a retouched one
        can_compare = (was.pixels and now.pixels) or (was.vector and now.vector)
        return not (was.is_alike(now) or was.is_in(photo)) if can_compare else has_other_words

    def strays(self, picture: Picture) -> Iterator[Path]:
        """The files of this picture whose name no longer leads to it."""
        for file, origin in (self._files[picture.digest] | self._files[picture.pixels]).items():
            named = file.with_suffix("")
            photos = [named, *namesakes(named)] if named.suffix.lower() in PHOTOS else namesakes(file)
            is_home = (origin.picture.is_in(one) or photo_stamp(one) == (origin.raw or "") for one in photos)
            if file not in self.left and file.is_file() and not any(is_home):
                yield file

    def set_aside(self, file: Path, origin: Origin, photo: Path) -> Path:
        """Under the name of no photo, where it waits for its own."""
        stem = os.fsencode(photo.stem)[:200].decode(errors="ignore")  # names end at 255 bytes
        aside = file.with_name(f"{stem}.set-aside-{secrets.token_hex(4)}{file.name[len(photo.stem) :]}")
        self.move(file, aside)
        self._files[origin.picture.pixels or origin.picture.digest][aside] = origin
        logger.warning("%s: is of another picture, and waits for that as %s", file, aside.name)
        return aside

    def move(self, file: Path, target: Path | None) -> None:
        """Without a target, it is deleted."""
        with write_errors(file):
            file.rename(target) if target else file.unlink()
        self.left.add(file)

    @cached_property
    def _files(self) -> dict[str | None, dict[Path, Origin]]:
        files: dict[str | None, dict[Path, Origin]] = defaultdict(dict)
        for file, origin in self._origins:
            for key in filter(None, (origin.picture.digest, origin.picture.pixels)):
                files[key][file] = origin
        return files

    @cached_property
    def _photos(self) -> set[str | None]:
        return {file_id(file) for file in self._path.glob("*") if file.suffix.lower() in PHOTOS} - {None}
