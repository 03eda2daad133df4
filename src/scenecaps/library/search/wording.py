"""Where a query's own words stand in the records' texts. The arrays are [slots]."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from scenecaps.language.inflection import progressive_forms
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search import likeness
from scenecaps.library.search.index import Index
from scenecaps.library.search.query import Thing
from scenecaps.library.search.terms import PROPER, VERB, all_names, is_empty_word, is_known, word_key
from scenecaps.library.search.texts import ALL, EDGE, OWNERS, any_of, token_of

# What a word is worth in each column. "Dog" on a sign, or in "dog bed", is less than a dog.
WORTH = {"names": 0.9, "place": 0.9, "own": 0.9, "writing": 0.5, "graph": 0.3, "caption": 0.3, "path": 0.25}
GROUNDS = {"own": "tags", "names": "tags", "writing": "graph"} | {
    one: one for one in ("graph", "caption", "place", "path")
}


class Wording:
    def __init__(self, index: Index, *, is_unwanted: bool) -> None:
        """Only the owner's words leave a photo out, and a folder called "Phone" holds no phones."""
        self._index, self._is_unwanted = index, is_unwanted

    def _columns(self, words: str, among: Sequence[str]) -> list[str]:
        if not self._is_unwanted:
            return list(among)
        return [one for one in among if one in OWNERS and (one != "path" or not is_known(words))]

    def anywhere(self, words: str, among: Sequence[str] = ALL) -> np.ndarray:
        columns = self._columns(words, among)
        return self._index.having(any_of(columns or ["path"], _forms(words) if columns else []))

    def by_column(self, words: str) -> dict[str, np.ndarray]:
        """Where the words mean what they say: no "dog" is in "hot dog". The owner's may stand apart."""
        found, others = {}, _false_friends(words)
        for column in self._columns(words, ALL):
            match = any_of([column], _forms(words))
            found[column] = self._index.having(
                f"({match}) NOT ({any_of([column], others)})" if others else match
            )
        each = [self.anywhere(word, OWNERS) for word in words.split() if not is_empty_word(word)]
        if each[1:] and "own" in found:
            is_elsewhere = np.any([found[one] for one in OWNERS if one in found], axis=0)
            found["own"] = found["own"] | (np.all(each, axis=0) & ~is_elsewhere)
        return found

    def said(self, thing: Thing) -> np.ndarray:
        """Whether a sentence of the owner's names it, or a kind of it, and has the words for its looks."""
        looks = [[word_key(word)] for words in (*thing.attributes, *thing.actions) for word in words.split()]
        return self._index.having(_each_of([self._keys(thing)] * bool(thing.label) + looks or [[]]))

    def said_in_order(self, subject: Thing, verb: str, target: Thing) -> np.ndarray:
        found = np.zeros(self._index.size, bool)
        parts = [keys for keys in (self._keys(subject), [word_key(verb)], self._keys(target)) if keys]
        wanted = [set(map(token_of, keys)) for keys in parts]
        for slot, tokens in self._index.keys_where(_each_of(parts)):
            found[slot] = any(_has_in_order(one.split(), wanted) for one in " ".join(tokens).split(EDGE))
        return found

    def _keys(self, thing: Thing) -> list[str]:
        if not thing.label:
            return []
        if not lexicon().noun(thing.label):
            return [PROPER + thing.typed, word_key(thing.label.split()[-1])]
        names = [key for key in self._index.keys if not key.startswith((VERB, PROPER))]
        alike = zip(names, likeness.of_labels(thing.label, names), strict=True)
        return [PROPER + thing.typed, *(name for name, value in alike if value > likeness.BROADER)]


def _each_of(choices: Iterable[Iterable[str]]) -> str:
    return " AND ".join(f"({any_of(['keys'], map(token_of, keys))})" for keys in choices)


def _has_in_order(tokens: list[str], wanted: list[set[str]]) -> bool:
    rest: Iterator[str] = iter(tokens)
    return all(any(token in keys for token in rest) for keys in wanted)


@lru_cache(maxsize=1024)
def _forms(words: str) -> list[str]:
    """A known noun in either number, and a verb in -ing too."""
    if not lexicon().head(words):
        return [words] if is_empty_word(words) else list(progressive_forms(words))
    return list(dict.fromkeys([words, lexicon().singular(words) or words, lexicon().plural(words)]))


@lru_cache(maxsize=1024)
def _false_friends(words: str) -> list[str]:
    """The names that end in this animal's, and are no kind of it."""
    entry = lexicon().noun(words)
    if not (entry and entry.kind == "animal"):
        return []
    names = [name for name in all_names().kinds if name.endswith(f" {entry.word}")]
    alike = zip(names, likeness.of_labels(entry.word, names), strict=True)
    return [form for name, value in alike if value <= likeness.BROADER for form in _forms(name)]
