"""From the network's values for a scene's pairs to each predicate's score.

Shapes: P pairs, K classes (the background, then the predicates).
"""

import numpy as np

from scenecaps.core.arrays import softmax
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.models.relations.frequencies import Frequencies
from scenecaps.models.relations.settings import RelationSettings


class Scorer:
    def __init__(self, settings: RelationSettings, triplet_counts: np.ndarray) -> None:
        self._settings = settings
        self._rows = {label: row for row, label in enumerate(settings.labels)}
        self._frequencies = Frequencies(triplet_counts, len(settings.predicates) + 1)
        rarity = 1 + settings.output.rare_count / self._frequencies.of_class[1:].clip(min=1)
        self._rarity = (rarity / rarity.max()) ** settings.output.rare_power

    def scores(self, graph: SceneGraph, pairs: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        """[P, K - 1], from 0 to 1. `values`, [P, K], is None for the frequency baseline."""
        output, with_bias = self._settings.output, self._settings.protocol.frequency_bias
        if values is None:
            return self._frequencies.prior(self._counts(graph, pairs))[:, 1:]
        known = len(self._rarity)  # an open model's further phrases follow, and training has no count of them
        scores = (softmax(values) if output.scoring == "softmax" else values)[:, 1:].copy()
        scores[:, :known] *= self._rarity
        if output.scoring == "foreground":
            scores *= 1 - values[:, :1]
        if with_bias:
            scores[:, :known] *= self._frequencies.prior(self._counts(graph, pairs))[:, 1:]
        if output.seen_factor < 1:
            scores[:, :known] *= np.where(self._counts(graph, pairs)[:, 1:] > 0, output.seen_factor, 1)
        return scores

    def _counts(self, graph: SceneGraph, pairs: np.ndarray) -> np.ndarray:
        rows = [self._rows.get(plain_label(item.label or ""), -1) for item in graph.objects]
        return self._frequencies.counts(np.array(rows), pairs)
