"""What a data folder is to hold. All of it is read and checked before any of it is written."""

import gzip
import hashlib
import json
import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.files import open_text, read_lines
from scenecaps.formats.common.writing import locked, replacing

logger = logging.getLogger(__name__)

PHOTOS = "photos/coco"
CHECKSUMS = ".prepared"  # of the files that were written here, which alone may be replaced


@dataclass
class Plan:
    files: dict[str, bytes] = field(default_factory=dict)
    photos: dict[str, Path] = field(default_factory=dict)  # each link's name and target
    unwanted_photos: dict[str, Path] = field(default_factory=dict)  # an earlier run may have linked them

    def add_text(self, name: str, text: str) -> None:
        # Without a time stamp, the same input gives the same bytes.
        self.files[name] = gzip.compress(text.encode(), 6, mtime=0) if name.endswith(".gz") else text.encode()

    def add_copy(self, name: str, source: Path) -> None:
        with open_text(source) as text:
            self.add_text(name, text.read())

    def add_json(self, name: str, *lines: Any) -> None:
        self.add_lines(name, (json.dumps(line, separators=(",", ":")) for line in lines))

    def add_lines(self, name: str, lines: Iterable[str]) -> None:
        self.add_text(name, "".join(f"{line}\n" for line in lines))

    def write(self, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        with locked(out / "prepare"):
            self._write_files(out)
            self._link_photos(out / PHOTOS)

    def _write_files(self, out: Path) -> None:
        known = set(read_lines(out / CHECKSUMS)) if (out / CHECKSUMS).exists() else set()
        changed = {}
        for name, content in self.files.items():
            path = out / name
            old = path.read_bytes() if path.exists() else None
            if old is None or (old != content and _checksum(old) in known):
                changed[path] = content
            elif old != content:
                raise ScenecapsError(f"{path}: exists and holds something else; move it, or change --out")
        # The checksums go first, so that an interrupted run's files are known too.
        checksums = "\n".join(sorted(known.union(map(_checksum, changed.values()))))
        for path, content in {out / CHECKSUMS: checksums.encode(), **changed}.items():
            with replacing(path) as scratch:
                scratch.write_bytes(content)

    def _link_photos(self, folder: Path) -> None:
        for name, photo in (self.photos | self.unwanted_photos).items():
            link = folder / name
            # A link to a file of this name is an earlier run's, even if the download has moved since.
            earlier = link.is_symlink() and link.readlink().name == photo.name
            if earlier and (name not in self.photos or link.resolve() != photo.resolve()):
                link.unlink()
        if self.photos:
            folder.mkdir(parents=True, exist_ok=True)
            present = {path.name for path in folder.iterdir()}
            for name in self.photos.keys() - present:
                _link(folder / name, self.photos[name].absolute())
            kept = len(self.photos.keys() & present)
            logger.info(
                "%s: %s new photos, %s already there", folder, f"{len(self.photos) - kept:,}", f"{kept:,}"
            )


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _link(link: Path, photo: Path) -> None:
    try:
        link.symlink_to(photo)
    except OSError:  # Windows needs a privilege for links, and some file systems have none
        with replacing(link, one_of_many=True) as scratch:
            shutil.copyfile(photo, scratch)
