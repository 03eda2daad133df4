"""Visual features: one pass of a frozen vision Transformer a photo, pooled for any box."""

import math

import torch
from PIL import Image
from torch import Tensor

from scenecaps.perception import hub

PATCHES = 336  # 16 x 21 for a 3:4 photo


class VisualEncoder:
    def __init__(self, name: str, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        model, self._processor = hub.load_pretrained(name, "AutoModel", "AutoImageProcessor")
        self._model = model.to(device, dtype)
        self._device = device

    @torch.no_grad()
    def encode(self, photo: Image.Image) -> Tensor:
        """The grid of patch features, [rows, columns, channels], on the CPU."""
        aspect = min(max(photo.width / photo.height, 1 / 6), 6)
        rows, columns = round(math.sqrt(PATCHES / aspect)), round(math.sqrt(PATCHES * aspect))
        patch = self._model.config.patch_size
        resized = photo.resize((columns * patch, rows * patch), Image.Resampling.BICUBIC, reducing_gap=3)
        inputs = self._processor(images=resized, do_resize=False, do_center_crop=False, return_tensors="pt")
        pixels = inputs.pixel_values.to(self._device, self._model.dtype)
        tokens = self._model(pixel_values=pixels).last_hidden_state[0]  # [special + patches, channels]
        return tokens[-rows * columns :].unflatten(0, (rows, columns)).float().cpu()


def pool_boxes(grid: Tensor, boxes: Tensor) -> Tensor:
    """RoI pooling: the mean of the patches under each box, weighted by the area covered.

    Args:
        grid: [rows, columns, channels].
        boxes: [boxes, 4], corners as fractions of the photo.

    Returns:
        [boxes, channels].
    """
    down = _cell_weights(boxes[:, 1], boxes[:, 3], grid.shape[0])
    across = _cell_weights(boxes[:, 0], boxes[:, 2], grid.shape[1])
    return (down[:, :, None] * across[:, None, :]).flatten(1) @ grid.flatten(0, 1)


def _cell_weights(start: Tensor, end: Tensor, cells: int) -> Tensor:
    edges = torch.linspace(0, 1, cells + 1, device=start.device)
    # The margin gives a box without extent the cell that it lies in.
    covered = torch.minimum(end[:, None] + 1e-5, edges[1:]) - torch.maximum(start[:, None] - 1e-5, edges[:-1])
    covered = covered.clamp(min=0)  # [boxes, cells]
    return covered / covered.sum(dim=1, keepdim=True)
