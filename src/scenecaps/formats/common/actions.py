"""What the readers of human-object interactions share."""

from scenecaps.core.graph import INTERACTIONS, Relation, SceneGraph, SceneObject, Tag
from scenecaps.language.inflection import verb_of


def add_action(
    graph: SceneGraph, person: SceneObject, words: str, role: str | None, target: SceneObject | None
) -> None:
    """An edge to the target, or without one an attribute of the person."""
    if target:
        graph.relations.append(Relation(subject=person.id, predicate=words, object=target.id, role=role))
    else:
        person.attributes.append(Tag(label=verb_of(words), role=role))


def mark_unlabelled(graph: SceneGraph, labelled: set[int]) -> None:
    for item in graph.objects:
        if item.label == "person" and item.id not in labelled:
            item.unlabelled = [INTERACTIONS]
