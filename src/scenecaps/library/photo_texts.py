"""The text that comes with a photo: its NAME.txt, or else its description in a sidecar or in itself."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.files import open_text
from scenecaps.formats.xmp.embedded import for_sidecar
from scenecaps.formats.xmp.packet import ALT_TEXT, CAPTION, Packet
from scenecaps.photos.metadata import read_metadata

MAX_READ = 100_000  # characters, far more than can be checked


class PhotoText(NamedTuple):
    text: str
    file: str  # where it was found


def text_of(photo: str) -> PhotoText | None:
    """A blank text, and a camera's placeholder, count as none."""
    stem = os.path.splitext(photo)[0]  # noqa: PTH122, since a Path would respell what the user typed
    for file in filter(os.path.isfile, (f"{stem}.txt", f"{stem}.TXT")):
        if text := read_text(file):
            return PhotoText(text, file)
    for file in filter(os.path.isfile, (name + end for name in (photo, stem) for end in (".xmp", ".XMP"))):
        if text := _description([bytes(Packet.read(Path(file)))]):
            return PhotoText(text, file)
    text = _description(read_metadata(Path(photo)) or ())
    return PhotoText(text, photo) if text else None


def read_text(file: str) -> str:
    with open_text(Path(file)) as stream:
        text = stream.read(MAX_READ + 1)
    if len(text) > MAX_READ:
        raise ScenecapsError(f"{file}: has more than {MAX_READ:,} characters, so it is no caption")
    if "\0" in text:
        raise ScenecapsError(f"{file}: holds a null character, so it is not a text file")
    return text.strip()


def _description(packets: Iterable[bytes]) -> str:
    """The caption comes first, since photo managers edit that and leave the alt text as it was."""
    own = for_sidecar(packets)
    return next(iter(own[CAPTION] + own[ALT_TEXT]), "")
