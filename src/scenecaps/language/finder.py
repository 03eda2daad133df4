"""Finding the words of a caption that name objects."""

import copy
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, Self

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import WORD, words_of
from scenecaps.language.lexicon import lexicon

_ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "animal")
# Pairs whose first word names nothing of its own. The pair means what its second word does.
_MODIFIED = (
    *(f"{age} {animal}" for age in ("baby", "adult") for animal in (*_ANIMALS, "cub")),
    *(f"passenger {vehicle}" for vehicle in ("jet", "train", "plane", "airplane", "bus")),
    *("train track", "ski slope", "ski pole", "ski lift", "computer monitor", "computer screen"),
)


class Noun(NamedTuple):
    """`text[start:end]` is a form of `name`, which is one of the names of `kind`."""

    start: int
    end: int
    name: str
    kind: str
    plural: bool


class Nouns:
    """Names of one or several words, each with its kind. The longest name at a place wins."""

    def __init__(self, kinds: dict[str, str]) -> None:
        self.kinds = kinds
        forms = {words: (name, kind) for name, kind in kinds.items() if (words := words_of(name))}
        self._forms = {
            (*words[:-1], form): (*meaning, True)
            for words, meaning in forms.items()
            for form in lexicon().plurals(words[-1])
        } | {words: (*meaning, False) for words, meaning in forms.items()}
        self._modified = {
            (first, form)
            for first, second in map(words_of, _MODIFIED)
            for form in (second, *lexicon().plurals(second))
            if (first, form) not in self._forms
        }
        self._longest = max(map(len, self._forms), default=1)

    def __or__(self, other: "Nouns") -> Self:
        """Both sets of names, in a fraction of the time that making them takes. The other's win."""
        both = copy.copy(self)
        both.kinds, both._forms = self.kinds | other.kinds, self._forms | other._forms
        both._modified, both._longest = self._modified & other._modified, max(self._longest, other._longest)
        return both

    @classmethod
    def from_lines(cls, lines: Iterable[str]) -> Self:
        """Each line has a kind and then its other names, with commas between them."""
        rows = [row for line in lines if (row := list(filter(None, map(plain_label, line.split(",")))))]
        return cls({name: row[0] for row in rows for name in row})

    def find(self, text: str) -> Iterator[Noun]:
        spans = list(WORD.finditer(text))
        words = tuple(span[0].lower() for span in spans)
        start = 0
        while start < len(words):
            ends = range(min(start + self._longest, len(words)), start, -1)
            end = next((end for end in ends if words[start:end] in self._forms), None)
            if end and words[start : start + 2] not in self._modified:
                yield Noun(spans[start].start(), spans[end - 1].end(), *self._forms[words[start:end]])
                start = end
            else:
                start += 1

    def head_of(self, phrase: str) -> Noun | None:
        """The name that ends a phrase of a text, such as "train" in "steam powered train"."""
        return next((noun for noun in self.find(phrase) if noun.end == len(phrase)), None)

    def kind_of(self, label: str) -> str | None:
        """The kind of a label's last name: "young woman" is a person."""
        return next((noun.kind for noun in reversed(list(self.find(label)))), None)


@cache
def coco_nouns() -> Nouns:
    """The names that CHAIR counts, each with its COCO class."""
    words = lexicon()
    return Nouns(
        {name: words.category(name) or name for one in words.flagged("counted") for name in one.names}
    )


@cache
def setting_nouns() -> Nouns:
    """The names of what the attribute model learns as the setting."""
    return Nouns({name: entry.word for entry in lexicon().flagged("setting") for name in entry.names})


@cache
def label_nouns() -> Nouns:
    """The names of the finer labels that the attribute model learns: "kid" is a "child"."""
    words = lexicon()
    entries = (*words.flagged("label"), *words.flagged("folded"))
    return Nouns({name: words.nearest(name, "label") or name for entry in entries for name in entry.names})
