"""Making and reading small photo libraries."""

import io
import json
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from scenecaps.example import EXAMPLE

DESCRIBE = ("describe", "photos", "--out", "out.jsonl")


def add_photos(*names):
    """Each is the example, with bytes of its own after the picture."""
    for name in names:
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Path("photos", name).write_bytes(EXAMPLE.read_bytes() + name.encode(errors="replace"))


def picture(number):
    """Blocks of colour that are like no other number's."""
    blocks = np.random.default_rng(number).integers(0, 256, (8, 12, 3), np.uint8)
    return Image.fromarray(blocks).resize((600, 400), Image.Resampling.NEAREST)


def add_pictures(**numbers):
    Path("photos").mkdir(exist_ok=True)
    for name, number in numbers.items():
        picture(number).save(f"photos/{name}.jpg")


def retag(file, comment=b"five stars"):
    """New bytes and the same pixels, as a photo manager leaves."""
    data = Path(file).read_bytes()
    Path(file).write_bytes(data[:2] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment + data[2:])


def records_in(file="out.jsonl"):
    return [json.loads(line) for line in Path(file).read_text().split("\n") if line]


def paths_in(file="out.jsonl"):
    return [record["image"]["path"] for record in records_in(file)]


def edit_record(number, change, file="out.jsonl"):
    """As a person would in a text editor."""
    records = records_in(file)
    change(records[number])
    Path(file).write_text("".join(f"{json.dumps(record)}\n" for record in records))


def dng(preview, orientation=1):
    """A raw file of 96 x 64 grey cells, with this picture as its preview."""
    file = io.BytesIO()
    first = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Make"),
        (272, "s", 0, "Model"),
        (274, "H", 1, orientation),
    ]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file) as tiff:
        if preview:
            jpeg = io.BytesIO()
            preview.save(jpeg, "JPEG", quality=95, subsampling=0)
            layout = {
                "shape": (preview.height, preview.width, 3),
                "dtype": "u1",
                "rowsperstrip": preview.height,
            }
            coding = {"compression": "deflate", "photometric": "rgb"}  # tifffile has no JPEG encoder
            tiff.write(iter([jpeg.getvalue()]), **layout, **coding, subfiletype=1, subifds=1, extratags=first)
        cells = np.full((64, 96), 9000, np.uint16)
        tiff.write(cells, photometric="cfa", extratags=mosaic + first * (not preview))
    if preview:
        file.seek(0)
        tifffile.TiffFile(file).pages[0].tags["Compression"].overwrite(tifffile.COMPRESSION.JPEG)
    return file.getvalue()
