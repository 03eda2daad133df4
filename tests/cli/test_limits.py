"""Large input works, and input past a limit is refused, in bounded memory."""

import json
import random
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from PIL import Image

from scenecaps.core.boxes import iou
from scenecaps.example import EXAMPLE

resource = pytest.importorskip("resource")


def capped(megabytes, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    command = [sys.executable, "-m", "scenecaps", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert "Traceback" not in ended.stderr
    return ended


def png_that_claims(width, height):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(1000))) + chunk(b"IEND")


def test_photos(run, describer):
    small = describer.describe(EXAMPLE)
    Path("photos").mkdir()
    large = Image.open(EXAMPLE).resize((8700, 5800), Image.Resampling.BILINEAR)
    exif = Image.Exif()
    exif[0x0112] = 6
    large.transpose(Image.Transpose.ROTATE_90).save("photos/a.jpg", exif=exif)
    large.save("photos/b.bmp")
    Image.new("L", (16384, 12288), "white").save("photos/c-phone.jpg")
    Path("photos/d.png").write_bytes(png_that_claims(20_000, 13_000))
    with Path("photos/e.jpg").open("wb") as sparse:
        sparse.truncate(1_000_000_001)
    ended = capped(2000, "describe", "photos", "--json")
    *turned_and_plain, phone, pixels, size = map(json.loads, ended.stdout.splitlines())
    for record in turned_and_plain:
        assert (record["image"]["width"], record["image"]["height"]) == (8700, 5800)
        cup, true = record["objects"][0], small.objects[0]
        assert cup["category"] == true.category
        assert iou([value * small.image.width / 8700 for value in cup["box"]], true.box) > 0.9
    assert phone["image"]["width"] == 16384
    assert "250 megapixels" in pixels["error"]
    assert "1,000 MB" in size["error"]


@pytest.mark.models
def test_graphs(run):
    rng = random.Random(0)

    def graph(count):
        corners = ((rng.uniform(0, 900), rng.uniform(0, 900)) for _ in range(count))
        labels = ["person", "chair", "cup"]
        objects = [{"label": rng.choice(labels), "box": [x, y, x + 99, y + 99]} for x, y in corners]
        return json.dumps({"image": {"width": 999, "height": 999}, "objects": objects, "caption": "Old."})

    Path("graphs.jsonl").write_text("\n".join(map(graph, (300, 501, 10_001))))
    ended = capped(2000, "relate", "graphs.jsonl", "--json")
    related = json.loads(ended.stdout)
    assert len(related["objects"]) == 300
    assert related["relations"]
    assert "line 2: the graph has 501 objects, and the limit is 500" in ended.stderr
    assert "line 3: it has 10,001 objects" in ended.stderr


@pytest.mark.parametrize("start", ['{"objects": ["a"]}\n', "", "["])
def test_a_huge_record_is_refused_unread(run, start):
    with Path("huge.json").open("w") as file:
        file.write(start + '{"objects": ["')
        file.writelines("a" * 10**6 for _ in range(300))
    ended = capped(400, "convert", "huge.json", "--out", "out.jsonl")
    assert ended.returncode == 1
    assert "huge.json" in ended.stderr
    assert "a record's limit is 16,000,000 characters" in ended.stderr
