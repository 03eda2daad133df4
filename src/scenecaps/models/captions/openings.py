"""What a person put into a graph, and the opening words that bring it into a caption that left it out.

The network writes what is likely, and a correction is often unlikely.
"""

import re
from collections.abc import Iterator, Mapping

from scenecaps.core.graph import Caption, Relation, SceneGraph, SceneObject, plain_label
from scenecaps.language.actions import role_of
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.vocabulary import with_article

MAX_ATTRIBUTES = 2


def left_out(graph: SceneGraph, caption: Caption) -> Iterator[Relation | SceneObject]:
    """A person's relations, and then objects, that the caption does not state."""
    named, text = {mention.object for mention in caption.mentions}, _spaced(caption.text)
    for edge in filter(_is_typed, graph.relations):
        if _spaced(edge.predicate) not in text or not {edge.subject, edge.object} <= named:
            yield edge
    detected = any(item.score is not None for item in graph.objects)
    for item in graph.objects:
        unnamed = item.id not in named and _is_corrected(item, detected)
        if unnamed or any(_spaced(words) not in text for words in _typed_attributes(item)):
            yield item


def opening(graph: SceneGraph, part: Relation | SceneObject, stand_ins: Mapping[str, str]) -> list[str]:
    """Such as "a woman feeding a brown horse". An object brings its best relation along."""
    objects = {item.id: item for item in graph.objects}

    def phrase(item: SceneObject) -> str:
        labels = [*_typed_attributes(item), plain_label(item.label or "")]
        return with_article(" ".join(stand_ins.get(label, label) for label in labels))

    if isinstance(part, SceneObject):
        edge = next((one for one in graph.ranked_relations() if part.id in (one.subject, one.object)), None)
        if edge is None:
            return phrase(part).split()
        part = edge
    predicate = plain_label(part.predicate)
    first, second = phrase(objects[part.subject]), phrase(objects[part.object])
    if part.subject == part.object:
        second = "itself"
    elif first == second:
        second = re.sub("^an? ", "another ", second)
    return f"{first} {stand_ins.get(predicate, predicate)} {second}".split()


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def _typed_attributes(item: SceneObject) -> list[str]:
    return [plain_label(tag.label) for tag in item.attributes if tag.score is None][:MAX_ATTRIBUTES]


def _is_typed(edge: Relation) -> bool:
    """Whoever changes the verb in a record often leaves its score and role."""
    return edge.score is None or (edge.role is not None and role_of(edge.predicate) != edge.role)


def _is_corrected(item: SceneObject, among_detections: bool) -> bool:
    """A data set's boxes have no score either, and a caption need not name them all."""
    label, category = plain_label(item.label or ""), plain_label(item.category or item.label or "")
    if item.score is None:
        return among_detections or item.box is None or label != category
    return category not in (label, lexicon().category(label))
