"""The objects that look like those which the owner has named or corrected. Nothing is trained."""

from collections import defaultdict
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from scenecaps.core import box_vectors
from scenecaps.core.arrays import descending, unit
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search.index import Index

ALIKE = 0.6  # the least cosine with the examples' mean; docs/results.md has what it lets through


class Lesson(NamedTuple):
    field: Literal["name", "label"]
    word: str  # "Rex", or "dog" where the models said "fox"


class Likeness(NamedTuple):
    number: int  # of the record
    position: int  # among its objects
    score: float


class LookAlikes:
    def __init__(self, index: Index) -> None:
        self._index, self._things, said = index, index.table("things"), index.table("lessons")
        self._is_live = index.is_live[self._things.owner]
        self._said: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._was: dict[tuple[str, str], set[str]] = defaultdict(set)
        for word, thing in zip(said.word.tolist(), said.owner.tolist(), strict=True):
            if self._is_live[thing]:
                field, _, rest = said.words[word].partition("\t")
                new, _, old = rest.rpartition("\t")
                self._said[field, new].append(thing)
                self._was[field, new].add(old)
        self._numbers = np.zeros(index.size, np.intp)
        self._numbers[index.slots] = np.arange(len(index))

    @cached_property
    def _levels(self) -> np.ndarray:
        return np.concatenate([one.boxes for one in self._index.segments])

    @property
    def lessons(self) -> list[Lesson]:
        """The latest come first."""
        keys = sorted(self._said, key=lambda key: -max(self._said[key]))
        return [Lesson(*key) for key in keys if key[0] in ("name", "label")]  # type: ignore[arg-type]

    def examples(self, lesson: Lesson) -> list[Likeness]:
        return [self._likeness(thing, 1.0) for thing in self._said.get(lesson, ())]

    def of(self, lesson: Lesson, least: float = ALIKE, number: int | None = None) -> list[Likeness]:
        """The best first, in the whole library or in one record. A photo has Rex only once."""
        examples, refused = self._said.get(lesson, []), self._said.get(("not", lesson.word), [])
        if not examples:
            return []
        is_open = self._is_live & self._may_be(lesson, examples)
        if number is not None:
            is_open &= self._things.owner == self._index.slots[number]
        is_open[refused] = False
        rows = np.flatnonzero(is_open)
        vectors, own = (box_vectors.directions(self._levels[some]) for some in (rows, examples))
        scores = vectors @ unit(own.mean(axis=0))
        close = np.flatnonzero(scores >= least)
        if refused:  # what is more like a refused one than like any example is that other dog again
            against = vectors[close] @ box_vectors.directions(self._levels[refused]).T
            close = close[against.max(axis=1) <= (vectors[close] @ own.T).max(axis=1)]
        close = close[descending(scores[close])]
        if lesson.field == "name":
            close = close[np.sort(np.unique(self._things.owner[rows[close]], return_index=True)[1])]
        return list(map(self._likeness, rows[close].tolist(), scores[close].tolist()))

    def _may_be(self, lesson: Lesson, examples: list[int]) -> np.ndarray:
        """[things]: of the examples' sort or of what they were taken for, and not spoken for by the owner."""
        things, words = self._things, lexicon()
        labels = {things.words[word] for word in things.word[examples]} | self._was[lesson] - {""}
        sorts = set(map(_sort_of, labels))

        def fits(label: str) -> bool:
            is_already = lesson.word in (label, *(entry.word for entry in words.lineage(label)))
            return _sort_of(label) in sorts and not (lesson.field == "label" and is_already)

        may_be = np.array(list(map(fits, things.words)), bool).take(things.word)
        for (field, _), rows in self._said.items():
            may_be[rows] &= field not in (("name",) if lesson.field == "name" else ("label", "own"))
        if lesson.field == "name":
            may_be &= ~np.isin(things.owner, things.owner[examples])
        return may_be

    def _likeness(self, thing: int, score: float) -> Likeness:
        return Likeness(
            int(self._numbers[self._things.owner[thing]]), int(self._things.target[thing]), round(score, 3)
        )


def _sort_of(label: str) -> str:
    """The models take one animal for another, and one thing for another."""
    entry = lexicon().head(label)
    return "animal" if entry and entry.kind == "animal" else "thing"
