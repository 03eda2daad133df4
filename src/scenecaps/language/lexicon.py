"""Every question about a word, answered from lexicon.tsv. docs/lexicon.md describes its columns.

A label is looked up whole: a "sea horse" is no horse.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import (
    indefinite_article,
    is_progressive,
    known_plural,
    known_singular,
    regular_plurals,
    words_of,
)

TABLE = Path(__file__).with_name("lexicon.tsv")
NOUN_KINDS = ("person", "animal", "thing", "place")
DROPPED = "-"  # the neutral form of a word that says only gender or age
_LISTS = ("broader", "synonyms", "said", "placed", "flags")


@dataclass(frozen=True)
class Entry:
    word: str
    kind: str
    broader: tuple[str, ...]
    synonyms: tuple[str, ...]
    plural: str
    neutral: str
    said: tuple[str, ...]
    placed: tuple[str, ...]
    opposite: str
    flags: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.word, *self.synonyms


class Lexicon:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        # "Orange" is a noun and a look, so each part of speech has its own names.
        self._names: dict[tuple[str, str], Entry] = {}
        for own_word in (False, True):
            for entry in self.entries:
                part = "noun" if entry.kind in NOUN_KINDS else entry.kind
                self._names |= {(part, name): entry for name in (entry.word,) * own_word or entry.synonyms}
        self._plurals = {
            form: entry
            for (part, name), entry in self._names.items()
            if part == "noun"
            for form in self.plurals(name)
        }
        self.noun = lru_cache(maxsize=1 << 14)(self._noun)

    def entry(self, part: str, words: str) -> Entry | None:
        """`part` is "noun", "look", "predicate", "preposition" or "function"."""
        return self._names.get((part, words))

    def has_flag(self, part: str, words: str, flag: str) -> bool:
        return bool((entry := self.entry(part, words)) and flag in entry.flags)

    def flagged(self, flag: str) -> list[Entry]:
        return [entry for entry in self.entries if flag in entry.flags]

    def _noun(self, label: str | None) -> Entry | None:
        """The entry of a label or its plural. Known looks may stand before it, as in "young woman"."""
        name = plain_label(label or "")
        first, _, rest = name.partition(" ")
        if entry := self.entry("noun", name) or self._plurals.get(name):
            return entry
        is_look = self.entry("look", first) and not self.has_flag("look", first, "material")
        return self.noun(rest) if is_look and rest else None

    def lineage(self, label: str | None) -> Iterator[Entry]:
        """A label's entry, and then its ever broader ones."""
        entry = self.noun(label)
        while entry:
            yield entry
            entry = self.entry("noun", entry.broader[0]) if entry.broader else None

    def broader(self, label: str) -> str | None:
        return next((entry.word for entry in list(self.lineage(label))[1:]), None)

    def root(self, label: str) -> str:
        """Its broadest word."""
        return [label, *(entry.word for entry in self.lineage(label))][-1]

    def are_akin(self, one: str, other: str) -> bool:
        """Whether one is the other, a kind of it, or of its class."""
        first, second = ({word, *(entry.word for entry in self.lineage(word))} for word in (one, other))
        return other in first or one in second or (self.category(one) or one) == self.category(other)

    def nearest(self, label: str | None, flag: str) -> str | None:
        """The label's own word, or else the narrowest broader one, that has this flag."""
        return next((entry.word for entry in self.lineage(label) if flag in entry.flags), None)

    def category(self, label: str | None) -> str | None:
        """The detector's class for it: "dog" for "poodle"."""
        return self.nearest(label, "class")

    def head(self, label: str) -> Entry | None:
        """The noun, or else that of its last word: a "hockey player" is a player."""
        return self.noun(label) or self.noun(plain_label(label).rpartition(" ")[2])

    def is_person(self, label: str | None) -> bool:
        return bool((entry := self.noun(label)) and entry.kind == "person")

    def synonyms(self, label: str) -> tuple[str, ...]:
        entry = self.noun(label)
        return tuple(name for name in entry.names if name != plain_label(label)) if entry else ()

    def usual(self, words: str) -> str:
        """The form of a predicate or look that graphs have, such as "next to" for "beside"."""
        entry = self.entry("predicate", words) or self.entry("look", words)
        return entry.word if entry else words

    def plural(self, label: str) -> str:
        """Such as "sea horses" or "slices of pizza". What is plural already stays."""
        if self.is_plural(label):
            return label
        before, head, after = _around_head(label)
        entry = self.entry("noun", head.lower())
        is_irregular = entry and entry.plural and entry.word == head.lower()
        if entry:
            return before + (entry.plural if is_irregular else regular_plurals(head)[0]) + after
        return before + (known_plural(head) or regular_plurals(head)[0]) + after

    def singular(self, label: str) -> str | None:
        """Of a plural that has one, such as "sea horses". "Jeans" has none."""
        before, head, after = _around_head(label)
        if not self.is_plural(label) or self.entry("noun", label) or self.has_flag("noun", head, "plural"):
            return None
        names = self._plurals[head].names if head in self._plurals else ()
        forms = (*names, known_singular(head), head.removesuffix("s"))
        return next((before + one + after for one in forms if one and self.plural(one) == head != one), None)

    def plurals(self, name: str) -> set[str]:
        """Every form that may be its plural. A wrong one does no harm, as no text has it."""
        before, head, after = _around_head(name)
        entry = self.entry("noun", head)
        forms = [*regular_plurals(head), *([entry.plural] if entry and entry.word == head else [])]
        return {before + form + after for form in forms if form} - {name}

    def is_plural(self, label: str) -> bool:
        head = _around_head(plain_label(label))[1]
        if entry := self.entry("noun", head):
            # A word's other names may differ from it in number, as "woods" does from "forest".
            if entry.word == head:
                return "plural" in entry.flags
        elif head in self._plurals:
            return True
        return head.endswith("s") and not head.endswith(("ss", "us", "is", "'s")) and len(head) > 2

    def is_mass(self, label: str) -> bool:
        """Whether it takes no "a", as "orange juice" and "rice"."""
        name = plain_label(label)
        head = name if self.entry("noun", name) else _around_head(name)[1]
        if entry := self.entry("noun", head):
            return entry.word == head and "mass" in entry.flags
        if self.has_flag("look", head, "colour"):
            return True
        return not self.noun(head) and (
            known_plural(head) == head or (is_progressive(head) and not known_plural(head))
        )

    def is_name(self, label: str) -> bool:
        """Such as "Rex": capitalised words that are no known noun. "Dog" and "TV" are no names."""
        words = label.replace("_", " ").split()
        is_titled = bool(words) and words[0][0].isupper() and words[-1][0].isupper() and not label.isupper()
        return is_titled and not self.noun(label)

    def article(self, label: str, before: str = "") -> str:
        """The indefinite one, or none. `before` holds the words that stand between it and the label."""
        if self.is_name(label) or self.is_plural(label) or self.is_mass(label):
            return ""
        entry = self.entry("noun", name := plain_label(label))
        if entry and "unique" in entry.flags and not before:
            return "the"
        return "" if name in ("someone", "somebody", "something") else indefinite_article(before or label)

    def neutral(self, label: str) -> str:
        """The label without a guess at a person's gender or age: "server" for "waitress"."""
        words = words_of(label)
        # Leaving "cleaning lady" as it is would break the promise, so here the last word counts too.
        entry = self.noun(label) or self.noun("".join(words[-1:]))
        if not entry or entry.kind != "person" or self.is_neutral(label):
            return label
        word = entry.neutral or entry.word
        return self.plural(word) if self.is_plural(label) else word

    def is_neutral(self, text: str) -> bool:
        words = words_of(text)
        entries = (self.entry(part, word) for word in words for part in ("look", "function"))
        return not any(entry and entry.neutral for entry in (*entries, *map(self.noun, words)))

    def is_sensitive(self, word: str) -> bool:
        """Whether no model may infer it from a photo, as a person's ethnicity, religion or health."""
        return any(
            entry and "sensitive" in entry.flags for entry in (self.entry("look", word), self.noun(word))
        )


def _around_head(label: str) -> tuple[str, str, str]:
    """The word that takes the plural, between what stands before and after it."""
    phrase, of, rest = label.partition(" of ")
    before, space, head = phrase.rpartition(" ")
    return before + space, head, of + rest


@cache
def lexicon() -> Lexicon:
    with TABLE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", restval=""))
    lists = ({name: tuple(filter(None, row[name].split(", "))) for name in _LISTS} for row in rows)
    return Lexicon(Entry(**row | listed) for row, listed in zip(rows, lists, strict=True))  # type: ignore[arg-type]
