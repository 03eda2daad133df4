"""Drawn patterns without writing, in which a text reader is apt to find some."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

SIZE = (640, 480)
SHAPES = ("rings", "dots", "windows", "bars", "crosses", "zigzags")


def pattern(shape: str, step: int, row_gap: float = 1.0, size: tuple[int, int] = SIZE) -> Image.Image:
    """Rows that stand apart, with a `row_gap` above 1, look most like lines of text."""
    image = Image.new("RGB", size, (225, 220, 205))
    pen, ink, side, width = ImageDraw.Draw(image), (50, 45, 60), step * 0.75, max(step // 10, 1)
    for x, y in product(
        range(step, size[0] - step, step), range(step, size[1] - step, round(step * row_gap))
    ):
        right, bottom, middle, centre = x + side, y + side, x + side / 2, y + side / 2
        match shape:
            case "rings":
                pen.ellipse((x, y, right, y + step * 0.95), outline=ink, width=width)
            case "dots":
                pen.ellipse((x, y, right, bottom), ink)
            case "windows":
                pen.rectangle((x, y, right, bottom), outline=ink, width=width)
            case "bars":
                pen.line((middle, y, middle, bottom), ink, 2 * width)
            case "crosses":
                pen.line((x, centre, right, centre), ink, width)
                pen.line((middle, y, middle, bottom), ink, width)
            case "zigzags":
                pen.line((x, y, middle, bottom, x + step, y), ink, width)
    return image


def textures(seed: int) -> Iterator[tuple[str, Image.Image]]:
    random = np.random.default_rng(seed)
    for row_gap, shape in product((1.0, 1.8), SHAPES):
        step, angle = int(random.integers(16, 64)), random.uniform(-8, 8)
        turned = pattern(shape, step, row_gap).rotate(angle, Image.Resampling.BICUBIC, fillcolor="gray")
        yield f"{shape}, {step} pixels, rows {row_gap} apart", turned
    for grain in (1, 4, 16):
        noise = random.integers(0, 256, (SIZE[1] // grain, SIZE[0] // grain, 3), np.uint8)
        yield f"noise, {grain} pixels", Image.fromarray(noise).resize(SIZE)
