"""A record's `image.sketch`: the picture in 16 x 16 greys, in which a turned or cropped copy is found."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from scenecaps.core.boxes import Corners

SIDE, COMPARED = 16, 8
WHOLE = (0.0, 0.0, 1.0, 1.0)
_SHARES = np.linspace(1, 0.5, 18)  # of the largest window that has the copy's shape
_STEP = 0.025
_CROP_COST = 0.005  # so that a window must fit better than the whole does


class Framing(NamedTuple):
    """A copy is `window` of the picture, then with x and y swapped, then flipped along some of them."""

    fit: float  # the correlation of the two sketches
    window: Corners = WHOLE
    swaps: bool = False
    flips: tuple[bool, bool] = (False, False)
    is_reversed: bool = False  # the first picture is the copy

    @classmethod
    def of_turn(cls, orientation: int) -> "Framing":
        """The copy is the whole picture, after what undoes this EXIF orientation."""
        return cls(1, WHOLE, orientation > 4, (orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)))

    def carried(self, box: Corners) -> Corners:
        """From fractions of the first picture to fractions of the second."""
        points, (start, end) = np.reshape(box, (2, 2)), np.reshape(self.window, (2, 2))
        order = slice(None, None, -1 if self.swaps else 1)
        if self.is_reversed:
            points = np.where(self.flips, 1 - points, points)[:, order] * (end - start) + start
        else:
            points = ((points - start) / (end - start))[:, order]
            points = np.where(self.flips, 1 - points, points)
        x1, y1, x2, y2 = np.sort(points.clip(0, 1), axis=0).ravel().tolist()
        return x1, y1, x2, y2


def sketch_of(image: Image.Image) -> str:
    return base64.b64encode(image.resize((SIDE, SIDE), Image.Resampling.BOX).convert("L").tobytes()).decode()


def best_framing(one: str, one_shape: float, other: str, other_shape: float) -> Framing | None:
    """A shape is a width over a height. None if either text is no sketch."""
    with suppress(ValueError):
        first, second = map(_unpacked, (one, other))
        if (fit := float((_cells(first, WHOLE) * _cells(second, WHOLE)).sum())) >= 1 - _CROP_COST:
            return Framing(fit)
        forward = max(_framings(first, one_shape, second, other_shape))
        backward = max(_framings(second, other_shape, first, one_shape))
        return forward if forward.fit >= backward.fit - _CROP_COST else backward._replace(is_reversed=True)
    return None


def _unpacked(text: str) -> Image.Image:
    return Image.frombytes("L", (SIDE, SIDE), base64.b64decode(text)).convert("F")


def _framings(picture: Image.Image, shape: float, copy: Image.Image, copy_shape: float) -> Iterator[Framing]:
    seen = _cells(copy, WHOLE)
    for swaps in (False, True):
        windows = list(_windows((1 / copy_shape if swaps else copy_shape) / shape))
        cells = np.stack([_cells(picture, window) for window in windows])  # [windows, y, x]
        costs = np.array([_CROP_COST * (window != WHOLE) for window in windows])
        for flips in product((False, True), repeat=2):
            unflipped = seen[:: -1 if flips[1] else 1, :: -1 if flips[0] else 1]
            fits = (cells * (unflipped.T if swaps else unflipped)).sum(axis=(1, 2)) - costs
            yield Framing(float(fits.max()), windows[fits.argmax()], swaps, (flips[0], flips[1]))


def _windows(shape: float) -> Iterator[Corners]:
    """`shape` is relative to the picture's."""
    yield WHOLE
    for share in _SHARES:
        width, height = share * min(shape, 1), share * min(1 / shape, 1)
        starts = (np.linspace(0, 1 - side, int((1 - side) / _STEP) + 1).tolist() for side in (width, height))
        if width * height >= 0.25:
            yield from ((x, y, min(x + width, 1.0), min(y + height, 1.0)) for x, y in product(*starts))


def _cells(picture: Image.Image, window: Corners) -> np.ndarray:
    """With a mean of 0 and a length of 1."""
    x1, y1, x2, y2 = (SIDE * side for side in window)
    cells = np.asarray(picture.resize((COMPARED, COMPARED), Image.Resampling.BILINEAR, (x1, y1, x2, y2)))
    cells = cells - cells.mean()
    return cells / max(float(np.linalg.norm(cells)), 1e-6)
