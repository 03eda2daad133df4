"""An image's true actions, said of the boxes that a detector found in it."""

from collections.abc import Sequence

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, confidence
from scenecaps.evaluation.metrics.matching import IOU_THRESHOLD
from scenecaps.language.lexicon import lexicon


def on_detections(truth: SceneGraph, detections: Sequence[SceneObject]) -> SceneGraph:
    """Only the surest box of a person acts, so that a model learns to pass over the repeated ones.

    Every box that fits an action's object is its object. An action whose object was missed is left out.
    """
    people = [item for item in truth.objects if item.box and lexicon().is_person(item.label)]
    objects: list[SceneObject] = []
    actors: dict[int, int] = {}  # by a true person's id
    for found in sorted(detections, key=confidence, reverse=True):
        objects.append(item := found.model_copy(update={"id": len(objects), "attributes": []}))
        nearest = max(people, key=lambda person: _overlap(person, item), default=None)
        if nearest and lexicon().is_person(item.label):
            item.unlabelled = nearest.unlabelled
            if _overlap(nearest, item) >= IOU_THRESHOLD and actors.setdefault(nearest.id, item.id) == item.id:
                item.attributes = list(nearest.attributes)
    true = {item.id: item for item in truth.objects}
    relations = [
        edge.model_copy(update={"subject": actors[edge.subject], "object": item.id})
        for edge in truth.relations
        for item in objects
        if actors.get(edge.subject, item.id) != item.id and _overlap(true[edge.object], item) >= IOU_THRESHOLD
    ]
    return SceneGraph(image=truth.image, objects=objects, relations=relations)


def _overlap(one: SceneObject, other: SceneObject) -> float:
    return boxes.iou(one.box, other.box) if one.box and other.box else 0.0
