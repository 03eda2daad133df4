"""Visual features: one pass of a frozen vision Transformer a photo, pooled for any box."""

import math
from collections.abc import Callable, Sequence

import torch
from PIL import Image
from torch import Tensor

from scenecaps.perception import hub, siglip
from scenecaps.perception.networks import Network, load_network, run_by_size

PATCHES = 336  # 16 x 21 for a 3:4 photo
DINO_PATCH = 14
Grids = Callable[[str], Tensor]
"""A photo's patch features, by the name of the visual encoder. A model asks only when it needs them."""


def grid_shape(photo: Image.Image, encoder: str) -> tuple[int, int]:
    """Rows and columns of patches."""
    if encoder == hub.IMAGE_ENCODER:  # it was trained on photos squeezed into a square
        return siglip.SIDE // siglip.PATCH, siglip.SIDE // siglip.PATCH
    aspect = min(max(photo.width / photo.height, 1 / 6), 6)
    return round(math.sqrt(PATCHES / aspect)), round(math.sqrt(PATCHES * aspect))


class VisualEncoder:
    def __init__(self, name: str, device: torch.device, *, rounded: bool = True) -> None:
        self._name = name
        if name == hub.VISUAL_ENCODER:
            self._network, self._patch = load_network(name, device, rounded=rounded), DINO_PATCH
        elif name == hub.IMAGE_ENCODER:
            self._network, self._patch = load_network(name, device, rounded=rounded), siglip.PATCH
        else:
            self._network, self._patch = _any_transformer(name, device)

    def encode_all(self, photos: Sequence[Image.Image]) -> list[Tensor]:
        """Each photo's grid of patch features, [rows, columns, channels], on the CPU."""
        shapes = [grid_shape(photo, self._name) for photo in photos]
        resized = [
            photo.resize(
                (columns * self._patch, rows * self._patch), Image.Resampling.BICUBIC, reducing_gap=3
            )
            for photo, (rows, columns) in zip(photos, shapes, strict=True)
        ]
        return [
            tokens[-rows * columns :].unflatten(0, (rows, columns))  # the special tokens come first
            for (tokens,), (rows, columns) in zip(run_by_size(self._network, resized), shapes, strict=True)
        ]


def _any_transformer(name: str, device: torch.device) -> tuple[Network, int]:
    """The network and the side of its patches."""
    model, processor = hub.load_pretrained(name, "AutoModel", "AutoImageProcessor")
    model.to(device)

    @torch.no_grad()
    def run(pixels: Tensor) -> list[Tensor]:
        inputs = processor(
            images=list(pixels.numpy()), do_resize=False, do_center_crop=False, return_tensors="pt"
        )
        return [model(pixel_values=inputs.pixel_values.to(device)).last_hidden_state.cpu()]

    return run, model.config.patch_size


def pool_boxes(grid: Tensor, boxes: Tensor) -> Tensor:
    """RoI pooling: the mean of the patches under each box, weighted by the area covered.

    Args:
        grid: [rows, columns, channels].
        boxes: [boxes, 4], corners as fractions of the photo.

    Returns:
        [boxes, channels].
    """
    return patch_shares(grid, boxes) @ grid.flatten(0, 1)


def patch_shares(grid: Tensor, boxes: Tensor) -> Tensor:
    """How each box's area is spread over the patches, [boxes, rows * columns]."""
    down = _cell_weights(boxes[:, 1], boxes[:, 3], grid.shape[0])
    across = _cell_weights(boxes[:, 0], boxes[:, 2], grid.shape[1])
    return (down[:, :, None] * across[:, None, :]).flatten(1)


def _cell_weights(start: Tensor, end: Tensor, cells: int) -> Tensor:
    edges = torch.linspace(0, 1, cells + 1, device=start.device)
    # The margin gives a box without extent the cell that it lies in.
    covered = torch.minimum(end[:, None] + 1e-5, edges[1:]) - torch.maximum(start[:, None] - 1e-5, edges[:-1])
    covered = covered.clamp(min=0)  # [boxes, cells]
    return covered / covered.sum(dim=1, keepdim=True)
