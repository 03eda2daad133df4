"""One photo as SigLIP sees it: each word's chance for the whole, and under any box."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from scenecaps.core import boxes, image_vector
from scenecaps.perception.features import patch_shares
from scenecaps.perception.siglip import pooler
from scenecaps.perception.words import Guess, Words

WHOLE = (0.0, 0.0, 1.0, 1.0)


class View(NamedTuple):
    """A box as fractions of the photo, with each word's chance under it, alone and with its narrower ones."""

    box: boxes.Corners
    chances: Tensor
    totals: Tensor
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
    def __init__(self, grid: Tensor, words: Words) -> None:
        self._grid, self.words = grid, words
        (self.whole,) = self.views([WHOLE])

    def vectors(self, corners: Sequence[boxes.Corners]) -> Tensor:
        shares = patch_shares(self._grid, torch.tensor(corners).view(-1, 4))
        return pooler()(self._grid.flatten(0, 1), shares)

    def packed(self) -> str:
        """A record's `image_vector`."""
        return image_vector.packed(self.vectors([WHOLE])[0].numpy())

    def views(self, corners: Sequence[boxes.Corners]) -> list[View]:
        chances = self.words.chances(self.vectors(corners))
        rows = zip(corners, chances, self.words.with_narrower(chances), strict=True)
        return [View(*row, self.words) for row in rows]
