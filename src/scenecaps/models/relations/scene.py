"""Photos' objects as arrays. Shapes: O objects, P pairs, L channels of a label and V of a visual feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.pretrained.encoders import pool_boxes
from scenecaps.pretrained.labels import LabelVectors

Array = TypeVar("Array")
NEIGHBOURS = 24  # so a graph of the paper's 25 objects keeps every pair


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


def near_pairs(graph: SceneGraph) -> np.ndarray:
    """Which pairs could be related, [O, O]: each object and its nearest few, both ways round.

    Among boxes that touch, one that shares more is nearer, so a table is near all that stands on it. An
    object without a box is near the first ones of the graph.
    """
    corners = np.array([item.box or (np.nan,) * 4 for item in graph.objects]).reshape(-1, 4)
    shared = np.minimum(corners[:, None, 2:], corners[:, 2:]) - np.maximum(
        corners[:, None, :2], corners[:, :2]
    )
    distance = np.nan_to_num(-shared.min(axis=2))  # the gap, or less than 0 by the depth of the overlap
    np.fill_diagonal(distance, np.inf)
    near = np.zeros(distance.shape, bool)
    np.put_along_axis(near, distance.argsort(axis=1, kind="stable")[:, :NEIGHBOURS], True, axis=1)
    np.fill_diagonal(near, False)
    return np.asarray(near | near.T)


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
    looks, unions = [], []
    for scene, ends in zip(scenes, pairs, strict=True):
        own = scene.fractions()
        around = np.concatenate([own[ends, :2].min(axis=1), own[ends, 2:].max(axis=1)], axis=1)
        corners = np.concatenate([own, around])
        if scene.grid is None or not visual_size:
            pooled = np.zeros((len(corners), visual_size or 0), np.float32)
        else:
            pooled = pool_boxes(scene.grid, corners)
        looks.append(pooled[: len(scene)])
        unions.append(pooled[len(scene) :])
    has_box = np.concatenate([scene.has_box for scene in scenes])
    return Batch(
        labels=np.concatenate([scene.label_vectors for scene in scenes]),
        looks=np.concatenate(looks),
        seen=has_box & np.repeat([scene.grid is not None for scene in scenes], counts),
        boxes=np.concatenate([scene.boxes for scene in scenes]),
        has_box=has_box,
        sizes=np.repeat([scene.size for scene in scenes], counts, axis=0),
        scene=np.arange(len(scenes), dtype=np.int64).repeat(counts),
        pairs=np.concatenate(
            [ends + first for ends, first in zip(pairs, counts.cumsum() - counts, strict=True)]
        ).astype(np.int64),
        unions=np.concatenate(unions),
    )
