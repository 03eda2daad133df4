"""Photos' objects as arrays. Shapes: O objects, P pairs, L channels of a label and V of a visual feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.pretrained.encoders import patch_shares
from scenecaps.pretrained.labels import LabelVectors
from scenecaps.pretrained.siglip import CHANNELS, pooler

MEETING = 0.04  # of the photo: the margin around the place where two boxes meet
Array = TypeVar("Array")


@dataclass(frozen=True)
class Scene:
    label_vectors: np.ndarray  # [O, L], zero for an object without a label
    boxes: np.ndarray  # [O, 4] in pixels, zero where has_box is false
    has_box: np.ndarray  # [O]
    size: np.ndarray  # [2]: width, height
    grid: np.ndarray | None  # [rows, columns, V], or None without a photo

    @classmethod
    def from_graph(cls, graph: SceneGraph, vectors: LabelVectors, grid: np.ndarray | None = None) -> "Scene":
        """A box counts only where the record gives the photo's size."""
        size = graph.size
        corners = [boxes.fractions(item.box, size) if item.box and size else None for item in graph.objects]
        scale = np.array(size or (1, 1), np.float32)
        return cls(
            label_vectors=np.stack(
                [vectors[plain_label(item.label)] if item.label else vectors.blank for item in graph.objects]
            ),
            boxes=np.array([box or (0.0,) * 4 for box in corners], np.float32) * np.tile(scale, 2),
            has_box=np.array([box is not None for box in corners]),
            size=scale,
            grid=grid,
        )

    def __len__(self) -> int:
        return len(self.boxes)

    def fractions(self) -> np.ndarray:
        return self.boxes / np.tile(self.size, 2)

    def all_pairs(self, *, overlapping: bool = False) -> np.ndarray:
        """Every ordered pair of two different objects, as positions, [P, 2]."""
        wanted = ~np.eye(len(self), dtype=bool)
        if overlapping:  # an object without a box may overlap any other
            starts_before_end = (self.boxes[:, None, :2] < self.boxes[None, :, 2:] + 1).all(axis=2)
            unknown = ~(self.has_box[:, None] & self.has_box)
            wanted &= (starts_before_end & starts_before_end.T) | unknown
        return np.argwhere(wanted)


class Batch(NamedTuple, Generic[Array]):
    """The objects and pairs of several scenes, end to end: what the networks read."""

    labels: Array  # [O, L]
    looks: Array  # [O, V]
    seen: Array  # [O]: has a box on a photo
    boxes: Array  # [O, 4]
    has_box: Array  # [O]
    sizes: Array  # [O, 2]
    scene: Array  # [O]: the number of each object's scene
    pairs: Array  # [P, 2]: positions among all the objects
    unions: Array  # [P, V]: the features under the box around both


def batch_of(
    scenes: Sequence[Scene], pairs: Sequence[np.ndarray], visual_size: int | None
) -> Batch[np.ndarray]:
    """`pairs` holds each scene's pairs of object positions."""
    counts = np.array([len(scene) for scene in scenes])
    looks, unions = _looks(scenes, pairs, visual_size or 0)
    has_box = np.concatenate([scene.has_box for scene in scenes])
    return Batch(
        labels=np.concatenate([scene.label_vectors for scene in scenes]),
        looks=looks,
        seen=has_box & np.repeat([scene.grid is not None for scene in scenes], counts),
        boxes=np.concatenate([scene.boxes for scene in scenes]),
        has_box=has_box,
        sizes=np.repeat([scene.size for scene in scenes], counts, axis=0),
        scene=np.arange(len(scenes), dtype=np.int64).repeat(counts),
        pairs=np.concatenate(
            [ends + first for ends, first in zip(pairs, counts.cumsum() - counts, strict=True)]
        ).astype(np.int64),
        unions=unions,
    )


def visual_size_of(grid: np.ndarray, *, text_aligned: bool) -> int:
    return grid.shape[2] * (1 + text_aligned)


def _looks(scenes: Sequence[Scene], pairs: Sequence[np.ndarray], size: int) -> tuple[np.ndarray, np.ndarray]:
    """[O, V] and [P, V]: the mean of the patches under each object's box, and under that around each pair.

    A V of twice the grid's channels starts with what SigLIP's own head makes of those boxes. A pair's mean is
    then of the place where its boxes meet, which tells a rider from someone who stands beside the horse.
    """
    looks, unions = (np.zeros((sum(map(len, some)), size), np.float32) for some in (scenes, pairs))
    first_object = first_pair = 0
    attended: list[tuple[np.ndarray, np.ndarray]] = []  # a part of the result, and its heads' patches
    for scene, ends in zip(scenes, pairs, strict=True):
        parts = looks[first_object:][: len(scene)], unions[first_pair:][: len(ends)]
        first_object, first_pair = first_object + len(scene), first_pair + len(ends)
        if scene.grid is None or not size:
            continue
        own, channels = scene.fractions(), scene.grid.shape[2]
        patches = scene.grid.reshape(-1, channels)
        around = np.concatenate([own[ends, :2].min(axis=1), own[ends, 2:].max(axis=1)], axis=1)
        for part, corners, meant in zip(parts, (own, around), (own, _meeting(own[ends])), strict=True):
            shares = patch_shares(scene.grid, corners)
            if size > channels:
                attended.append((part[:, :channels], pooler().attended(patches, shares)))
                shares = patch_shares(scene.grid, meant)
            part[:, -channels:] = shares @ patches
    if attended:  # all at once, since the head's weights are large
        vectors = CHANNELS**0.5 * pooler().projected(np.concatenate([one for _, one in attended], axis=1))
        for part, _ in attended:
            part[:], vectors = vectors[: len(part)], vectors[len(part) :]
    return looks, unions


def _meeting(ends: np.ndarray) -> np.ndarray:
    """From pairs of boxes, [P, 2, 4], to their overlap or else the gap between them, [P, 4]."""
    sides = np.sort([ends[:, :, :2].max(axis=1), ends[:, :, 2:].min(axis=1)], axis=0)
    return np.concatenate([sides[0] - MEETING, sides[1] + MEETING], axis=1).clip(0, 1)
