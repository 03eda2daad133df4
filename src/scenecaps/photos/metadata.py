"""A photo's own XMP, IPTC and EXIF, each as an XMP packet.

Exiv2 reads them in a second process, which runs this file. It is not safe in threads, and a damaged photo can
crash it.
"""

import atexit
import io
import json
import logging
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from scenecaps.core.errors import ScenecapsError, explain

logger = logging.getLogger(__name__)

PATIENCE = 60  # seconds for one photo
_NO_EXIV2 = "its metadata needs pyexiv2, which is not installed; Windows on Arm and macOS 13 on Arm have none"
_ONE_AT_A_TIME = threading.Lock()
_EMPTY = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/></x:xmpmeta>"""
# The other tags tell how the file stores its pixels.
_OF_THE_SHOT = re.compile(
    r"Exif\.(Image\.(ImageDescription|Make|Model|Software|DateTime|Artist|Copyright|Rating)$|GPSInfo\."
    r"|Photo\.(?!MakerNote|Pixel|Co(lor|mp)|CFA|.*Version|0x))"
)
_IPTC = "Iptc.Application2."
_WINDOWS = {"XPTitle": "ObjectName", "XPAuthor": "Byline", "XPKeywords": "Keywords"}  # and IPTC's names
_NO_COMMENT = re.compile(r"(charset=\w+)?\s*(binary comment)?")
_XMP_ORIENTATION = re.compile(r"""\stiff:Orientation=["']\d["']|<tiff:Orientation>[^<]*</tiff:Orientation>""")
_ZONES = {
    "Xmp.photoshop.DateCreated": "Exif.Photo.OffsetTimeOriginal",
    "Xmp.xmp.CreateDate": "Exif.Photo.OffsetTimeDigitized",
    "Xmp.xmp.ModifyDate": "Exif.Photo.OffsetTime",
}


class Metadata(NamedTuple):
    packets: list[bytes]  # of which the first outranks the later
    orientation: int = 1  # EXIF's
    damage: str | None = None


def metadata_of(photo: Path) -> Metadata:
    with _ONE_AT_A_TIME:
        answer = _ask(os.fspath(photo.absolute()))  # Exiv2 would take some relative paths for URLs
    if "error" in answer:
        raise ScenecapsError(f"{photo}: {answer['error']}")
    packets = [one.encode("latin-1") for one in answer.get("packets", ())]
    return Metadata(packets, answer.get("orientation", 1), answer.get("damage"))


def read_metadata(photo: Path) -> list[bytes] | None:
    """The packets. None, with a warning, if they are damaged."""
    packets, _, damage = metadata_of(photo)
    if damage is not None:
        logger.warning("%s: its own metadata cannot be read: %s", photo, damage)
    return packets if damage is None else None


def _ask(path: str) -> dict[str, Any]:
    if _reader().poll() is not None:
        _stop()
    reader = _reader()
    assert reader.stdin and reader.stdout
    timer, line = threading.Timer(PATIENCE, reader.kill), ""
    timer.start()
    try:
        with suppress(OSError):
            print(json.dumps(path), file=reader.stdin, flush=True)
            line = reader.stdout.readline()
    finally:
        timer.cancel()
        if not line.endswith("\n"):  # also after Ctrl-C, lest the next photo get this one's answer
            _stop()
    return json.loads(line) if line.endswith("\n") else {"error": "Exiv2 crashed or hung on its metadata"}


@cache
def _reader() -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        text=True,
    )


@atexit.register
def _stop() -> None:
    if _reader.cache_info().currsize:
        with suppress(OSError), _reader() as reader:
            reader.kill()
        _reader.cache_clear()


def _answer(path: str) -> dict[str, Any]:
    try:
        import pyexiv2
    except (ImportError, OSError) as error:
        if not find_spec("pyexiv2"):
            return {"error": _NO_EXIV2}
        cure = "brew install brotli gettext inih" if sys.platform == "darwin" else "pip install pyexiv2"
        return {"error": f"its metadata needs Exiv2, which does not load ({explain(error)}); try `{cure}`"}
    pyexiv2.set_log_level(4)  # or it prints warnings, and gives up at the first odd tag
    try:
        with Path(path).open("rb") as file:
            # On Windows, Exiv2 cannot open every name.
            image = pyexiv2.Image(path) if path.isascii() else pyexiv2.ImageData(file.read())
        with image:
            if (
                "/hei" not in image.get_mime_type()
                or image.read_raw_xmp("latin-1")
                or image.read_exif("latin-1")
            ):
                return _contents(image)
        with pyexiv2.ImageData(_repacked(path)) as image:
            return _contents(image)
    except (OSError, ImportError) as error:
        return {"error": explain(error)}
    except Exception as error:  # C++ may raise anything
        return {"damage": explain(error).removeprefix(f"{path}: ")}


def _repacked(heic: str) -> bytes:
    """Its metadata in a WebP file. Exiv2 finds none in some HEIC files that ExifTool has tagged."""
    import pillow_heif
    from PIL import Image

    info, file = pillow_heif.open_heif(heic).info, io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "WEBP", exif=info.get("exif") or b"", xmp=info.get("xmp") or b"")
    return file.getvalue()


def _contents(image: Any) -> dict[str, Any]:
    """Latin-1 carries any bytes."""
    own, exif, others = image.read_raw_xmp("latin-1"), {}, []
    with suppress(ValueError):  # a broken text of Windows's
        exif = image.read_exif("latin-1")
    if "Exif.Image.Orientation" in exif:
        # Programs read that from the photo in spite of a sidecar, and an outdated copy would turn it wrongly.
        own = _XMP_ORIENTATION.sub("", own)
    for convert, tags in ((_of_iptc, image.read_iptc("latin-1")), (_of_exif, exif), (_of_windows, exif)):
        with suppress(RuntimeError, ValueError):  # an odd tag of one kind must not hide the other kinds
            others.append(convert(tags))
    turn = str(exif.get("Exif.Image.Orientation"))
    return {"packets": [own, *others], "orientation": int(turn) if re.fullmatch("[1-8]", turn) else 1}


def _of_iptc(tags: dict[str, Any]) -> str:
    iptc = _decoded({tag: value for tag, value in tags.items() if re.match(rf"{_IPTC}(?!0x)", tag)})
    taken = "T".join(iptc[_IPTC + name] for name in ("DateCreated", "TimeCreated") if _IPTC + name in iptc)
    return _converted({}, iptc, {"Xmp.photoshop.DateCreated": taken} if f"{_IPTC}DateCreated" in iptc else {})


def _of_exif(tags: dict[str, Any]) -> str:
    import pyexiv2

    exif = _decoded({tag: value for tag, value in tags.items() if _OF_THE_SHOT.match(tag)})
    if _NO_COMMENT.fullmatch(str(exif.get("Exif.Photo.UserComment"))):
        del exif["Exif.Photo.UserComment"]
    found = pyexiv2.convert_exif_to_xmp(exif)
    # Exiv2 leaves out the time zones, and Immich would then take the photo to have none.
    more = {key: found[key] + exif.get(zone, "").strip(" :") for key, zone in _ZONES.items() if key in found}
    if taken := more.get("Xmp.photoshop.DateCreated"):
        more["Xmp.exif.DateTimeOriginal"] = taken
    if (description := exif.get("Exif.Image.ImageDescription")) is not None:
        more["Xmp.tiff.ImageDescription"] = {'lang="x-default"': description or " "}
    return _converted(exif, {}, more)


def _of_windows(exif: dict[str, Any]) -> str:
    texts = {name: str(exif.get(f"Exif.Image.{tag}", "")).strip("\0 ") for tag, name in _WINDOWS.items()}
    iptc = {name: [text] if name == "ObjectName" else text.split(";") for name, text in texts.items() if text}
    return _converted({}, {_IPTC + name: values for name, values in iptc.items()}, {})


def _converted(exif: dict[str, Any], iptc: dict[str, Any], xmp: dict[str, Any]) -> str:
    """Exiv2 converts EXIF and IPTC as it writes them to a sidecar, here one in memory."""
    import pyexiv2

    with pyexiv2.ImageData(_EMPTY) as sidecar:
        sidecar.modify_exif(exif)
        sidecar.modify_iptc(iptc | {"Iptc.Envelope.CharacterSet": "\x1b%G"})  # UTF-8
        sidecar.modify_xmp(xmp)
        return sidecar.read_raw_xmp("latin-1")


def _decoded(value: Any) -> Any:
    """IPTC and EXIF seldom name their encoding. The Metadata Working Group's rule is to try UTF-8 first."""
    if isinstance(value, dict):
        return {tag: _decoded(one) for tag, one in value.items()}
    if isinstance(value, list):
        return list(map(_decoded, value))
    data = value.encode("latin-1").partition(b"\0")[0].strip()
    try:
        return data.decode()
    except UnicodeError:
        return data.decode("cp1252", "replace")


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(_answer(json.loads(request))), flush=True)
