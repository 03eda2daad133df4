"""How often each triplet of labels occurs in training: the frequency baseline, and what counts as unseen.

Shapes: T triplet types, O objects, P pairs, K classes (the background, then the predicates).
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

SMOOTHING = 1e-3  # of one training pair, spread over the classes as often as each occurs


def count_triplets(triplets: Iterable[tuple[int, int, int]]) -> np.ndarray:
    """[T, 4]: the subject label's row, the object label's row, the class, and the count."""
    rows = [(*triplet, count) for triplet, count in sorted(Counter(triplets).items())]
    return np.array(rows, np.int32).reshape(-1, 4)


class Frequencies:
    def __init__(self, triplet_counts: np.ndarray, classes: int) -> None:
        self._table = triplet_counts.astype(np.int64)
        self.of_class = np.bincount(self._table[:, 2], self._table[:, 3], classes).astype(np.float32)

    def counts(self, label_rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """[P, K]. `label_rows`, [O], is -1 for a label that the model has not stored."""
        present, positions = np.unique(label_rows, return_inverse=True)
        rows = self._table[np.isin(self._table[:, :2], present).all(axis=1)]
        subject, object_ = present.searchsorted(rows[:, :2]).T
        dense = np.zeros((len(present), len(present), len(self.of_class)), np.float32)
        np.add.at(dense, (subject, object_, rows[:, 2]), rows[:, 3])
        return dense[*positions[pairs].T]

    def prior(self, counts: np.ndarray) -> np.ndarray:
        """P(class | the pair's labels), [P, K]. Labels never seen together get the overall shares."""
        smoothed = counts + SMOOTHING * self.of_class / max(self.of_class.sum(), 1)
        smoothed[:, 0] += 1  # one pair more, unrelated: a triplet seen once is not a certainty
        return smoothed / smoothed.sum(axis=1, keepdims=True)
