"""Which words of a caption name which objects."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from scenecaps.core.graph import Mention, SceneGraph, confidence
from scenecaps.language.finder import Noun, Nouns, coco_nouns
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon

_MANY = {"of", "two", "three", "four", "some", "several", "many"}  # before "sheep"


def find_mentions(text: str, graph: SceneGraph, names: Mapping[int, Sequence[str]]) -> list[Mention]:
    """A plural names every object that fits it, and any other noun the likeliest one not yet named.

    Args:
        names: each object's label and the words that the captioner read for it, by id, most prominent first.
    """
    kinds = {number: {kind for name in own for kind in _kinds(name)} for number, own in names.items()}
    nouns = _nouns(frozenset().union(*kinds.values()).difference(coco_nouns().kinds))
    found = [
        (noun, fitting)
        for noun in nouns.find(text)
        if (fitting := [number for number in names if noun.kind in kinds[number]])
    ]
    # Own labels choose first: in "a man and a woman", "man" must not take the object labelled woman.
    found.sort(key=lambda pair: not any(pair[0].name in names[number] for number in pair[1]))
    mentions: list[Mention] = []
    for noun, fitting in found:
        others = {number for other, numbers in found if other != noun for number in numbers}
        named = {mention.object for mention in mentions}
        exact = [number for number in fitting if noun.name in names[number]]
        if not _is_plural(noun, text):
            ranks = {
                number: (number not in named, number in exact, _tie(graph, number, others & named or others))
                for number in fitting
            }
            fitting = [max(fitting, key=ranks.__getitem__)]
        elif noun.name != noun.kind:
            fitting = exact or fitting
        mentions += [Mention(start=noun.start, end=noun.end, object=number) for number in fitting]
    return sorted(mentions, key=lambda mention: mention.start)


def _kinds(name: str) -> set[str]:
    """A label, its last word and its COCO class all name it."""
    known = coco_nouns().kinds
    if name in known:
        return {known[name]}
    return {name, lexicon().category(name) or "".join(words_of(name)[-1:]) or name}


@lru_cache(maxsize=256)
def _nouns(extra: frozenset[str]) -> Nouns:
    return Nouns(coco_nouns().kinds | {name: name for name in sorted(extra)})


def _is_plural(noun: Noun, text: str) -> bool:
    before = words_of(text[: noun.start])[-1:]
    return noun.plural or (noun.name in ("sheep", "cattle") and not _MANY.isdisjoint(before))


def _tie(graph: SceneGraph, number: int, others: set[int]) -> float:
    """The best relation with something else that the caption names: the rider is who is on the horse."""
    return max(
        (
            confidence(edge)
            for edge in graph.relations
            if (edge.subject == number and edge.object in others)
            or (edge.object == number and edge.subject in others)
        ),
        default=0.0,
    )
