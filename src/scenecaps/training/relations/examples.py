"""One image as a relation model learns from it: its scene, and the true classes of its objects and pairs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import torch
from torch import Tensor

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, plain_label
from scenecaps.models.relations.scene import Scene
from scenecaps.pretrained.labels import LabelVectors
from scenecaps.training.data import Sample

NO_CLASS = -100
MATCH_IOU = 0.5
MAX_PAIRS_A_RELATION = 4  # in SGDet, where several detections may stand for one true object


@dataclass(frozen=True)
class Example:
    scene: Scene
    photo: Path | None
    related: dict[tuple[int, int], list[int]]  # the true capsules of each related pair of positions
    classes: Tensor  # [O]


def make_example(
    sample: Sample, vectors: LabelVectors, capsule_of: Mapping[str, int], class_of: Mapping[str, int]
) -> Example:
    truth = sample.graph
    objects, positions = _stand_ins(truth, sample.detections or [])
    related = defaultdict(list)
    for edge in truth.relations:
        capsule = capsule_of.get(plain_label(edge.predicate))
        if capsule and edge.subject != edge.object:
            pairs = (
                pair for pair in product(positions[edge.subject], positions[edge.object]) if len({*pair}) > 1
            )
            for pair in islice(pairs, MAX_PAIRS_A_RELATION):
                related[pair[0], pair[1]].append(capsule)
    classes = torch.full((len(objects),), NO_CLASS)
    for item in truth.objects:
        if item.label and item.box and not sample.is_staged:
            classes[positions[item.id]] = class_of.get(plain_label(item.label), NO_CLASS)
    scene = Scene.from_graph(truth.model_copy(update={"objects": objects}), vectors)
    return Example(scene, sample.photo, dict(related), classes)


def _stand_ins(
    truth: SceneGraph, detections: list[SceneObject]
) -> tuple[list[SceneObject], dict[int, list[int]]]:
    """The objects that the model sees, and the positions of those that stand for each true object's id.

    A true object that no detection matches stands for itself, so that its relations are still learned.
    """
    objects = list(detections)
    positions = {}
    for item in truth.objects:
        positions[item.id] = list(_matches(item, detections)) or [len(objects)]
        if positions[item.id] == [len(objects)]:
            objects.append(item)
    return objects, positions


def _matches(item: SceneObject, detections: list[SceneObject]) -> Iterator[int]:
    for position, found in enumerate(detections):
        same_label = plain_label(found.label or "") == plain_label(item.label or "")
        if same_label and found.box and item.box and boxes.iou(found.box, item.box) >= MATCH_IOU:
            yield position
