import io

import numpy as np
import pytest
from PIL import Image

from scenecaps import ScenecapsError
from scenecaps.example import EXAMPLE
from scenecaps.perception.photos import load_photo

CLEAN = Image.open(EXAMPLE).convert("RGB").resize((96, 64))
GREY = CLEAN.convert("L")


def saved(image, kind, **options):
    file = io.BytesIO()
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


@pytest.mark.parametrize(
    "content", [b"", b"<html>", EXAMPLE.read_bytes()[:9000], saved(CLEAN, "HEIF")[:-500]]
)
def test_a_damaged_photo_is_named(tmp_path, content):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(ScenecapsError, match=r"bad\.jpg: (damaged|cannot be decoded)"):
        load_photo(tmp_path / "bad.jpg")
