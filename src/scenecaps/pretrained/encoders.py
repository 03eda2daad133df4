"""Visual features: one pass of a frozen vision Transformer a photo, pooled for any box."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from scenecaps.core.installed import require_torch
from scenecaps.pretrained import hub, siglip
from scenecaps.pretrained.devices import Device
from scenecaps.pretrained.networks import load_network, run_by_size

PATCHES = 336  # 16 x 21 for a 3:4 photo
_PATCHES = {hub.VISUAL_ENCODER: 14, hub.IMAGE_ENCODER: siglip.PATCH}  # their sides
Grids = Callable[[str], np.ndarray]
"""A photo's patch features, by the name of the visual encoder. A model asks only when it needs them."""


def grid_shape(photo: Image.Image, encoder: str) -> tuple[int, int]:
    """Rows and columns of patches."""
    if encoder == hub.IMAGE_ENCODER:  # it was trained on photos squeezed into a square
        return siglip.SIDE // siglip.PATCH, siglip.SIDE // siglip.PATCH
    aspect = min(max(photo.width / photo.height, 1 / 6), 6)
    return round(math.sqrt(PATCHES / aspect)), round(math.sqrt(PATCHES * aspect))


class VisualEncoder:
    def __init__(
        self, name: str, device: Device, *, rounded: bool = True, threads: int | None = None
    ) -> None:
        self._name = name
        if patch := _PATCHES.get(name):
            self._network, self._patch = load_network(name, device, rounded=rounded, threads=threads), patch
        else:
            require_torch(f"the visual encoder {name}")
            from scenecaps.pretrained.in_torch import any_encoder

            self._network, self._patch = any_encoder(name, device)

    def encode_all(self, photos: Sequence[Image.Image]) -> list[np.ndarray]:
        """Each photo's grid of patch features, [rows, columns, channels]."""
        shapes = [grid_shape(photo, self._name) for photo in photos]
        resized = [
            photo.resize(
                (columns * self._patch, rows * self._patch), Image.Resampling.BICUBIC, reducing_gap=3
            )
            for photo, (rows, columns) in zip(photos, shapes, strict=True)
        ]
        return [
            tokens[-rows * columns :].reshape(rows, columns, -1)  # the special tokens come first
            for (tokens,), (rows, columns) in zip(run_by_size(self._network, resized), shapes, strict=True)
        ]


def pool_boxes(grid: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """RoI pooling: the mean of the patches under each box, weighted by the area covered.

    Args:
        grid: [rows, columns, channels].
        boxes: [boxes, 4], corners as fractions of the photo.

    Returns:
        [boxes, channels].
    """
    return patch_shares(grid, boxes) @ grid.reshape(-1, grid.shape[2])


def patch_shares(grid: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """How each box's area is spread over the patches, [boxes, rows * columns]."""
    down = _cell_weights(boxes[:, 1], boxes[:, 3], grid.shape[0])
    across = _cell_weights(boxes[:, 0], boxes[:, 2], grid.shape[1])
    return (down[:, :, None] * across[:, None, :]).reshape(-1, grid.shape[0] * grid.shape[1])


def _cell_weights(start: np.ndarray, end: np.ndarray, cells: int) -> np.ndarray:
    edges = np.linspace(0, 1, cells + 1, dtype=np.float32)
    # The margin gives a box without extent the cell that it lies in.
    covered = np.minimum(end[:, None] + 1e-5, edges[1:]) - np.maximum(start[:, None] - 1e-5, edges[:-1])
    covered = covered.clip(min=0)  # [boxes, cells]
    return (covered / covered.sum(axis=1, keepdims=True)).astype(np.float32)
