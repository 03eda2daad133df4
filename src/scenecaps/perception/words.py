"""The words that can be seen, and how likely each is for a picture's vector.

Shapes: K vectors of C channels, W words.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

import torch
from torch import Tensor

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.prompts import prompt_of
from scenecaps.perception.siglip import text_vectors
from scenecaps.perception.text_tower import SHARPNESS, stored_table

MAX_OWN_WORDS, MAX_CHARACTERS = 500, 100
OWN_ODDS = 5.0  # whoever lists a word expects it in their photos
SPECIES = 0.7  # the least share that a word needs of a close broader one
BROAD = ("animal", "food", "building", "musical instrument")


class Guess(NamedTuple):
    word: str
    chance: float


@cache
def stored_vectors(name: str) -> dict[str, Tensor]:
    """By word: "pictures" are SigLIP's text vectors, and "labels" the label encoder's."""
    words, vectors = stored_table(name)
    return dict(zip(words, torch.from_numpy(vectors), strict=True))


def checked_words(words: Iterable[str]) -> list[str]:
    """A user's own, as labels."""
    labels = list(dict.fromkeys(filter(None, map(plain_label, [words] if isinstance(words, str) else words))))
    if len(labels) > MAX_OWN_WORDS or any(len(label) > MAX_CHARACTERS for label in labels):
        raise ScenecapsError(
            f"at most {MAX_OWN_WORDS} words are looked for, of at most {MAX_CHARACTERS} characters each"
        )
    return labels


class Words:
    def __init__(self, own: Sequence[str] = ()) -> None:
        """`own` are a user's words. Only those that are not stored need the text tower."""
        vectors, table = dict(stored_vectors("pictures")), lexicon()
        if new := [word for word in dict.fromkeys(own) if word not in vectors]:
            vectors |= zip(new, text_vectors(list(map(prompt_of, new))), strict=True)
        self.words, self._vectors = list(vectors), torch.stack(list(vectors.values()))
        self.own = own
        self.rows = {word: row for row, word in enumerate(self.words)}
        self._priors = torch.tensor([OWN_ODDS if word in own else 1.0 for word in self.words]).log()
        # Each word, and then those of its broader words that can be seen.
        self._lineages = [
            list(dict.fromkeys([word, *(one.word for one in table.lineage(word) if one.word in self.rows)]))
            for word in self.words
        ]
        pairs = [(row, self.rows[word]) for row, lineage in enumerate(self._lineages) for word in lineage]
        self._narrower, self._broader = torch.tensor(pairs).T
        entries = [table.noun(word) for word in self.words]
        sorts = ["thing" if not one else "picture" if "picture" in one.flags else one.kind for one in entries]
        self._masks = {sort: torch.tensor([one == sort for one in sorts]) for sort in set(sorts)}
        self._masks["thing"] = self._masks["thing"] | self._masks.pop("animal")
        self._familiar = torch.tensor(
            [bool(table.category(word)) and not table.is_person(word) for word in self.words]
        )
        # "Animal" says something of a photo, and "device" next to nothing.
        self._too_vague = {entry.word for entry in table.flagged("vague")} - {"animal", "food"}

    def chances(self, vectors: Tensor) -> Tensor:
        """[K, W]: that each word is the best name."""
        return (SHARPNESS * vectors @ self._vectors.T + self._priors).softmax(dim=1)

    def with_narrower(self, chances: Tensor) -> Tensor:
        """[K, W]: that it or a narrower word is."""
        return torch.zeros_like(chances).index_add_(1, self._broader, chances[:, self._narrower])

    def familiarity(self, chances: Tensor) -> float:
        """From [W]: that the best name is of a thing that the detector has a class for."""
        return float(chances[self._familiar].sum())

    def of_sort(self, chances: Tensor, sort: str) -> Tensor:
        """Zero for all but one of "thing", "place", "person" and "picture"."""
        return chances * self._masks[sort]

    def name(self, chances: Tensor, sure: float) -> Guess:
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

    def without(self, chances: Tensor, word: str) -> Tensor:
        """[W], with zero for this word, its narrower ones and its broader ones."""
        row = self.rows[word]
        related = torch.cat([self._narrower[self._broader == row], self._broader[self._narrower == row]])
        return chances.index_fill(0, related, 0)
