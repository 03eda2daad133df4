"""Whether a picture looks turned, as a scan that lay upside down or on its side does."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from scenecaps.core.arrays import softmax
from scenecaps.edits.original import TURNED

FITTED = Path(__file__).with_name("turns.safetensors")  # by `python -m benchmarks.turned fit`
UPRIGHT = 0.3  # a picture with this chance of being upright gets no second look
MARGIN = 4.0  # in log odds over all four looks
REASONS = (None, f"{TURNED}on its side", f"{TURNED}upside down", f"{TURNED}on its side")  # by quarter turns


def quarter_turned(image: Image.Image, quarters: int) -> Image.Image:
    """Clockwise."""
    return image.rotate(-90 * quarters, expand=True)


def quarters_of(vector_after: Callable[[int], np.ndarray]) -> int:
    """How far the picture looks turned, or 0 if that is unsure.

    `vector_after(n)` gives SigLIP's vector of the picture after n more quarter turns. One look mistakes many
    an odd picture for a turned one, but such a picture looks no better any other way up.
    """
    first = _log_chances(vector_after(0))
    if first[0] >= np.log(UPRIGHT):
        return 0
    fits = first + sum(np.roll(_log_chances(vector_after(more)), -more) for more in (1, 2, 3))
    return int(fits.argmax()) if fits.max() - fits[0] > MARGIN else 0


def _log_chances(vector: np.ndarray) -> np.ndarray:
    fitted = _fitted()
    return np.log(softmax(vector @ fitted["weight"] + fitted["bias"]) + 1e-30)


@cache
def _fitted() -> dict[str, np.ndarray]:
    return load_file(FITTED)
