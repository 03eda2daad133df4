import io
import struct

import numpy as np
import pillow_heif
import pytest
import pyvips
from libraries import dng
from PIL import Image, ImageFile, PngImagePlugin

from scenecaps import ScenecapsError
from scenecaps.example import EXAMPLE
from scenecaps.photos.pixels import load_photo

CLEAN = Image.open(EXAMPLE).convert("RGB").resize((96, 64))
GREY = CLEAN.convert("L")


def saved(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":  # the decoder that scenecaps depends on cannot write
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def error_from(loaded, expected):
    assert (loaded.mode, loaded.size) == ("RGB", expected.size)
    return np.abs(np.asarray(loaded, float) - np.asarray(expected.convert("RGB"), float)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_a_format_is_told_by_its_content_whatever_the_name(tmp_path, kind):
    path = tmp_path / "-ü 写真 [1].JPG"
    path.write_bytes(saved(CLEAN, kind, **({} if kind == "TIFF" else {"quality": 95})))
    assert error_from(load_photo(path), CLEAN) < 5


@pytest.mark.parametrize(
    ("image", "kind", "expected"),
    [
        (GREY, "PNG", GREY),
        (GREY.convert("LA"), "PNG", GREY),
        (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "PNG", GREY),
        (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "TIFF", GREY),
        (Image.fromarray(np.asarray(GREY).astype(np.float32) / 255), "TIFF", GREY),
        (CLEAN.quantize(), "PNG", CLEAN.quantize()),
        (CLEAN.convert("RGBA"), "PNG", CLEAN),
        (Image.new("RGBA", (9, 9), (255, 0, 0, 0)), "PNG", Image.new("RGB", (9, 9), "white")),
        (CLEAN.convert("CMYK"), "TIFF", CLEAN),
    ],
)
def test_every_mode_gives_its_clean_copy(image, kind, expected):
    assert error_from(load_photo(saved(image, kind)), expected) == 0


def test_a_cmyk_jpeg_is_not_inverted():
    assert error_from(load_photo(saved(CLEAN.convert("CMYK"), "JPEG", quality=95)), CLEAN) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, Image.Transpose.FLIP_LEFT_RIGHT), (3, Image.Transpose.ROTATE_180), (6, Image.Transpose.ROTATE_90)],
)
def test_exif_rotation_is_undone(kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {} if kind == "TIFF" else {"quality": 95}
    assert (
        error_from(load_photo(saved(CLEAN.transpose(stored), kind, exif=exif.tobytes(), **options)), CLEAN)
        < 5
    )


@pytest.mark.parametrize("source", [CLEAN, np.asarray(CLEAN), np.asarray(CLEAN) / 255])
def test_images_and_arrays(source):
    assert error_from(load_photo(source), CLEAN) == 0


@pytest.mark.parametrize("content", [b"<html>", EXAMPLE.read_bytes()[:9000], saved(CLEAN, "HEIF")[:-500]])
def test_a_damaged_photo_is_named(tmp_path, content):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(ScenecapsError, match=r"bad\.jpg: (damaged|cannot be decoded)"):
        load_photo(tmp_path / "bad.jpg")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "an empty file"), (b"%PDF-1.7", "a PDF"), (b"\0\0\0 ftypisom", "a video")]
)
def test_another_kind_of_file_is_called_that(content, cause):
    with pytest.raises(ScenecapsError, match=f"{cause}, not a photo"):
        load_photo(content)


@pytest.mark.parametrize("entry", [(0x110, 3, 1, 7), (0x11A, 2, 3, 0x3237)], ids=["a number", "a text"])
def test_a_tag_of_the_wrong_type_does_not_stop_the_rotation(entry):
    entries = b"".join(struct.pack("<HHII", *one) for one in sorted([entry, (0x112, 3, 1, 6)]))
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + entries + bytes(4)
    stored = saved(CLEAN.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)
    assert error_from(load_photo(stored), CLEAN) < 5


@pytest.mark.parametrize(("kind", "options"), [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {})])
def test_a_file_may_lack_its_end_but_not_most_of_the_photo(kind, options):
    large, exif = Image.open(EXAMPLE).convert("RGB"), Image.Exif()
    exif[0x0112] = 6
    whole = saved(large.transpose(Image.Transpose.ROTATE_90), kind, quality=95, exif=exif, **options)
    for missing in (2, 20, 200):
        assert error_from(load_photo(whole[:-missing]), large) < 3
    with pytest.raises(ScenecapsError, match="much of the photo is missing"):
        load_photo(whole[: len(whole) // 8])
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


def test_a_png_with_a_long_history_and_a_plain_lower_half():
    notes, picture = PngImagePlugin.PngInfo(), CLEAN.crop((0, 0, 96, 160))
    notes.add_itxt("XML:com.adobe.xmp", "<rdf:li/>" * 300_000, zip=True)
    assert error_from(load_photo(saved(picture, "PNG", pnginfo=notes)), picture) == 0


@pytest.mark.parametrize("compression", ["none", "lzw", "deflate"])
def test_a_tiff_of_floats_with_highlights_past_white(compression):
    values = np.asarray(CLEAN, np.float32) / 255
    values[0, 0] = 4
    content = pyvips.Image.new_from_array(values, interpretation="scrgb").tiffsave_buffer(
        compression=compression
    )
    assert error_from(load_photo(content), CLEAN) < 0.1


# ITU-R BT.2408's table 1 has the signals of a grey card.
@pytest.mark.parametrize(("curve", "signal"), [(16, 0.38), (18, 0.38)], ids=["PQ", "HLG"])
def test_an_hdr_photo_is_shown_as_on_an_ordinary_screen(curve, signal):
    grey = Image.new("RGB", (64, 64), (round(255 * signal),) * 3)
    coding = {"color_primaries": 9, "transfer_characteristics": curve, "matrix_coefficients": 9}
    content = saved(grey, "HEIF", quality=-1, save_nclx_profile=True, full_range_flag=1, **coding)
    # The card has 26 of paper white's 203 cd/m², which is 100 in sRGB.
    assert np.asarray(load_photo(content)).mean() == pytest.approx(100, abs=3)


def test_the_odd_photos_look_like_their_clean_one(data_folder):
    clean = load_photo(data_folder / "odd_photos/clean.png")
    kinds = ("exif-*", "last-20-*", "long-edit-*", "float32*", "hdr-*", "rated-*")
    odd = [file for kind in kinds for file in (data_folder / "odd_photos").glob(kind)]
    assert len(odd) == 7 and max(error_from(load_photo(file), clean) for file in odd) < 4


@pytest.mark.parametrize("has_preview", [True, False])
def test_a_raw_file_gives_its_preview_upright_or_is_developed(has_preview):
    upright = CLEAN.resize((300, 200))
    preview = upright.transpose(Image.Transpose.ROTATE_90) if has_preview else None
    photo = load_photo(dng(preview, orientation=6))
    assert error_from(photo, upright) < 4 if has_preview else photo.size == (32, 48)
