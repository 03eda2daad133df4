"""JPEG XL, as libjxl's own encoder writes it."""

import subprocess

import numpy as np
import pytest
from PIL import Image

from scenecaps import ScenecapsError
from scenecaps.example import EXAMPLE
from scenecaps.photos import decoders
from scenecaps.photos.jpeg_xl import header_of
from scenecaps.photos.pixels import load_photo

CLEAN = Image.open(EXAMPLE).convert("RGB").resize((96, 64))


@pytest.fixture
def encoded(program, tmp_path):
    def encode(image, *options, name="a.png", **tags):
        if isinstance(image, np.ndarray):  # Pillow cannot write 16 bits in colour
            (tmp_path / name).write_bytes(b"P6\n%d %d\n65535\n" % image.shape[1::-1] + image.tobytes())
        else:
            image.save(tmp_path / name, **tags)
        command = [program("cjxl"), tmp_path / name, tmp_path / "a.jxl", "--effort=3", *options]
        subprocess.run(command, check=True, capture_output=True)
        return (tmp_path / "a.jxl").read_bytes()

    return encode


def error_from(loaded, expected):
    assert loaded.size == expected.size
    return np.abs(np.asarray(loaded, float) - np.asarray(expected.convert("RGB"), float)).mean()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA"])
@pytest.mark.parametrize("container", [0, 1])
def test_every_mode_gives_its_clean_copy(encoded, mode, container):
    image = CLEAN.convert(mode)
    assert error_from(load_photo(encoded(image, "--distance=0", f"--container={container}")), image) < 0.5


@pytest.mark.parametrize("distance", [0, 0.5])
def test_sixteen_bits_of_linear_light(encoded, distance):
    signal = np.asarray(CLEAN) / 255
    light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    options = (f"--distance={distance}", "-x", "color_space=RGB_D65_SRG_Rel_Lin")
    assert error_from(load_photo(encoded((65535 * light).astype(">u2"), *options, name="a.ppm")), CLEAN) < 4


# ITU-R BT.2408's grey card has the signal 0.38 on both curves, and is 100 in sRGB.
@pytest.mark.parametrize("curve", ["PeQ", "HLG"])
@pytest.mark.parametrize("distance", [0, 1])
def test_an_hdr_photo_is_shown_as_on_an_ordinary_screen(encoded, curve, distance):
    options = (f"--distance={distance}", "-x", f"color_space=RGB_D65_202_Rel_{curve}")
    content = encoded(np.full((64, 64, 3), 0.38 * 65535, ">u2"), *options, name="a.ppm")
    assert np.asarray(load_photo(content)).mean() == pytest.approx(100, abs=3)


@pytest.mark.parametrize("options", [(), ("--lossless_jpeg=0", "--distance=0")], ids=["packed", "pixels"])
def test_a_turned_jpeg_is_turned_once(encoded, options):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = CLEAN.transpose(Image.Transpose.ROTATE_90)
    content = encoded(stored, *options, name="a.jpg", exif=exif, quality=95)
    assert error_from(load_photo(content), CLEAN) < 5
    assert header_of(content) == (64, 96, 6)


@pytest.mark.parametrize("size", [(8, 8), (64, 48), (160, 90), (1, 1), (601, 3), (3, 9001)])
def test_the_size_is_read_from_the_header(encoded, size):
    assert header_of(encoded(Image.new("RGB", size), "--container=1")) == (*size, 1)


def test_too_many_pixels_are_refused(encoded, monkeypatch):
    monkeypatch.setattr(decoders, "MAX_PIXELS", 96 * 64 - 1)
    with pytest.raises(ScenecapsError, match="too large"):
        load_photo(encoded(CLEAN))


@pytest.mark.parametrize("length", [2, 12, 45, 300])
@pytest.mark.parametrize("container", [0, 1])
def test_a_file_that_ends_early_is_damaged(encoded, length, container):
    with pytest.raises(ScenecapsError, match="damaged"):
        load_photo(encoded(CLEAN, f"--container={container}")[:length])


@pytest.mark.parametrize("name", ["photo.jxl", "turned-in-sidecar.jpg"])
def test_the_odd_photos_look_like_their_clean_one(data_folder, name):
    folder = data_folder / "odd_photos"
    assert error_from(load_photo(folder / name), load_photo(folder / "clean.png")) < 5
