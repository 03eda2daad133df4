import io
import re
from pathlib import Path

import pytest
import raw_files
from PIL import Image

import scenecaps
from scenecaps import ScenecapsError
from scenecaps.photos.pixels import load_photo
from scenecaps.photos.suffixes import PHOTOS
from scenecaps.photos.walk import Found, Walk

H265 = b"\0\0\0\x14CISZ".ljust(400, b"\0")  # how Canon's preview starts in HDR mode
HALF = (raw_files.WIDTH // 2, raw_files.HEIGHT // 2)


def red_jpeg():
    file = io.BytesIO()
    Image.new("RGB", (300, 200), (254, 0, 0)).save(file, "JPEG")
    return file.getvalue()


@pytest.mark.parametrize("make", [raw_files.crw, raw_files.rwl, raw_files.cr3])
def test_a_makers_preview_is_read(make):
    photo = load_photo(make(red_jpeg()))
    assert (photo.size, photo.getpixel((9, 9))) == ((300, 200), (254, 0, 0))


@pytest.mark.parametrize("make", [raw_files.hasselblad, raw_files.iiq])
def test_a_file_without_a_preview_is_developed(make):
    photo = load_photo(make()).convert("L")
    assert photo.size == HALF and photo.getpixel((99, 9)) > 2 * photo.getpixel((99, 230))


def test_a_cr3_whose_preview_is_h265_is_developed():
    assert load_photo(raw_files.cr3(H265)).size == HALF


@pytest.mark.parametrize("content", [raw_files.cr3(H265), raw_files.iiq()], ids=["CR3", "IIQ"])
def test_a_raw_file_that_ends_early_is_called_one(content):
    with pytest.raises(ScenecapsError, match="a raw file that is damaged"):
        load_photo(content[:1000])


@pytest.mark.parametrize("suffix", ["CRW", "3FR", "IIQ", "RWL", "x3f", "mrw", "erf", "sr2", "dcr"])
def test_a_walk_finds_it_and_pairs_it_with_its_jpeg(tmp_path, suffix):
    alone, jpeg, raw = (str(tmp_path / name) for name in (f"a.{suffix}", "b.jpg", f"b.{suffix}"))
    for file in (alone, jpeg, raw):
        Path(file).touch()
    walk = Walk([str(tmp_path)], [], pytest.fail, may_be_empty=False)
    assert list(walk.photos.values()) == [Found(alone), Found(jpeg, (raw,))]


def test_the_page_offers_every_kind_that_a_browser_may_not_know():
    page = Path(scenecaps.__file__).with_name("web").joinpath("static/index.html").read_text(encoding="utf-8")
    offered = set(re.search('accept="(image/.*?)"', page)[1].split(","))
    assert PHOTOS - offered == {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".gif"}
