"""A query's words as a small graph: "red bus next to a car at night"."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import plain_label
from scenecaps.language.actions import VCOCO
from scenecaps.language.finder import Nouns, coco_nouns, setting_nouns
from scenecaps.language.inflection import progressive_forms, verb_of, words_of
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search.likeness import is_preposition

MAX_WORDS = 30
_OPENINGS = (("photo", "of"), ("photos", "of"), ("picture", "of"), ("pictures", "of"), ("group", "of"))
_VERBS = frozenset({*map(verb_of, VCOCO.values()), "wearing", "having", "using", "flying", "watching"})


@dataclass
class Thing:
    """An object or a word of the setting."""

    label: str
    attributes: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)


class Link(NamedTuple):
    subject: int  # a position among the things
    predicate: str
    object: int


class Query(NamedTuple):
    things: list[Thing]
    links: list[Link]


class Parser:
    def __init__(self, labels: Collection[str], attributes: Collection[str], verbs: Collection[str]) -> None:
        """The arguments are the words of the library, which may be any."""
        general = (entry.word for entry in lexicon().flagged("general"))
        names = (*coco_nouns().kinds, *setting_nouns().kinds, *general, *labels)
        self._nouns = Nouns({name: name for name in names})
        self._attributes = {*attributes, "orange"}
        self._verbs = _VERBS | set(map(verb_of, verbs))

    def parse(self, text: str) -> Query:
        words = [
            word for word in words_of(plain_label(text)) if not lexicon().has_flag("function", word, "filler")
        ]
        words = words[2:] if tuple(words[:2]) in _OPENINGS else words
        if not 0 < len(words) <= MAX_WORDS:
            raise ScenecapsError(f'a query has 1 to {MAX_WORDS} words, such as "person riding horse"')
        query, waiting = Query([], []), list[str]()
        for piece, is_noun in self._pieces(words):
            if is_noun:
                self._add(query, waiting, piece)
                waiting = []
            else:
                waiting.append(piece)
        if waiting and not query.things:  # "surfing", "red"
            query.things.append(Thing(""))
        if rest := [word for word in waiting if word != "and"]:
            query.things[-1].actions.append(" ".join(rest))
        return query

    def _add(self, query: Query, before: list[str], label: str) -> None:
        """The words before a noun are a predicate, then attributes."""
        end = max((place + 1 for place, word in enumerate(before) if self._joins(word)), default=0)
        predicate = " ".join(word for word in before[:end] if word != "and")
        thing, last = Thing(label, before[end:]), len(query.things) - 1
        if predicate and query.things:
            query.links.append(Link(last, predicate, last + 1))
        elif predicate and not is_preposition(verb_of(predicate)):
            if self._is_verb(predicate) and (" " in predicate or predicate not in self._attributes):
                query.things.append(Thing(""))  # "riding a horse"
                query.links.append(Link(0, predicate, 1))
            else:
                thing.actions.append(predicate)  # "smiling woman"
        query.things.append(thing)

    def _pieces(self, words: list[str]) -> Iterator[tuple[str, bool]]:
        """Names, and single other words, each with whether it is a noun."""
        text, pieces, start = " ".join(words), list[tuple[str, bool]](), 0
        for noun in self._nouns.find(text):
            pieces += [(word, False) for word in text[start : noun.start].split()]
            pieces.append((text[noun.start : noun.end], True))
            start = noun.end
        pieces += [(word, False) for word in text[start:].split()]
        for (piece, known), (following, before_noun) in zip(
            pieces, [*pieces[1:], ("and", False)], strict=True
        ):
            if known:
                yield piece, not (piece in self._attributes and before_noun)  # "orange cat"
            else:
                ends_phrase = not before_noun and self._joins(following)
                yield piece, ends_phrase and not self._joins(piece) and piece not in self._attributes

    def _joins(self, word: str) -> bool:
        return word == "and" or is_preposition(word) or self._is_verb(word)

    def _is_verb(self, words: str) -> bool:
        verb = verb_of(words)
        return verb.endswith("ing") or verb == "has" or not self._verbs.isdisjoint(progressive_forms(verb))
