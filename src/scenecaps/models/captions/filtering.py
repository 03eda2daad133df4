"""Thinning a generator's graph before the captioner reads it (SG2Caps, section 4.2)."""

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, Tag, confidence, plain_label
from scenecaps.models.captions.settings import Assembly


def filtered(graph: SceneGraph, limits: Assembly) -> SceneGraph:
    """What has no score passes every threshold, since a person put it there."""
    asserted = {end for edge in graph.relations if edge.score is None for end in (edge.subject, edge.object)}
    kept: dict[int, SceneObject] = {}
    for item in sorted(graph.objects, key=confidence, reverse=True):
        doubtful = confidence(item) < limits.min_object_score or _is_suppressed(item, kept, limits)
        if item.label and (item.id in asserted or not doubtful):
            kept[item.id] = item.model_copy(update={"attributes": _attributes(item, limits)})
    relations = [
        edge
        for edge in graph.relations
        if edge.subject in kept
        and edge.object in kept
        and (
            limits.interactions
            if edge.source == "interaction"
            else limits.relations and confidence(edge) >= limits.min_relation_score
        )
    ]
    objects = [kept[item.id] for item in graph.objects if item.id in kept]
    return graph.model_copy(update={"objects": objects, "relations": relations})


def _is_suppressed(item: SceneObject, surer: dict[int, SceneObject], limits: Assembly) -> bool:
    if item.score is None or item.box is None or limits.nms_iou == 1:
        return False
    label = plain_label(item.label or "")
    return any(
        other.box
        and plain_label(other.label or "") == label
        and boxes.iou(item.box, other.box) > limits.nms_iou
        for other in surer.values()
    )


def _attributes(item: SceneObject, limits: Assembly) -> list[Tag]:
    """An action without an object belongs to the interaction graph."""
    guessed = [tag for tag in item.attributes if tag.score is not None and not tag.role]
    best = sorted(guessed, key=confidence, reverse=True)[: limits.max_attributes]
    return [
        *(tag for tag in item.attributes if tag.score is None or (tag.role and limits.interactions)),
        *(tag for tag in best if confidence(tag) >= limits.min_attribute_score),
    ]
