"""A record's `box_vectors`: what each box of the photo looks like, as bytes in base64.

They go by their boxes, so they outlast any edit of the objects.
"""

import base64
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from scenecaps.core import boxes, image_vector
from scenecaps.core.arrays import unit
from scenecaps.core.graph import SceneGraph, SceneObject

AXES = Path(__file__).parents[1] / "weights" / "axes.safetensors"  # by recipes/box_axes.py
VERSION, CHANNELS = "1", 128  # stored vectors are of these very axes
SAME_BOX = 0.4
CONTEXT = 0.4  # the whole photo's share. More suits close-ups, and less suits busy scenes
_ROW = np.dtype([("box", "u1", 4), ("levels", "i1", CHANNELS)])


@cache
def _axes() -> dict[str, np.ndarray]:
    return {name: values.astype(np.float32) for name, values in load_file(AXES).items()}


def levels(vectors: np.ndarray) -> np.ndarray:
    """From SigLIP's unit vectors, [boxes, 768], to [boxes, CHANNELS] of signed bytes."""
    return _rounded(np.einsum("bc,ac->ba", vectors - _axes()["mean"], _axes()["axes"]))


def _rounded(vectors: np.ndarray) -> np.ndarray:
    return np.rint(127 * vectors / np.abs(vectors).max(axis=-1, keepdims=True)).astype(np.int8)


def packed(corners: Sequence[boxes.Corners], vectors: np.ndarray) -> str:
    """`corners` are fractions of the photo."""
    rows = np.zeros(len(corners), _ROW)
    rows["box"], rows["levels"] = np.rint(255 * np.array(corners)), levels(vectors)
    return f"{VERSION}:{base64.b64encode(rows.tobytes()).decode()}"


def levels_of(graph: SceneGraph, items: Sequence[SceneObject]) -> list[np.ndarray | None]:
    """Each object's vector, with some of the whole photo's. One whose box was not looked at has only that."""
    version, _, text = (graph.box_vectors or "").partition(":")
    rows, size = np.zeros(0, _ROW), graph.size
    with suppress(ValueError):
        rows = np.frombuffer(base64.b64decode(text), _ROW) if version == VERSION and size else rows
    corners = (rows["box"] / 255).tolist()

    @cache
    def whole() -> np.ndarray | None:
        direction = image_vector.direction(graph.image_vector)
        return None if direction is None else levels(direction[None])[0]

    def own(item: SceneObject) -> np.ndarray | None:
        box = boxes.fractions(item.box, size) if item.box and size else None
        fit, row = max(((boxes.iou(box, one), row) for row, one in enumerate(corners) if box), default=(0, 0))
        if fit < SAME_BOX or (around := whole()) is None:
            return whole()
        return _rounded(
            np.array([1 - CONTEXT, CONTEXT]) @ directions(np.stack([rows["levels"][row], around]))
        )

    return list(map(own, items))


def directions(rows: np.ndarray) -> np.ndarray:
    return unit(rows.astype(np.float32))
