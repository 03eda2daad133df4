"""The date, place, words and named faces in an XMP packet."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from scenecaps.core.boxes import Corners
from scenecaps.formats.xmp.packet import CAPTION, DIGIKAM_TAGS, KEYWORDS, LIGHTROOM_TAGS, TITLE, Packet
from scenecaps.formats.xmp.words import ROOT, in_every_list, once

_EXIF, _PHOTOSHOP = "{http://ns.adobe.com/exif/1.0/}", "{http://ns.adobe.com/photoshop/1.0/}"
DATES = (f"{_EXIF}DateTimeOriginal", f"{_PHOTOSHOP}DateCreated", "{http://ns.adobe.com/xap/1.0/}CreateDate")
_PLACES = {"town": f"{_PHOTOSHOP}City", "region": f"{_PHOTOSHOP}State", "country": f"{_PHOTOSHOP}Country"}
_MWG = "{http://www.metadataworkinggroup.com/schemas/regions/}Regions"
_MICROSOFT = "{http://ns.microsoft.com/photo/1.2/}RegionInfo"
_PEOPLE = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}PersonInImage"
_DATE = re.compile(r"(\d{4})(?:[:-](\d\d)(?:[:-](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)")
_DEGREES = re.compile(r"(\d+(?:\.\d+)?)(?:, *(\d+(?:\.\d+)?)(?:, *(\d+(?:\.\d+)?))?)? *([NSEW])")
_NOBODY = ("unknown", "unconfirmed", "ignored", "ffffffffffffffff")  # digiKam's and Picasa's


class Region(NamedTuple):
    name: str
    box: Corners | None = None  # fractions of the pixels as they are stored, before EXIF's rotation
    is_pet: bool = False
    is_wide: bool | None = None  # the picture that it was drawn on, where that is said


def date_in(text: object) -> str | None:
    """As much as is known, in the photo's own time: "2019-07" or "2019-07-14T15:02:11"."""
    if not (found := _DATE.match(str(text).strip())):
        return None
    year, month, day, *time = (int(one or 0) for one in found.groups())
    with suppress(ValueError):  # a camera without a clock writes zeros
        whole = datetime(year, month or 1, day or 1, *time).isoformat()  # type: ignore[arg-type]
        return whole[: 4 if not month else 7 if not day else 10 if not found[4] else None]
    return None


def coordinates_of(packet: Packet) -> tuple[float, float] | None:
    """Latitude and longitude. A camera without a fix writes zeros."""
    angles = []
    for name in ("GPSLatitude", "GPSLongitude"):
        if not (found := _DEGREES.fullmatch(str(packet.value(_EXIF + name)))):
            return None
        degrees = sum(float(one or 0) / 60**place for place, one in enumerate(found.groups()[:3]))
        angles.append(-degrees if found[4] in "SW" else degrees)
    north, east = angles
    return (north, east) if any(angles) and abs(north) <= 90 and abs(east) <= 180 else None


def typed_place_of(packet: Packet) -> dict[str, str]:
    names = {name: packet.value(tag) for name, tag in _PLACES.items()}
    return {name: text for name, text in names.items() if text and isinstance(text, str)}


def title_of(packet: Packet) -> str | None:
    return next(iter(packet[TITLE]), "").strip() or None


def description_of(packet: Packet) -> str | None:
    return next(iter(packet[CAPTION]), "").strip() or None


def keywords_of(packet: Packet) -> list[str]:
    """Every level of the owner's hierarchies. Ours may have been copied into the photo, and are left out."""
    lists = {field: packet[field] for field in (KEYWORDS, DIGIKAM_TAGS, LIGHTROOM_TAGS)}
    paths = in_every_list(lists, packet[DIGIKAM_TAGS])[LIGHTROOM_TAGS]
    return once(word.strip() for path in paths for word in path.split("|") if word.strip() not in ("", ROOT))


def regions_of(packet: Packet) -> list[Region]:
    """A program that writes both kinds keeps the Metadata Working Group's up to date."""
    regions = [*_named(_of_mwg(packet))] or [*_named(_of_microsoft(packet))]
    placed = {region.name for region in regions}
    others = (Region(name) for name in _items(packet.value(_PEOPLE)) if isinstance(name, str))
    return regions + [region for region in _named(others) if region.name not in placed]


def _named(regions: Iterator[Region]) -> Iterator[Region]:
    return (one for one in regions if one.name and one.name.lower() not in _NOBODY)


def _of_mwg(packet: Packet) -> Iterator[Region]:
    regions = _fields(packet.value(_MWG))
    size = _numbers(*map(_fields(regions.get("AppliedToDimensions")).get, "wh"))
    for fields in map(_fields, _items(regions.get("RegionList"))):
        area, kind = _numbers(*map(_fields(fields.get("Area")).get, "xywh")), fields.get("Type", "Face")
        if kind in ("Face", "Pet"):  # the others are points of focus and bar codes
            box = area and _box(area[0] - area[2] / 2, area[1] - area[3] / 2, *area[2:])
            is_wide = size[0] > size[1] if size and size[0] != size[1] else None
            yield Region(_name(fields.get("Name")), box or None, kind == "Pet", is_wide)


def _of_microsoft(packet: Packet) -> Iterator[Region]:
    for fields in map(_fields, _items(_fields(packet.value(_MICROSOFT)).get("Regions"))):
        area = _numbers(*str(fields.get("Rectangle")).split(","))
        yield Region(_name(fields.get("PersonDisplayName")), _box(*area) if len(area) == 4 else None)


def _box(x: float, y: float, width: float, height: float) -> Corners | None:
    x1, y1, x2, y2 = (round(min(max(one, 0.0), 1.0), 4) for one in (x, y, x + width, y + height))
    return (x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None


def _name(value: Any) -> str:
    return " ".join(value.split())[:200] if isinstance(value, str) else ""


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _fields(value: Any) -> dict[str, Any]:
    """A structure's, by their names without the namespace."""
    return {one[0].rpartition("}")[2]: one[1] for one in _items(value) if isinstance(one, tuple)}


def _numbers(*texts: Any) -> list[float]:
    """None unless all are numbers."""
    with suppress(ValueError, TypeError):
        return list(map(float, texts))
    return []
