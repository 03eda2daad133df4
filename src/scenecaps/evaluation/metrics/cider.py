"""CIDEr-D (Vedantam, Zitnick and Parikh, 2015), as COCO's caption evaluation defines it."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from scenecaps.evaluation.metrics.overlap import ORDERS, Words, ngrams

_LENGTH_SIGMA = 6.0


class Weighted(NamedTuple):
    """A caption's tf-idf vector of each order."""

    vectors: list[dict[str, float]]
    norms: list[float]
    bigrams: int


@dataclass(frozen=True)
class Frequencies:
    """For each n-gram, how many of `images` images have it in a reference. An absent one counts as 1."""

    images: int
    counts: Mapping[str, int]

    @classmethod
    def of(cls, images: Iterable[Sequence[Words]]) -> Self:
        counts: Counter[str] = Counter()
        total = 0
        for references in images:
            total += 1
            counts.update({gram for words in references for order in ORDERS for gram in ngrams(words, order)})
        return cls(total, {gram: count for gram, count in counts.items() if count > 1})

    def weigh(self, words: Words) -> Weighted:
        vectors = [
            {
                gram: count * math.log(self.images / self.counts.get(gram, 1))
                for gram, count in ngrams(words, order).items()
            }
            for order in ORDERS
        ]
        return Weighted(vectors, [math.hypot(*one.values()) for one in vectors], max(len(words) - 1, 0))

    def cider(self, captions: Iterable[Words], references: Sequence[Words]) -> list[float]:
        """The score of each of one image's captions, from 0 to 10."""
        weighted = list(map(self.weigh, references))
        return [
            10 * statistics.fmean(_similarity(caption, reference) for reference in weighted)
            for caption in map(self.weigh, captions)
        ]


def _similarity(caption: Weighted, reference: Weighted) -> float:
    total = 0.0
    for own, true, own_norm, true_norm in zip(
        caption.vectors, reference.vectors, caption.norms, reference.norms, strict=True
    ):
        if own_norm and true_norm:
            # Clipping keeps a repeated word from earning more than the reference gives it.
            clipped = sum(
                min(weight, true[gram]) * true[gram] for gram, weight in own.items() if gram in true
            )
            total += clipped / (own_norm * true_norm)
    penalty = math.exp(-((caption.bigrams - reference.bigrams) ** 2) / (2 * _LENGTH_SIGMA**2))
    return penalty * total / len(ORDERS)
