"""A photo's own metadata, written and read back with ExifTool."""

import json
import os
import subprocess
from pathlib import Path

import pillow_heif
import pytest
from libraries import dng
from PIL import Image

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.xmp.embedded import for_sidecar
from scenecaps.photos import metadata
from scenecaps.photos.metadata import read_metadata


@pytest.fixture
def copied(program, tmp_path):
    """What a sidecar gets of a photo with these tags."""

    def copy(*options, name="a.jpg"):
        photo, picture = tmp_path / name, Image.new("RGB", (64, 48))
        if photo.suffix == ".dng":
            photo.write_bytes(dng(None))
        else:
            (pillow_heif.from_pillow(picture) if photo.suffix == ".heic" else picture).save(photo)
        if options:
            subprocess.run(
                [program("exiftool"), "-q", "-m", "-overwrite_original", *options, photo], check=True
            )
        packet = bytes(for_sidecar(read_metadata(photo)))
        (found,) = json.loads(
            subprocess.check_output(["exiftool", "-j", "-n", "-xmp:all", "-"], input=packet)
        )
        return {name: value for name, value in found.items() if name not in ("SourceFile", "XMPToolkit")}

    return copy


@pytest.mark.parametrize(
    "name",
    ["a.jpg", "a.png", "a.webp", "a.tif", "a.heic", "a.avif", "a.dng", "Köln.jpg", os.fsdecode(b"\xff.jpg")],
)
def test_every_kind_of_file_is_read(copied, name):
    found = copied("-XMP:Rating=4", "-EXIF:Artist=Léo", name=name)
    assert (found["Rating"], found["Creator"]) == (4, "Léo")
    assert not found.keys() & {"ImageWidth", "BitsPerSample", "Orientation"}


@pytest.mark.parametrize("name", ["a.jpg", "a.bmp", "a.gif", "a.heic"])
def test_a_photo_may_have_none(copied, name):
    assert copied(name=name) == {}


def test_exif_keeps_its_time_zone_and_place(copied):
    place = ["-GPSLatitude=48.5", "-GPSLatitudeRef=S", "-GPSLongitude=11.25", "-GPSLongitudeRef=W"]
    found = copied("-EXIF:DateTimeOriginal=2020:05:06 07:08:09", "-OffsetTimeOriginal=+02:00", *place)
    assert found["DateTimeOriginal"] == "2020:05:06 07:08:09+02:00"
    assert (found["GPSLatitude"], found["GPSLongitude"]) == (-48.5, -11.25)


@pytest.mark.parametrize("encoding", [[], ["-IPTC:CodedCharacterSet=UTF8"]])
def test_iptc_is_read_in_either_encoding(copied, encoding):
    date = ["-IPTC:DateCreated=2019:01:02", "-IPTC:TimeCreated=03:04:05+01:00"]
    found = copied("-IPTC:City=Köln", "-IPTC:CopyrightNotice=€5", *date, *encoding)
    assert found == {"City": "Köln", "Rights": "€5", "DateCreated": "2019:01:02 03:04:05+01:00"}


def test_xmp_outranks_the_others_and_all_give_keywords(copied):
    titles = ["-XMP:Title=New", "-IPTC:ObjectName=Old", "-XPTitle=Older", "-XPAuthor=Léo"]
    found = copied(*titles, "-XMP:Subject=a", "-IPTC:Keywords=b", "-XPKeywords=c; a")
    assert found == {"Title": "New", "Creator": "Léo", "Subject": ["a", "b", "c"]}


def test_the_orientation_is_copied_only_where_a_sidecar_would_hide_it(copied):
    assert copied("-XMP-tiff:Orientation#=6") == {"Orientation": 6}
    assert copied("-XMP-tiff:Orientation#=6", "-EXIF:Orientation#=1") == {}


@pytest.fixture
def exiv2(tmp_path, monkeypatch):
    """Puts a module with this source in the place of the bindings."""

    def replace(source):
        (tmp_path / "pyexiv2.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        metadata._stop()

    yield replace
    metadata._stop()


@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), 9)", "threading.Event().wait()"])
def test_a_crash_or_hang_names_the_photo_and_the_next_is_read(exiv2, tmp_path, monkeypatch, fault):
    Image.new("RGB", (8, 8)).save(photo := tmp_path / "a.jpg")
    exiv2(f"import os, threading; {fault}")
    with (
        monkeypatch.context() as patch,
        pytest.raises(ScenecapsError, match=r"a\.jpg: Exiv2 crashed or hung"),
    ):
        patch.setattr(metadata, "PATIENCE", 0.5 if "wait" in fault else metadata.PATIENCE)
        read_metadata(photo)
    Path(tmp_path, "pyexiv2.py").unlink()
    assert read_metadata(photo) is not None


def test_bindings_that_do_not_load_are_named_in_one_line(exiv2, tmp_path):
    exiv2("raise OSError('Library not loaded: libinih\\nReason: no such file')")
    with pytest.raises(ScenecapsError, match=r"^\S*a\.jpg: .*Exiv2.*libinih\); try `.*`$"):
        read_metadata(tmp_path / "a.jpg")
