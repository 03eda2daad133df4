"""Graphs in other words."""

from collections.abc import Collection

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon


def make_neutral(graph: SceneGraph) -> None:
    """Take the words for a person's gender and age out of the graph."""
    words = lexicon()
    for item in graph.objects:
        item.label = item.label and words.neutral(item.label)
        if words.is_person(item.label):
            item.attributes = [tag for tag in item.attributes if words.is_neutral(tag.label)]


def with_known_labels(graph: SceneGraph, known: Collection[str]) -> SceneGraph:
    """The graph with "person" for "child", where a model knows the class and not the label."""
    objects = [
        item.model_copy(update={"label": kind})
        if plain_label(item.label or "") not in known and (kind := lexicon().category(item.label)) in known
        else item
        for item in graph.objects
    ]
    return graph.model_copy(update={"objects": objects})
