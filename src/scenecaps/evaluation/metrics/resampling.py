"""Bootstrap intervals for figures that are computed over a set of images."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000


class Resampled(ABC):
    images: int

    @abstractmethod
    def _scores(self, times: NDArray[np.float64]) -> dict[str, float]:
        """The figures when each image counts this many times, [images]."""

    def scores(self) -> dict[str, float]:
        return self._scores(np.ones(self.images))

    def resampled(self) -> dict[str, NDArray[np.float64]]:
        """Each figure on the same seeded resamples, so that two models' differences are paired."""
        rng = np.random.default_rng(0)
        draws = (rng.integers(self.images, size=self.images) for _ in range(RESAMPLES))
        rows = [self._scores(np.bincount(draw, minlength=self.images).astype(np.float64)) for draw in draws]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def intervals(self) -> dict[str, list[float]]:
        return {name: np.percentile(row, [2.5, 97.5]).tolist() for name, row in self.resampled().items()}
