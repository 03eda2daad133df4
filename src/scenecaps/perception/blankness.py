"""Pictures that show nothing, in which every model would find something all the same."""

import numpy as np
from PIL import Image

# In levels of grey. A dim or foggy photo has several times as much of each.
MIN_CONTRAST, MIN_EDGE = 1.5, 4.0
BLUR = 0.2  # the sharpest edge of a blur is less than this share of its contrast
GRAIN = 4.0  # noise differs this much more between neighbours than between the parts of the picture


def shows_nothing(image: Image.Image) -> bool:
    """One colour, noise, or a blur without any edge."""
    fine, coarse = (
        np.asarray(image.resize((side, side), Image.Resampling.BOX), np.float32) for side in (256, 16)
    )
    contrast = coarse.std(axis=(0, 1)).max()
    steps = np.abs(np.concatenate([np.diff(fine, axis=0).ravel(), np.diff(fine, axis=1).ravel()]))
    edge, grain = np.partition(steps, -60)[-60], np.median(steps)
    is_noise = grain > GRAIN * contrast or (contrast < MIN_CONTRAST and edge < 10 * grain)
    return bool(is_noise or edge < max(MIN_EDGE, BLUR * contrast))
