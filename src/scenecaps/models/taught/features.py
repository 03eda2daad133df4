"""What a taught word's classifier reads. None of it comes from a network that we train.

A change here needs a new VERSION, since users' folders hold weights for these very features.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from scenecaps.core import box_vectors, boxes
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities
from scenecaps.pretrained import hub
from scenecaps.pretrained.encoders import patch_shares
from scenecaps.pretrained.labels import LabelVectors
from scenecaps.pretrained.siglip import CHANNELS, pooler

VERSION: Literal[1] = 1
WHOLE = (0.0, 0.0, 1.0, 1.0)
LABEL, LOOK, GEOMETRY = 384, box_vectors.CHANNELS, 25
# A row holds two labels, the looks of the subject, the object and the box around both, and the geometry.
LOOKS = slice(2 * LABEL, 2 * LABEL + 3 * LOOK)
WIDTH = LOOKS.stop + GEOMETRY
BROADER_SHARE = 0.35
BOXES_AT_ONCE = 256


class End(NamedTuple):
    label: str = ""
    box: boxes.Corners | None = None  # as fractions of the photo


Ends = tuple[End, ...]
"""Two of a relation, one of an attribute or a name, and none of a word of the setting."""


class View(NamedTuple):
    """What there is to read. A word has a classifier for each, so that a lack never counts as evidence."""

    photo: bool
    boxes: bool

    def allows(self, other: "View") -> bool:
        return self.photo >= other.photo and self.boxes >= other.boxes


VIEWS = (View(True, True), View(True, False), View(False, True), View(False, False))  # the richest first


class Looks:
    """One photo's boxes as SigLIP sees them, each pooled once. The bank has `known` ones, and no grid."""

    def __init__(self, grid: np.ndarray | None, known: dict[boxes.Corners, np.ndarray] | None = None) -> None:
        self._grid, self._known = grid, known or {}

    def levels(self, corners: Sequence[boxes.Corners]) -> np.ndarray:
        """[boxes, LOOK] of signed bytes."""
        new = [box for box in dict.fromkeys(corners) if box not in self._known]
        for start in range(0, len(new), BOXES_AT_ONCE):
            assert self._grid is not None
            some = new[start : start + BOXES_AT_ONCE]
            shares = patch_shares(self._grid, np.array(some, np.float32))
            vectors = pooler()(self._grid.reshape(-1, CHANNELS), shares)
            self._known.update(zip(some, box_vectors.levels(vectors), strict=True))
        return np.array([self._known[box] for box in corners], np.int8).reshape(-1, LOOK)


def view_of(ends: Ends, looks: Looks | None) -> View:
    return View(looks is not None, all(end.box for end in ends))


def ends_of(graph: SceneGraph) -> dict[int, End]:
    """By id. A name is no label: Rex is a dog."""
    corners = [item.box for item in graph.objects if item.box]
    # Without the photo's size, the boxes' extent stands in for it.
    width, height = (math.ceil(max([1, *(box[side] for box in corners)])) for side in (2, 3))
    size, known = graph.size or (width, height), identities(graph)
    return {
        item.id: End(plain_label(known[item.id].label or ""), item.box and boxes.fractions(item.box, size))
        for item in graph.objects
    }


@lru_cache(maxsize=8192)
def kind_of(label: str) -> str:
    """Witnesses call one thing "person" and "man", or "dog" and "poodle". Its looks tell the rest."""
    return "person" if lexicon().is_person(label) else lexicon().category(label) or label


@cache
def _label_vectors() -> LabelVectors:
    return LabelVectors(hub.LABEL_ENCODER, [], np.zeros((0, LABEL), np.float32), BROADER_SHARE)


@lru_cache(maxsize=8192)
def label_vector(label: str) -> np.ndarray:
    return _label_vectors()[kind_of(label)] if label else _label_vectors().blank


def union(one: boxes.Corners, other: boxes.Corners) -> boxes.Corners:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])


def rows_of(examples: Iterable[tuple[Ends, Looks | None]], view: View) -> np.ndarray:
    """[examples, WIDTH]. Each must allow the view."""
    examples = list(examples)
    rows = np.zeros((len(examples), WIDTH), np.float32)
    wanted: dict[Looks, list[tuple[int, int, boxes.Corners]]] = {}
    for number, (ends, looks) in enumerate(examples):
        for place, end in enumerate(ends):
            rows[number, place * LABEL : (place + 1) * LABEL] = label_vector(end.label)
        if view.photo and looks:
            wanted.setdefault(looks, []).extend((number, *one) for one in _looked_at(ends, view).items())
        if view.boxes and ends:
            geometry = _geometry(*(end.box for end in ends if end.box))
            rows[number, LOOKS.stop : LOOKS.stop + len(geometry)] = geometry
    seen = np.zeros((len(examples), 3, LOOK), np.int8)
    for looks, some in wanted.items():
        numbers, places, corners = zip(*some, strict=True)
        seen[numbers, places] = looks.levels(corners)
    rows[:, LOOKS] = box_vectors.directions(seen).reshape(len(examples), 3 * LOOK)
    return rows


def _looked_at(ends: Ends, view: View) -> dict[int, boxes.Corners]:
    corners = [end.box for end in ends if end.box]
    if not view.boxes:  # a relation's subject still says who of several is meant
        return {0: ends[0].box or WHOLE, 2: WHOLE} if ends[1:] else {2: WHOLE}
    return dict(enumerate(corners)) | {2: union(*corners) if corners[1:] else WHOLE}


def _geometry(one: boxes.Corners, other: boxes.Corners | None = None) -> list[float]:
    """Each is within -1 and 1, so that one penalty suits them and the vectors."""
    (x, y, width, height), shape = _centred(one), _shape(one)
    if other is None:
        return shape
    other_x, other_y, other_width, other_height = _centred(other)
    across, down = (other_x - x) / (width + other_width) * 2, (other_y - y) / (height + other_height) * 2
    gap = boxes.gap(one, other) / math.sqrt(min(width * height, other_width * other_height))
    return [
        *shape,
        *_shape(other),
        *(math.exp(-gap / reach) for reach in (0.1, 0.5, 2)),
        boxes.iou(one, other),
        boxes.share_inside(one, other),
        boxes.share_inside(other, one),
        math.tanh(math.log(width * height / (other_width * other_height)) / 4),
        math.tanh(across) / 2,
        math.tanh(down),
        *(math.exp(-4 * (down - at) ** 2) / 2 for at in (-1.5, -1, -0.5, 0, 0.5, 1, 1.5)),
        *(math.exp(-4 * (abs(across) - at) ** 2) / 2 for at in (0, 0.5, 1)),
    ]


def _centred(box: boxes.Corners) -> tuple[float, float, float, float]:
    return (
        (box[0] + box[2]) / 2,
        (box[1] + box[3]) / 2,
        max(box[2] - box[0], 1e-3),
        max(box[3] - box[1], 1e-3),
    )


def _shape(box: boxes.Corners) -> list[float]:
    _, y, width, height = _centred(box)
    return [math.sqrt(width * height), math.tanh(math.log(width / height)) / 2, y - 0.5]
