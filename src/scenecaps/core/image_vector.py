"""A record's `image_vector`: a direction, as signed bytes in base64."""

import base64

import numpy as np

CHANNELS = 768


def packed(vector: np.ndarray) -> str:
    levels = np.rint(127 * vector / np.abs(vector).max()).astype(np.int8)
    return base64.b64encode(levels.tobytes()).decode()


def unpacked(text: str | None) -> np.ndarray | None:
    """The bytes, [CHANNELS]. None if the text is no vector."""
    try:
        levels = np.frombuffer(base64.b64decode(text or ""), np.int8)
    except ValueError:
        return None
    return levels if len(levels) == CHANNELS and levels.any() else None


def direction(text: str | None) -> np.ndarray | None:
    """Of length 1."""
    levels = unpacked(text)
    return None if levels is None else (levels / np.linalg.norm(levels)).astype(np.float32)
