"""How often each triplet of labels occurs in training: the frequency baseline, and what counts as unseen.

Shapes: T triplet types, O objects, P pairs, K classes (the background, then the predicates).
"""

from collections import Counter
from collections.abc import Iterable

import torch
from torch import Tensor

SMOOTHING = 1e-3  # of one training pair, spread over the classes as often as each occurs


def count_triplets(triplets: Iterable[tuple[int, int, int]]) -> Tensor:
    """[T, 4]: the subject label's row, the object label's row, the class, and the count."""
    rows = [(*triplet, count) for triplet, count in sorted(Counter(triplets).items())]
    return torch.tensor(rows, dtype=torch.int32).view(-1, 4)


class Frequencies:
    def __init__(self, triplet_counts: Tensor, classes: int) -> None:
        self._table = triplet_counts.long().cpu()
        self.of_class = torch.zeros(classes).index_add(0, self._table[:, 2], self._table[:, 3].float())

    def counts(self, label_rows: Tensor, pairs: Tensor) -> Tensor:
        """[P, K]. `label_rows`, [O], is -1 for a label that the model has not stored."""
        present, positions = label_rows.unique(return_inverse=True)
        rows = self._table[torch.isin(self._table[:, :2], present).all(dim=1)]
        subject, object_ = torch.searchsorted(present, rows[:, :2].contiguous()).T
        dense = torch.zeros(len(present), len(present), len(self.of_class))
        dense.index_put_((subject, object_, rows[:, 2]), rows[:, 3].float(), accumulate=True)
        return dense[*positions[pairs].T]

    def prior(self, counts: Tensor) -> Tensor:
        """P(class | the pair's labels), [P, K]. Labels never seen together get the overall shares."""
        smoothed = counts + SMOOTHING * self.of_class / self.of_class.sum().clamp(min=1)
        smoothed[:, 0] += 1  # one pair more, unrelated: a triplet seen once is not a certainty
        return smoothed / smoothed.sum(dim=1, keepdim=True)
