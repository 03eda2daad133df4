"""A graph's words, as a photo manager files them."""

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities
from scenecaps.language.word_classes import SOMEONE


def keywords(graph: SceneGraph) -> list[str]:
    words = (
        word for label, name in _kinds_and_names(graph) for word in (label, _class_of(label), name) if word
    )
    return list(dict.fromkeys([*words, *_boxless(graph)]))


def keyword_paths(graph: SceneGraph) -> list[tuple[str, ...]]:
    """Each label under its broader words, and each name under its label: ("animal", "pet", "dog", "Rex")."""
    paths: list[tuple[str, ...]] = []
    for label, name in (*_kinds_and_names(graph), *((label, None) for label in _boxless(graph))):
        path = (*reversed(_broader(label)), label) if label else ()
        paths += [path, (*path, name)] if name else [path]
    return list(dict.fromkeys(filter(None, paths)))


def _kinds_and_names(graph: SceneGraph) -> list[tuple[str | None, str | None]]:
    return [
        (None if name and label == SOMEONE else label, name) for label, name in identities(graph).values()
    ]


def _boxless(graph: SceneGraph) -> list[str]:
    return [tag.label for tag in (*graph.setting, graph.kind) if tag]


def _class_of(label: str | None) -> str | None:
    """From the label, since the record's `category` outlives an edit."""
    category = lexicon().category(label)
    return None if category == plain_label(label or "") else category


def _broader(label: str) -> list[str]:
    return [entry.word for entry in lexicon().lineage(label)][1:]
