"""Graphs in other words."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities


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


def with_names_apart(graph: SceneGraph) -> SceneGraph:
    """The graph with the label "dog" and the name "Rex", where "Rex" was typed over a dog's label."""
    known = identities(graph)
    objects = [
        item.model_copy(update=known[item.id]._asdict()) if all(known[item.id]) else item
        for item in graph.objects
    ]
    return graph.model_copy(update={"objects": objects})


@contextmanager
def labelled_by_kind(graphs: Iterable[SceneGraph]) -> Iterator[None]:
    """Meanwhile these very graphs have "dog" for the label "Rex", since no model knows a name."""
    named = [
        (item, item.label, kind)
        for graph in graphs
        for item, (kind, _) in zip(graph.objects, identities(graph).values(), strict=True)
        if kind and kind != item.label
    ]
    for item, _, kind in named:
        item.label = kind
    try:
        yield
    finally:
        for item, label, _ in named:
            item.label = label
