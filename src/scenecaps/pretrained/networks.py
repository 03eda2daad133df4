"""The pretrained image networks as functions of pixels. Shapes: B photos of H x W pixels."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from scenecaps.pretrained import hub
from scenecaps.pretrained.devices import Device, is_cpu
from scenecaps.pretrained.sessions import EXACT, REDUCED_RANGE, filled_graph, open_session, safe_levels

# Raise it with any change to what an 8-bit graph computes, or training keeps the old one's results.
COMPILED_VERSION = 3
GRAPH_NAMES = {
    hub.DETECTOR: "detr.detector",
    hub.IMAGE_ENCODER: "siglip.image_tower",
    hub.VISUAL_ENCODER: "dinov2.encoder",
}
DETR_STRIDE, DETR_WIDTH = 32, 256
Network = Callable[[np.ndarray], Sequence[np.ndarray]]
"""From 8-bit pixels, [B, H, W, 3], to float32 outputs."""


def load_network(name: str, device: Device, *, rounded: bool, threads: int | None = None) -> Network:
    """One of GRAPH_NAMES."""
    if not is_cpu(device):
        from scenecaps.pretrained.in_torch import default_network

        return default_network(name, device, rounded=rounded)
    is_detector = name == hub.DETECTOR
    levels = EXACT if not rounded else safe_levels() if is_detector else REDUCED_RANGE
    session = open_session(filled_graph(name, GRAPH_NAMES[name], levels), threads=threads)

    def run(pixels: np.ndarray) -> list[np.ndarray]:
        more = (
            {"positions": _positions(*(-(-side // DETR_STRIDE) for side in pixels.shape[1:3]))}
            if is_detector
            else {}
        )
        outputs = [session({"pixels": photo[None], **more}) for photo in pixels]
        return list(map(np.concatenate, zip(*outputs, strict=True)))

    return run


@lru_cache(maxsize=16)
def _positions(rows: int, columns: int) -> np.ndarray:
    """DETR's sines and cosines of each cell's row and column, [1, rows * columns, DETR_WIDTH]."""
    rates = 10_000 ** -np.linspace(0, 1, DETR_WIDTH // 4, endpoint=False)
    angles = 2 * np.pi * (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    waves = angles[:, :, None] * rates
    return np.stack([np.sin(waves), np.cos(waves)], axis=3).reshape(1, -1, DETR_WIDTH).astype(np.float32)


def run_by_size(network: Network, photos: Sequence[Image.Image]) -> list[tuple[np.ndarray, ...]]:
    """Each photo's outputs. Photos of one size share a batch, since padding would change the result."""
    outputs: dict[int, tuple[np.ndarray, ...]] = {}
    for size in {photo.size for photo in photos}:
        places = [place for place, photo in enumerate(photos) if photo.size == size]
        pixels = np.stack([np.asarray(photos[place]) for place in places])
        outputs.update(zip(places, zip(*network(pixels), strict=True), strict=True))
    return [outputs[place] for place in range(len(photos))]
