import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from benchmarks.textures import pattern
from scenecaps.core import boxes
from scenecaps.core.errors import ModelError
from scenecaps.example import EXAMPLE
from scenecaps.perception.witnesses import reader as witness
from scenecaps.perception.witnesses.paragraphs import paragraphs
from scenecaps.perception.witnesses.reader import read_writing
from scenecaps.photos.pixels import load_photo
from scenecaps.pretrained import text_reader
from scenecaps.pretrained.text_reader import Line, Region, TextReader


@pytest.fixture(scope="module")
def reader():
    return TextReader(threads=1)


def picture(texts, size=(400, 300), letters=32):
    image = Image.new("RGB", size, "white")
    for place, text in texts.items():
        ImageDraw.Draw(image).text(place, text, "navy", font_size=letters)
    return image


def texts_in(reader, image):
    return [one.text for one in read_writing(reader, image, image.size)]


def corners(left, top, width, height):
    return np.array([(0, 0), (width, 0), (width, height), (0, height)]) + np.array([left, top])


class Page:
    """A reader that is sure of these texts, each at its place in a square of 10,000 pixels."""

    def __init__(self, places):
        self.lines_read = 0
        self.regions = [Region(corners(*place) / 10_000, 0.95) for place in places]
        self.texts = {id(region): text for region, text in zip(self.regions, places.values(), strict=True)}

    def find(self, image, pixels):
        return self.regions

    def read(self, image, region):
        self.lines_read += 1
        text = self.texts[id(region)]
        return Line(text, np.ones(len(text)), region)

    def entries(self):
        return [one.text for one in read_writing(self, Image.new("RGB", (99, 99)), (10_000, 10_000))]


def test_a_sign_is_one_entry_with_its_box_in_the_original(reader):
    image = picture({(30, 20): "Fresh bread\nsold here", (280, 230): "Exit 12"})
    sign, way_out = read_writing(reader, image, (4000, 3000))
    assert (sign.text, way_out.text) == ("Fresh bread sold here", "Exit 12")
    drawn = ImageDraw.Draw(image).textbbox((30, 20), "Fresh bread\nsold here", font_size=32)
    assert boxes.iou(sign.box, tuple(10 * one for one in drawn)) > 0.65
    assert 0.7 < sign.score < 1


@pytest.mark.parametrize("angle", [20, 90, 180, 270])
def test_turned_writing_keeps_its_order(reader, angle):
    image = picture({(60, 110): "Please keep\nthe gate shut"}, (300, 300))
    turned = image.rotate(angle, Image.Resampling.BICUBIC, fillcolor="white")
    assert texts_in(reader, turned) == ["Please keep the gate shut"]


def test_chinese_survives(reader):
    image = Image.new("RGB", (300, 200), "white")
    middle = [(85, 110, 85, 85, 135, 85, 135, 110, 85, 110), (110, 68, 110, 132)]
    mountain = [(155, 85, 155, 126, 205, 126, 205, 85), (180, 68, 180, 126)]
    for stroke in (*middle, *mountain):
        ImageDraw.Draw(image).line(stroke, "black", 6)
    assert texts_in(reader, image) == ["中山"]


@pytest.mark.parametrize("shape", ["rings", "crosses", "windows", "zigzags"])
def test_a_texture_has_no_writing(reader, shape):
    assert texts_in(reader, pattern(shape, 48, 1.8, (400, 240))) == []


@pytest.mark.parametrize("text", ["000000", "0O0o0", "田", "1l1I1", "十十十", "--", ""])
def test_one_shape_is_no_writing_however_sure(text):
    assert Page({(0, 0, 500, 100): text}).entries() == []


def test_one_character_counts_beside_other_writing():
    assert Page({(0, 0, 500, 100): "Platform", (550, 0, 80, 100): "9"}).entries() == ["Platform 9"]


def test_blurred_writing_scores_lower(reader):
    image = picture({(30, 100): "Harbour 4719"}, letters=24)
    sharp, blurred = (
        sum(one.score for one in read_writing(reader, one, image.size))
        for one in (image, image.filter(ImageFilter.GaussianBlur(3)))
    )
    assert blurred < sharp - 0.1


def test_a_photo_without_writing_is_not_decoded_again(reader):
    assert read_writing(reader, load_photo(EXAMPLE), (8000, 6000), pytest.fail) == []


@pytest.mark.parametrize("size", [(640, 480), (1, 1), (5000, 2)])
def test_a_blank_picture_is_not_decoded_again(reader, size):
    assert read_writing(reader, Image.new("RGB", size, "gray"), (8000, 6000), pytest.fail) == []


def test_small_print_is_read_in_the_larger_image(reader):
    lines = ["Invoice 20931 is due", "on the first of March", "at our office in Leeds"]
    page = picture({(40, 40): "\n".join(lines)}, (800, 600), letters=16)
    small = page.reduce(4).resize((400, 300))
    assert texts_in(reader, small) != [" ".join(lines)]
    assert [one.text for one in read_writing(reader, small, page.size, lambda _: page)] == [" ".join(lines)]


def test_a_screenshot_that_a_glance_misses_is_read(reader):
    lines = [f"The meeting moves to room {number} today" for number in range(10, 14)]
    screen = picture({(100, 100): "\n".join(lines)}, (800, 600), letters=16)
    small = screen.filter(ImageFilter.GaussianBlur(20)).reduce(2)
    assert not reader.find(small, witness.GLANCE_PIXELS)
    (entry,) = read_writing(reader, small, screen.size, lambda _: screen)
    assert entry.text == " ".join(lines)


def test_a_dense_page_keeps_its_heading_and_its_start():
    body = {(0, 100 * row, 2000, 80): f"line{row} " + "word " * 30 for row in range(80)}
    page = Page({**body, (0, 9000, 2000, 300): "The heading"})
    start, heading = page.entries()
    assert start.startswith("line0 word") and 1900 < len(start) <= 2000
    assert heading == "The heading"
    assert page.lines_read < 40


def test_scattered_labels_are_bounded():
    labels = {(900 * (one % 10), 900 * (one // 10), 200, 80): f"No {one}" for one in range(50)}
    assert Page(labels).entries() == [f"No {one}" for one in range(10, 10 + witness.MAX_ENTRIES)]


def test_columns_are_read_one_after_the_other():
    right, left = ([corners(x, y, 200, 20) for y in (25, 0)] for x in (260, 0))
    assert paragraphs([*right, *left]) == [[3, 2], [1, 0]]


def test_threads_share_one_reader_that_loads_each_network_once(monkeypatch):
    opened, open_session = [], text_reader.open_session

    def counted(file, **options):
        opened.append((file.name, options["threads"]))
        return open_session(file, **options)

    monkeypatch.setattr(text_reader, "open_session", counted)
    shared, words = TextReader(threads=1), ["Bakery", "Station", "Library"]
    assert not opened
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda word: texts_in(shared, picture({(50, 50): word})), words))
    assert found == [[word] for word in words]
    assert opened == [(text_reader.FINDER, 1), (text_reader.RECOGNIZER, 1)]


def test_a_missing_network_is_named(monkeypatch):
    monkeypatch.setattr(text_reader, "FINDER", "gone.onnx")
    with pytest.raises(ModelError, match=r"gone\.onnx"):
        texts_in(TextReader(), picture({}))


def test_it_imports_late_and_prints_nothing(tmp_path):
    picture({(50, 50): "Bakery"}).save(tmp_path / "sign.png")
    program = """
import os, sys
from PIL import Image
from scenecaps.perception.witnesses.reader import TextReader, read_writing
reader = TextReader(1)
assert not {"cv2", "onnx", "onnxruntime"} & set(sys.modules)
assert read_writing(reader, Image.open("sign.png"), (400, 300))
assert not {"rapidocr", "torch"} & set(sys.modules) and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
