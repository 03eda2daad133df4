"""The words that can be seen, and how likely each is for a picture's vector.

Shapes: K vectors of C channels, W words.
"""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from scenecaps.core.arrays import softmax
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import is_known_verb, is_progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition
from scenecaps.pretrained.prompts import prompt_of
from scenecaps.pretrained.text_tower import SHARPNESS, stored_table, text_vector

MAX_OWN_WORDS, MAX_CHARACTERS = 500, 100
OWN_ODDS = 5.0  # whoever lists a word expects it in their photos
SPECIES = 0.7  # the least share that a word needs of a close broader one
BROAD = ("animal", "food", "building", "musical instrument")


class Guess(NamedTuple):
    word: str
    chance: float


def checked_words(words: Iterable[str]) -> list[str]:
    """A user's own, as labels."""
    labels = list(dict.fromkeys(filter(None, map(plain_label, [words] if isinstance(words, str) else words))))
    if len(labels) > MAX_OWN_WORDS or any(len(label) > MAX_CHARACTERS for label in labels):
        raise ScenecapsError(
            f"at most {MAX_OWN_WORDS} words are looked for, of at most {MAX_CHARACTERS} characters each"
        )
    return labels


def is_predicate(words: str) -> bool:
    """Such as "bowing", "blowing into" or "chained to", but not "building" or "washing machine"."""
    first, last = words.split()[0], words.split()[-1]
    if lexicon().noun(words):
        return False
    return is_preposition(last) or (first == last and is_progressive(first) and is_known_verb(first))


class Words:
    def __init__(self, own: Sequence[str] = ()) -> None:
        """`own` are a user's words. Only those that are not stored need the text tower."""
        own = [word for word in own if not is_predicate(word)]
        (stored, self._vectors), table = stored_table("pictures"), lexicon()
        if new := [word for word in dict.fromkeys(own) if word not in stored]:
            self._vectors = np.concatenate([self._vectors, [text_vector(prompt_of(word)) for word in new]])
        self.words = [*stored, *new]
        self.own = own
        self.rows = {word: row for row, word in enumerate(self.words)}
        self._priors = np.log([OWN_ODDS if word in own else 1.0 for word in self.words], dtype=np.float32)
        # Each word, and then those of its broader words that can be seen.
        self._lineages = [
            list(dict.fromkeys([word, *(one.word for one in table.lineage(word) if one.word in self.rows)]))
            for word in self.words
        ]
        pairs = [(row, self.rows[word]) for row, lineage in enumerate(self._lineages) for word in lineage]
        self._narrower, self._broader = np.array(pairs).T
        entries = [table.noun(word) for word in self.words]
        sorts = ["thing" if not one else "picture" if "picture" in one.flags else one.kind for one in entries]
        self._masks = {sort: np.array([one == sort for one in sorts]) for sort in set(sorts)}
        self._masks["thing"] = self._masks["thing"] | self._masks.pop("animal")
        self._familiar = np.array(
            [bool(table.category(word)) and not table.is_person(word) for word in self.words]
        )
        # "Animal" says something of a photo, and "device" next to nothing.
        self._too_vague = {entry.word for entry in table.flagged("vague")} - {"animal", "food"}

    def chances(self, vectors: np.ndarray) -> np.ndarray:
        """[K, W]: that each word is the best name."""
        return softmax(SHARPNESS * vectors @ self._vectors.T + self._priors)

    def with_narrower(self, chances: np.ndarray) -> np.ndarray:
        """[K, W]: that it or a narrower word is."""
        rows = [np.bincount(self._broader, row[self._narrower], len(self.words)) for row in chances]
        return np.array(rows, np.float32).reshape(chances.shape)

    def familiarity(self, chances: np.ndarray) -> float:
        """From [W]: that the best name is of a thing that the detector has a class for."""
        return float(chances[self._familiar].sum())

    def of_sort(self, chances: np.ndarray, sort: str) -> np.ndarray:
        """Zero for all but one of "thing", "place", "person" and "picture"."""
        return chances * self._masks[sort]

    def name(self, chances: np.ndarray, sure: float) -> Guess:
        """From [W]: the best word, or its narrowest broader one that is `sure`: "bird" for a doubtful heron.

        If none is, the narrowest that gathers nearly all that they do.
        """
        totals = self.with_narrower(chances[None])[0]
        lineage = self._lineages[int(chances.argmax())]
        guesses = [
            Guess(word, float(totals[self.rows[word]])) for word in lineage if word not in self._too_vague
        ]
        enough = min(sure, 0.7 * max((guess.chance for guess in guesses), default=0))
        for guess, broader in zip_longest(guesses, guesses[1:]):
            # "Snake" loses little of "corn snake", and "animal" nearly all of "otter".
            is_cheap = broader and broader.word not in BROAD and broader.chance >= enough
            if guess.chance >= (max(enough, SPECIES * broader.chance) if is_cheap else enough):
                return guess
        return Guess(lineage[0], 0.0)

    def without(self, chances: np.ndarray, word: str) -> np.ndarray:
        """[W], with zero for this word, its narrower ones and its broader ones."""
        row = self.rows[word]
        related = np.concatenate([self._narrower[self._broader == row], self._broader[self._narrower == row]])
        kept = chances.copy()
        kept[related] = 0
        return kept
