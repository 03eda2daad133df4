"""A graph's words, as a photo manager files them."""

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon


def keywords(graph: SceneGraph) -> list[str]:
    words = (word for item in graph.objects for word in (item.label, _class_of(item.label)) if word)
    return list(dict.fromkeys([*words, *_boxless(graph)]))


def keyword_paths(graph: SceneGraph) -> list[tuple[str, ...]]:
    """Each label under its broader words: ("animal", "pet", "dog", "poodle")."""
    labels = dict.fromkeys([*(item.label for item in graph.objects if item.label), *_boxless(graph)])
    return [(*reversed(_broader(label)), label) for label in labels]


def _boxless(graph: SceneGraph) -> list[str]:
    return [tag.label for tag in (*graph.setting, graph.kind) if tag]


def _class_of(label: str | None) -> str | None:
    """From the label, since the record's `category` outlives an edit."""
    category = lexicon().category(label)
    return None if category == plain_label(label or "") else category


def _broader(label: str) -> list[str]:
    return [entry.word for entry in lexicon().lineage(label)][1:]
