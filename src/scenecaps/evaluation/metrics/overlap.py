"""BLEU and ROUGE-L, as COCO's caption evaluation defines them. A caption is a sequence of tokens."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

Words = Sequence[str]
ORDERS = range(1, 5)
_ROUGE_BETA = 1.2


def ngrams(words: Words, order: int) -> Counter[str]:
    return Counter(" ".join(words[start : start + order]) for start in range(len(words) - order + 1))


def bleu_counts(caption: Words, references: Sequence[Words]) -> list[int]:
    """Matched n-grams and all n-grams of each order, then the length of the reference nearest in length."""
    own = [ngrams(caption, order) for order in ORDERS]
    allowed = [reduce(or_, (ngrams(reference, order) for reference in references)) for order in ORDERS]
    return [
        *((found & most).total() for found, most in zip(own, allowed, strict=True)),
        *(found.total() for found in own),
        min(map(len, references), key=lambda length: (abs(length - len(caption)), length)),
    ]


def bleu(counts: NDArray[np.float64]) -> list[float]:
    """BLEU-1 to 4 from the sum of the images' `bleu_counts`."""
    matched, written, reference_length = counts[:4], counts[4:8], counts[8]
    if not written[0]:
        return [0.0] * len(ORDERS)
    brevity = math.exp(min(0.0, 1 - reference_length / written[0]))
    precisions = (matched + 1e-15) / (written + 1e-9)  # the reference's smoothing
    return [brevity * float(precisions[:order].prod()) ** (1 / order) for order in ORDERS]


def rouge_l(caption: Words, references: Sequence[Words]) -> float:
    """Precision and recall each take their own best reference."""
    shared = [(_common_length(caption, reference), len(reference)) for reference in references if reference]
    if not any(common for common, _ in shared):
        return 0.0
    precision = max(common for common, _ in shared) / len(caption)
    recall = max(common / length for common, length in shared)
    return (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)


def _common_length(first: Words, second: Words) -> int:
    """Of the longest common subsequence."""
    above = [0] * (len(second) + 1)
    for word in first:
        row = [0]
        for column, other in enumerate(second):
            row.append(above[column] + 1 if word == other else max(above[column + 1], row[column]))
        above = row
    return above[-1]
