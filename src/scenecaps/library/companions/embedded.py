"""The caption and keywords that a photo's own file holds, as XMP, IPTC or EXIF."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image, IptcImagePlugin

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats import xmp
from scenecaps.perception.decoders import FORMATS

_HEAD = 2_000_000  # bytes, within which a raw file has its packet
_PACKET = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
_IPTC = {(2, 120): xmp.CAPTION, (2, 25): xmp.KEYWORDS}
_FROM_XMP = (xmp.CAPTION, xmp.ALT_TEXT, xmp.KEYWORDS, xmp.DIGIKAM_TAGS, xmp.LIGHTROOM_TAGS)
_CAMERAS_OWN = re.compile(r"(.*\b(CAMERA|DSC)|DCIM.*|default|\W*)")  # what cameras put in for a caption


def embedded_words(photo: Path) -> xmp.Fields:
    found: xmp.Fields = defaultdict(list)
    for read in (_in_packet, _known_to_pillow):
        with suppress(Exception):  # damaged tags hold no words for a photo manager either
            for field, text in read(photo):
                text = xmp.as_xml_text(text.strip("\0 "))
                if text and not (field == xmp.CAPTION and _CAMERAS_OWN.fullmatch(text)):
                    found[field].append(text)
    return found


def _in_packet(photo: Path) -> Iterator[tuple[xmp.Field, str]]:
    with photo.open("rb") as file:
        yield from _of_packet(file.read(_HEAD))


def _of_packet(data: bytes) -> Iterator[tuple[xmp.Field, str]]:
    if found := _PACKET.search(data):
        with suppress(ScenecapsError):
            packet = xmp.Packet(found[0])
            yield from ((field, text) for field in _FROM_XMP for text in packet[field])


def _known_to_pillow(photo: Path) -> Iterator[tuple[xmp.Field, str]]:
    with Image.open(photo, formats=FORMATS) as image:
        exif = image.getexif()  # a PNG then has read all its chunks
        yield from _of_packet(image.info.get("xmp") or b"")
        iptc = IptcImagePlugin.getiptcinfo(image) or {}
        for tag, field in _IPTC.items():
            values = iptc.get(tag, [])
            yield from ((field, _text(value)) for value in (values if isinstance(values, list) else [values]))
        windows = bytes(exif.get(ExifTags.Base.XPKeywords, b"")).decode("utf-16-le", "replace")
        yield from ((xmp.KEYWORDS, word) for word in windows.split(";"))
        yield xmp.CAPTION, _text(exif.get(ExifTags.Base.ImageDescription, "").encode("latin-1"))


def _text(data: bytes) -> str:
    """IPTC and EXIF seldom name their encoding. The Metadata Working Group's rule is to try UTF-8 first."""
    try:
        return data.decode()
    except UnicodeError:
        return data.decode("cp1252", "replace")
