"""Which true relations of one image a ranked prediction hits, by the standard evaluator's rule."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scenecaps.core.graph import SceneGraph, SceneObject
from scenecaps.evaluation.metrics.triplets import Triplet, word

CUTOFFS = (20, 50, 100)
MISSED = 2**31 - 1
"""The rank of a true relation that nothing hits. Ranks count from 0."""
IOU_THRESHOLD = 0.5
MATCHING_RULE = "equal labels, both boxes by IoU with +1 widths (ids without boxes), not one-to-one"
_NO_BOX = (math.nan,) * 4


class Truth:
    """An image's true relations, small enough to hold a whole benchmark while its predictions stream."""

    __slots__ = ("_corners", "_ids", "_labels", "_objects", "_predicates", "_subjects", "size")

    def __init__(self, graph: SceneGraph) -> None:
        positions = {item.id: position for position, item in enumerate(graph.objects)}
        self.size = graph.size
        self._ids = tuple(positions)
        self._labels = tuple(word(item.label) for item in graph.objects)
        self._corners = array("d", [value for item in graph.objects for value in item.box or _NO_BOX])
        self._subjects = array("i", [positions[edge.subject] for edge in graph.relations])
        self._objects = array("i", [positions[edge.object] for edge in graph.relations])
        self._predicates = tuple(word(edge.predicate) for edge in graph.relations)

    def __len__(self) -> int:
        return len(self._predicates)

    def triplets(self) -> list[Triplet]:
        rows = zip(self._subjects, self._predicates, self._objects, strict=True)
        return [(self._labels[start], predicate, self._labels[end]) for start, predicate, end in rows]

    def locates(self, row: int, subject: SceneObject, target: SceneObject, scale: Sequence[float]) -> bool:
        """Whether these predicted objects are where the row's subject and object are."""
        return self._is_at(self._subjects[row], subject, scale) and self._is_at(
            self._objects[row], target, scale
        )

    def _is_at(self, position: int, predicted: SceneObject, scale: Sequence[float]) -> bool:
        box = self._corners[4 * position : 4 * position + 4]
        if predicted.box is None or math.isnan(box[0]):
            return predicted.id == self._ids[position]
        scaled = [value * factor for value, factor in zip(predicted.box, scale, strict=True)]
        return inclusive_iou(box, scaled) >= IOU_THRESHOLD


@dataclass(frozen=True, slots=True)
class Hits:
    """For each true row, the rank of the first prediction that hits it."""

    constrained: list[int]
    unconstrained: list[int]
    has_second_predicate: bool = False
    # Further predicates took the places of pairs that the constrained ranking would have used.
    short_of_pairs: bool = False
    shown: int = 0  # distinct predicted triplets
    right: int = 0  # those of them that are the first to hit some row


def find_hits(
    truth: Truth, predicted: SceneGraph | None, *, overlap: bool = False, depth: int = max(CUTOFFS)
) -> Hits:
    """With `overlap`, predicted pairs whose boxes lie apart are dropped before ranks are counted.

    `depth` is the largest K that will be asked for.
    """
    constrained, unconstrained = [MISSED] * len(truth), [MISSED] * len(truth)
    if predicted is None:
        return Hits(constrained, unconstrained)
    rows = defaultdict(list)
    for row, triplet in enumerate(truth.triplets()):
        rows[triplet].append(row)
    objects = {item.id: item for item in predicted.objects}
    labels = {item.id: word(item.label) for item in predicted.objects}
    scale = scale_between(predicted.size, truth.size)
    # The standard evaluator ranks a table of pairs by predicates, where a repeat cannot take a second place.
    candidates = dict.fromkeys(
        (edge.subject, word(edge.predicate), edge.object)
        for edge in predicted.ranked_relations()
        if not (overlap and _lie_apart(objects[edge.subject], objects[edge.object]))
    )
    best_of_pair: dict[tuple[int, int], int] = {}
    for rank, (start, predicate, end) in enumerate(candidates):
        pair_rank = len(best_of_pair)
        is_best = best_of_pair.setdefault((start, end), rank) == rank
        for row in rows.get((labels[start], predicate, labels[end]), ()):
            if truth.locates(row, objects[start], objects[end], scale):
                unconstrained[row] = min(unconstrained[row], rank)
                if is_best:
                    constrained[row] = min(constrained[row], pair_rank)
    has_second = len(best_of_pair) < len(candidates)
    wanted_pairs = min(depth, len(objects) * (len(objects) - 1))
    is_short, right = has_second and len(best_of_pair) < wanted_pairs, len(set(unconstrained) - {MISSED})
    return Hits(constrained, unconstrained, has_second, is_short, len(candidates), right)


def scale_between(source: tuple[int, int] | None, target: tuple[int, int] | None) -> tuple[float, ...]:
    if source is None or target is None:
        return (1.0,) * 4
    return (target[0] / source[0], target[1] / source[1]) * 2


def _lie_apart(first: SceneObject, second: SceneObject) -> bool:
    return first.box is not None and second.box is not None and inclusive_iou(first.box, second.box) == 0


def inclusive_iou(first: Sequence[float], second: Sequence[float]) -> float:
    """Corners are inclusive pixels, as in the standard evaluator, so a width is x2 - x1 + 1."""
    width = min(first[2], second[2]) - max(first[0], second[0]) + 1
    height = min(first[3], second[3]) - max(first[1], second[1]) + 1
    shared = max(width, 0) * max(height, 0)
    return shared / (_area(first) + _area(second) - shared)


def _area(box: Sequence[float]) -> float:
    return (box[2] - box[0] + 1) * (box[3] - box[1] + 1)
