"""Other photos' objects, shipped as what a taught word is not. recipes/teaching_bank.py makes the file."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from scenecaps.core.boxes import Corners
from scenecaps.models.model_folder import SHIPPED
from scenecaps.models.taught.features import WHOLE, End, Looks, union

STORED = SHIPPED / "bank.safetensors"
STEPS = 255  # of a box's corners


class Photo(NamedTuple):
    ends: list[End]
    looks: Looks


class Bank(NamedTuple):
    ids: np.ndarray  # COCO's
    photos: list[Photo]


def looked_at(ends: Sequence[End]) -> list[Corners]:
    """Every box that a classifier may ask for, each once."""
    corners = [end.box for end in ends if end.box]
    return list(dict.fromkeys([WHOLE, *corners, *(union(*pair) for pair in combinations(corners, 2))]))


def as_stored(box: Corners) -> Corners:
    x1, y1, x2, y2 = (round(value * STEPS) / STEPS for value in box)
    return x1, y1, x2, y2


def write_bank(ids: Sequence[int], photos: Sequence[tuple[Sequence[End], np.ndarray]], path: Path) -> None:
    """Each photo comes with the levels of its `looked_at`."""
    ends = [end for some, _ in photos for end in some]
    labels = sorted({end.label for end in ends})
    tensors = {
        "ids": np.array(ids, np.int32),
        "counts": np.array([len(some) for some, _ in photos], np.uint8),
        "labels": np.array([labels.index(end.label) for end in ends], np.uint8),
        "boxes": np.rint(STEPS * np.array([end.box for end in ends])).astype(np.uint8),
        "levels": np.concatenate([levels for _, levels in photos]),
    }
    save_file(tensors, path, {"labels": "\n".join(labels)})


@cache
def shipped_bank() -> Bank:
    with safe_open(STORED, "np") as file:
        names = file.metadata()["labels"].split("\n")
        ids, counts, labels, corners, levels = map(
            file.get_tensor, ("ids", "counts", "labels", "boxes", "levels")
        )
    ends = (
        End(names[label], tuple(box)) for label, box in zip(labels, (corners / STEPS).tolist(), strict=True)
    )
    rows, photos = iter(levels), []
    for count in counts.tolist():
        own = [next(ends) for _ in range(count)]
        photos.append(Photo(own, Looks(None, {box: next(rows) for box in looked_at(own)})))
    return Bank(ids, photos)
