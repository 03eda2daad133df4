"""The colours of each patch. An image encoder keeps little of them, and "a red bus" needs them."""

import numpy as np
from PIL import Image

SUFFIX = "+colours"  # after a visual encoder's name, it adds these channels to that encoder's
HUES, GREYS = 12, 7
BINS = 4 * HUES + GREYS  # a hue is pale or vivid, and dark or light
SAMPLES = 6  # pixels along a patch's side
SCALE = 10.0  # brings the shares to the size of the encoder's features


def colour_grid(photo: Image.Image, rows: int, columns: int) -> np.ndarray:
    """The share of each patch that falls in each bin, scaled: [rows, columns, BINS]."""
    small = photo.resize((columns * SAMPLES, rows * SAMPLES), Image.Resampling.BOX).convert("HSV")
    hue, saturation, value = np.asarray(small, dtype=np.int64).transpose(2, 0, 1)
    sector = (hue * HUES + 128) // 256 % HUES  # red lies in the middle of the first
    tinted = 4 * sector + 2 * (saturation > 128) + (value > 140)
    bins = np.where((saturation < 45) | (value < 40), 4 * HUES + value * GREYS // 256, tinted)
    patches = np.arange(rows * columns).reshape(rows, columns).repeat(SAMPLES, 0).repeat(SAMPLES, 1)
    counts = np.bincount((patches * BINS + bins).ravel(), minlength=rows * columns * BINS)
    return counts.reshape(rows, columns, BINS).astype(np.float32) * (SCALE / SAMPLES**2)
