"""What an object is, and what it is called."""

from typing import NamedTuple

from scenecaps.core.graph import SceneGraph, SceneObject, plain_label
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon


class Identity(NamedTuple):
    label: str | None  # "dog". None if only its name is known
    name: str | None  # "Rex"


def identities(graph: SceneGraph) -> dict[int, Identity]:
    """By id. A label typed with a capital over a person or an animal is a name, whatever the word."""
    labels = [item.label for item in graph.objects if item.label]
    is_mixed = any(label[0].islower() for label in labels)
    actors = {
        edge.subject
        for edge in graph.relations
        if not lexicon().entry("preposition", verb_of(edge.predicate))
    }
    return {
        item.id: _identity(item, is_deliberate=is_mixed, acts=item.id in actors) for item in graph.objects
    }


def _identity(item: SceneObject, *, is_deliberate: bool, acts: bool) -> Identity:
    label, words = " ".join((item.label or "").replace("_", " ").split()), lexicon()
    if item.name or not label:
        return Identity(item.label, item.name)
    entry, kind = words.noun(label), words.noun(item.category)
    is_titled = label[0].isupper() and not label.split()[-1].islower()
    if not is_titled or "'s " in label.replace("\u2019", "'"):
        return Identity(item.label, None)
    is_class = entry and ("class" in entry.flags or "label" in entry.flags)
    if kind and kind.kind in ("person", "animal"):
        is_own_kind = is_class and words.category(label) == words.category(item.category)
        is_name = not is_own_kind and plain_label(label) != plain_label(item.category or "")
        return Identity(item.category, label) if is_name else Identity(item.label, None)
    if item.category or is_class or label.isupper() or (words.is_plural(label) and entry):
        return Identity(item.label, None)
    # A typed graph has no categories, so the capital must stand out, or a flower must be reading.
    is_landmark = " " in label and not acts and bool(words.noun(label.split()[-1]))
    is_name = not is_landmark and (
        not entry or (is_deliberate and entry.kind != "place") or (acts and entry.kind == "thing")
    )
    return Identity(None, label) if is_name else Identity(item.label, None)
