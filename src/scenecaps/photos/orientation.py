"""Which way is up, in EXIF's numbers from 1 to 8, and what a photo's XMP sidecar says of that."""

import os
from contextlib import suppress
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from scenecaps.photos.walk import is_raw, namesakes

MAX_SIDECAR_BYTES = 50_000_000
# What undoes each orientation. Pillow's own function rewrites the tags, and fails on an odd one.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
}


def turned(image: Image.Image, orientation: int | None) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def turned_size(size: tuple[int, int], orientation: int | None) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


@cache
def turn_between(first: int, second: int) -> int:
    """What turns a picture that `first` has turned into the one that `second` would give."""
    corners = Image.frombytes("L", (2, 2), b"abcd")
    start, goal = turned(corners, first), turned(corners, second)
    return next(turn for turn in range(1, 9) if turned(start, turn) == goal)


class SidecarOrientation(NamedTuple):
    orientation: int  # of the stored pixels, in the place of the photo's own
    is_for_raw: bool
    is_wide: bool | None  # whether those pixels are, if it says

    def turn(self, own: int, size: tuple[int, int]) -> int:
        """What is left to do to a photo that its `own` orientation has brought to this size."""
        # Programs turn any file but a raw one in place, which leaves its sidecar behind.
        is_outdated = own != 1 or self.is_wide not in (None, size[0] > size[1])
        return 1 if is_outdated and not self.is_for_raw else turn_between(own, self.orientation)


def sidecar_orientation(photo: str | PathLike[str]) -> SidecarOrientation | None:
    """That of NAME.EXT.xmp, or else of a NAME.xmp that can be no other photo's."""
    path = os.fspath(photo)
    for stem in (path, os.path.splitext(path)[0]):  # noqa: PTH122, since a library asks this for each photo
        file = next(filter(os.path.isfile, (f"{stem}.xmp", f"{stem}.XMP")), None)
        if not (found := file and _read(Path(file), is_raw(path))):
            continue
        if found.is_for_raw or (found.orientation != 1 and (stem == path or not namesakes(Path(path)))):
            return found
        break
    return None


def _read(sidecar: Path, is_for_raw: bool) -> SidecarOrientation | None:
    """A sidecar that cannot be read is reported with the photo's tags."""
    from lxml import etree

    with suppress(OSError, etree.XMLSyntaxError), sidecar.open("rb") as file:
        data = file.read(MAX_SIDECAR_BYTES)
        if b"Orientation" not in data.replace(b"\0", b""):  # in any of XMP's encodings
            return None
        root = etree.fromstring(data.strip(b" \t\r\n"), etree.XMLParser(resolve_entities=False))
        if (orientation := _number(root, "tiff:Orientation")) in range(1, 9):
            width = _number(root, "exif:PixelXDimension") or _number(root, "tiff:ImageWidth")
            height = _number(root, "exif:PixelYDimension") or _number(root, "tiff:ImageLength")
            return SidecarOrientation(orientation, is_for_raw, width > height if width and height else None)
    return None


def _number(root: Any, name: str) -> int:
    """A property is an attribute or an element. 0 if it is absent."""
    holder = "//rdf:RDF/rdf:Description"
    text = root.xpath(f"normalize-space({holder}/@{name} | {holder}/{name})", namespaces=_NAMESPACES)
    return int(text) if text.isdecimal() and len(text) < 10 else 0
