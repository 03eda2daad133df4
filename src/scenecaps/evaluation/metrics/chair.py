"""CHAIR (Rohrbach and others, 2018): how often captions name objects that are not there."""

from collections.abc import Iterable

from scenecaps.language.finder import Nouns


def named_kinds(caption: str, nouns: Nouns) -> list[str]:
    """The kind of each object that the caption names, with repeats."""
    found = list(nouns.find(caption))
    has_toilet = any(noun.name == "toilet" for noun in found)
    return [noun.kind for noun in found if not (has_toilet and noun.name == "seat")]


def invented_kinds(
    caption: str, labels: Iterable[str], references: Iterable[str], nouns: Nouns
) -> tuple[list[str], int]:
    """The caption's false mentions, and the number of all its mentions.

    An object is there if the image has it as a label, or a reference names it.
    """
    true = set(map(nouns.kind_of, labels)).union(*(named_kinds(text, nouns) for text in references))
    named = named_kinds(caption, nouns)
    return [kind for kind in named if kind not in true], len(named)
