"""Recall (R), mean recall (mR) and zero-shot recall (zR) of scene graphs; docs/evaluation.md defines them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.matching import CUTOFFS, MISSED, Hits, Truth, find_hits
from scenecaps.evaluation.metrics.triplets import Triplet, word

Floats = NDArray[np.float64]
_FORMS = ("", "ng-")
_RESAMPLES_AT_ONCE = 100  # bounds the memory of the resamples-by-images weights


class _Recalls(NamedTuple):
    """The images that hold some kind of true row, and each one's recall of those rows, in `_keys` order."""

    images: NDArray[np.intp]
    percent: Floats

    def mean(self) -> Floats:
        return self.percent.mean(axis=0) if len(self.images) else np.zeros(self.percent.shape[1])

    def weighted_means(self, weights: Floats) -> Floats:
        # A resample that misses every image of a rare predicate says nothing about it. Scoring it 0
        # or leaving it out would shift mR's interval off its estimate, so it keeps its overall mean.
        drawn = weights[:, self.images]
        totals = drawn.sum(axis=1, keepdims=True)
        return np.where(totals > 0, drawn @ self.percent / np.maximum(totals, 1), self.mean())

    def dense(self, images: int) -> Floats:
        table = np.full((images, self.percent.shape[1]), np.nan)
        table[self.images] = self.percent
        return table


class _Rows:
    """True rows of one kind, with the ranks at which they were hit."""

    def __init__(self) -> None:
        self._values = array("i")

    def __len__(self) -> int:
        return len(self._values) // 3

    def add(self, image: int, constrained_rank: int, unconstrained_rank: int) -> None:
        self._values.extend((image, constrained_rank, unconstrained_rank))

    def recalls(self, cutoffs: Sequence[int]) -> _Recalls:
        table = np.array(self._values).reshape(-1, 3)
        images, starts, counts = np.unique(table[:, 0], return_index=True, return_counts=True)
        hits = (table[:, 1:, None] < np.array(cutoffs)).reshape(-1, len(_FORMS) * len(cutoffs))
        return _Recalls(images, 100.0 * np.add.reduceat(hits, starts, dtype=np.int32) / counts[:, None])


class RelationRecall:
    """Takes images one at a time, and gives figures in percent under keys such as "R@50" and "ng-zR@100".

    `unseen` tells which triplets zR counts; without it zR is None. mR averages over `predicates` and
    those of the truth. `overlap` drops predicted pairs whose boxes lie apart.
    """

    def __init__(
        self,
        *,
        unseen: Callable[[Triplet], bool] | None = None,
        predicates: Iterable[str] = (),
        overlap: bool = False,
        cutoffs: Sequence[int] = CUTOFFS,
    ) -> None:
        self.cutoffs = cutoffs
        self._is_unseen = unseen
        self._overlap = overlap
        self._all, self._unseen = _Rows(), _Rows()
        self._by_predicate = defaultdict(_Rows, {word(predicate): _Rows() for predicate in predicates})
        self.images = 0
        self.images_without_relations = 0
        self.images_with_second_predicate = 0
        self.images_short_of_pairs = 0

    @property
    def predicates(self) -> list[str]:
        """What mR averages over."""
        return sorted(self._by_predicate)

    @property
    def rows(self) -> int:
        return len(self._all)

    @property
    def unseen_rows(self) -> int:
        return len(self._unseen)

    def add(self, truth: SceneGraph, predicted: SceneGraph | None) -> None:
        """An image with no prediction scores 0. One with no true relation is only counted."""
        compact = Truth(truth)
        self.add_hits(compact, find_hits(compact, predicted, overlap=self._overlap, depth=max(self.cutoffs)))

    def add_hits(self, truth: Truth, hits: Hits) -> None:
        """The second half of `add`, for an image that was matched earlier."""
        if not len(truth):
            self.images_without_relations += 1
            return
        for triplet, *ranks in zip(truth.triplets(), hits.constrained, hits.unconstrained, strict=True):
            self._all.add(self.images, *ranks)
            self._by_predicate[triplet[1]].add(self.images, *ranks)
            if self._is_unseen and self._is_unseen(triplet):
                self._unseen.add(self.images, *ranks)
        self.images += 1
        self.images_with_second_predicate += hits.has_second_predicate
        self.images_short_of_pairs += hits.short_of_pairs

    def scores(self) -> dict[str, float | None]:
        """Every figure; None where no true row defines it."""
        scores: dict[str, float | None] = dict.fromkeys(
            [*self._keys("R"), *self._keys("mR"), *self._keys("zR")]
        )
        for metric, parts in self._defined_metrics().items():
            means = np.mean([part.mean() for part in parts], axis=0)
            scores.update(zip(self._keys(metric), means.tolist(), strict=True))
        return scores

    def per_predicate(self) -> dict[str, dict[str, float]]:
        """The terms of mR: each predicate's "R@50" and so on, and its counts of true "rows" and "images"."""
        table = {}
        for predicate in self.predicates:
            rows = self._by_predicate[predicate]
            recalls = rows.recalls(self.cutoffs)
            figures = dict(zip(self._keys("R"), recalls.mean().tolist(), strict=True))
            table[predicate] = {"rows": len(rows), "images": len(recalls.images), **figures}
        return table

    def per_image(self) -> dict[str, Floats]:
        """Each scored image's recall, in the order added, with NaN where it has no row of that kind.

        R and zR have the shape (images,). mR has (images, predicates), in the order of `predicates`.
        """
        arrays: dict[str, Floats] = {}
        for metric, parts in self._defined_metrics().items():
            table = np.stack([part.dense(self.images).T for part in parts], axis=-1)
            arrays.update(zip(self._keys(metric), table if metric == "mR" else table[..., 0], strict=True))
        return arrays

    def resampled(self, resamples: int = 1000, seed: int = 0) -> dict[str, Floats]:
        """Each defined figure on bootstrap resamples of the images.

        Models that were given the same truth in the same order get the same resamples from one seed,
        so their arrays can be subtracted for a paired difference, or averaged over training runs.
        """
        metrics = self._defined_metrics()
        if not metrics:
            return {}
        generator = np.random.default_rng(seed)
        batches = defaultdict(list)
        for done in range(0, resamples, _RESAMPLES_AT_ONCE):
            size = min(_RESAMPLES_AT_ONCE, resamples - done)
            counts = generator.multinomial(self.images, np.full(self.images, 1 / self.images), size)
            weights = counts.astype(np.float64)
            for metric, parts in metrics.items():
                batches[metric].append(np.mean([part.weighted_means(weights) for part in parts], axis=0))
        return {
            key: column
            for metric, values in batches.items()
            for key, column in zip(self._keys(metric), np.concatenate(values).T, strict=True)
        }

    def intervals(self, resamples: int = 1000, seed: int = 0) -> dict[str, tuple[float, float]]:
        """The 95 % percentile bootstrap interval of each defined figure."""
        return {
            key: (float(np.percentile(values, 2.5)), float(np.percentile(values, 97.5)))
            for key, values in self.resampled(resamples, seed).items()
        }

    def _keys(self, metric: str) -> list[str]:
        return [f"{form}{metric}@{cutoff}" for form in _FORMS for cutoff in self.cutoffs]

    def _defined_metrics(self) -> dict[str, list[_Recalls]]:
        """Each metric is a mean over kinds of rows, of a mean over the images that hold that kind."""
        kinds = {
            "R": [self._all],
            "mR": [self._by_predicate[predicate] for predicate in self.predicates],
            "zR": [self._unseen],
        }
        return {
            metric: [rows.recalls(self.cutoffs) for rows in parts]
            for metric, parts in kinds.items()
            if any(parts)
        }


def shown_scores(images: Sequence[Hits]) -> dict[str, float | None]:
    """Precision, recall and F1 of every predicted triplet, pooled over the images, in percent."""
    shown, ranks = sum(one.shown for one in images), [rank for one in images for rank in one.unconstrained]
    precision = 100 * sum(one.right for one in images) / shown if shown else None
    recall = 100 * sum(rank != MISSED for rank in ranks) / len(ranks) if ranks else None
    both = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
    return {"precision": precision, "recall": recall, "F1": both if ranks else None}
