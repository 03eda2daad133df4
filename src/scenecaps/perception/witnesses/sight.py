"""One photo as SigLIP sees it: each word's chance for the whole, and under any box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenecaps.core import boxes, image_vector
from scenecaps.perception.witnesses.words import Guess, Words
from scenecaps.pretrained.encoders import patch_shares
from scenecaps.pretrained.siglip import CHANNELS, pooler

WHOLE = (0.0, 0.0, 1.0, 1.0)


class View(NamedTuple):
    """A box as fractions of the photo, with each word's chance under it, alone and with its narrower ones."""

    box: boxes.Corners
    chances: np.ndarray
    totals: np.ndarray
    words: Words

    def chance(self, word: str) -> float:
        return float(self.totals[self.words.rows[word]])

    def rank(self, word: str) -> int:
        """How many words fit better."""
        return int((self.chances > self.chance(word)).sum())

    def best(self, sort: str, sure: float, but: str | None = None) -> Guess:
        """`Words.name` among one sort, maybe without a word and those akin to it."""
        chances = self.words.of_sort(self.chances, sort)
        return self.words.name(self.words.without(chances, but) if but else chances, sure)


class Sight:
    def __init__(self, grid: np.ndarray, words: Words) -> None:
        self._grid, self.words = grid, words
        self._vector = self.vectors([WHOLE])
        (self.whole,) = self._views([WHOLE], self._vector)
        self._known: dict[boxes.Corners, View] = {}

    def vectors(self, corners: Sequence[boxes.Corners]) -> np.ndarray:
        shares = patch_shares(self._grid, np.array(corners, np.float32).reshape(-1, 4))
        return pooler()(self._grid.reshape(-1, CHANNELS), shares)

    def packed(self) -> str:
        """A record's `image_vector`."""
        return image_vector.packed(self._vector[0])

    def views(self, corners: Sequence[boxes.Corners]) -> list[View]:
        if new := [box for box in corners if box not in self._known]:
            self._known.update(zip(new, self._views(new, self.vectors(new)), strict=True))
        return [self._known[box] for box in corners]

    def view(self, box: boxes.Corners) -> View:
        return self.views([box])[0]

    def _views(self, corners: Sequence[boxes.Corners], vectors: np.ndarray) -> list[View]:
        chances = self.words.chances(vectors)
        rows = zip(corners, chances, self.words.with_narrower(chances), strict=True)
        return [View(*row, self.words) for row in rows]
