"""A trained CAPSGG, applied to scene graphs."""

from collections.abc import Iterator, Sequence

import numpy as np

from scenecaps.core.graph import Relation, SceneGraph, confidence
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.predictor import Predictor
from scenecaps.models.relations.scene import Batch, Scene, batch_of, near_pairs
from scenecaps.models.relations.scoring import Scorer
from scenecaps.models.relations.selection import select_relations, top_relations
from scenecaps.models.relations.settings import RelationSettings
from scenecaps.models.runtimes import Network
from scenecaps.pretrained.labels import LabelVectors

PAIRS_AT_ONCE = 2048


class RelationPredictor(Predictor):
    PART, SETTINGS, MODULE = "relations", RelationSettings, "relations.network.RelationNetwork"

    def __init__(self, settings: RelationSettings, network: Network, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self.network = network
        encoder = None if settings.network.glove else settings.network.label_encoder
        self.vectors = LabelVectors(
            encoder, settings.labels, network.table("label_vectors"), settings.network.broader_share
        )
        self._phrases = LabelVectors(encoder, [], network.table("label_vectors")[:0])
        self._scorer = Scorer(settings, network.table("triplet_counts"))

    @staticmethod
    def methods(settings: RelationSettings) -> list[str]:
        return (
            [] if settings.network.head == "frequency" else ["score", *["classify"] * bool(settings.classes)]
        )

    def label_boxes(self, graph: SceneGraph, grid: np.ndarray) -> None:
        """Give each object without a label the entity encoder's best class, and its probability."""
        scene, no_pairs = Scene.from_graph(graph, self.vectors, grid), np.zeros((0, 2), np.int64)
        (chances,) = self.network("classify", *batch_of([scene], [no_pairs], self.settings.visual_size))
        scores, classes = chances.max(axis=1), chances.argmax(axis=1)
        for item, score, number in zip(graph.objects, scores.tolist(), classes.tolist(), strict=True):
            if item.label is None:
                item.label, item.score = self.settings.classes[number], round(score * confidence(item), 4)

    def relations(self, graph: SceneGraph, grid: np.ndarray | None = None) -> list[Relation]:
        """The few relations worth showing, beside those that the graph has already."""
        return self.relations_of_all([graph], [grid])[0]

    def relations_of_all(
        self, graphs: Sequence[SceneGraph], grids: Sequence[np.ndarray | None], limits: Limits = USUAL
    ) -> list[list[Relation]]:
        """`relations` for a batch, which is faster."""
        scored = self._score_all(
            [pair for pair in zip(graphs, grids, strict=True) if len(pair[0].objects) > 1], only_near=True
        )
        settings, calibration = self.settings, self.settings.calibration.get("relations")
        return [
            select_relations(graph, *next(scored), settings.predicates, settings.output, calibration, limits)
            if len(graph.objects) > 1
            else []
            for graph in graphs
        ]

    def top(
        self, graph: SceneGraph, grid: np.ndarray | None, count: int, *, all_predicates: bool = False
    ) -> list[Relation]:
        if len(graph.objects) < 2:
            return []
        return top_relations(graph, *self.score(graph, grid), self.settings.predicates, count, all_predicates)

    @property
    def is_open(self) -> bool:
        """Whether it scores any phrase, and not only its own predicates."""
        return self.settings.network.head == "open"

    def score(
        self, graph: SceneGraph, grid: np.ndarray | None, phrases: Sequence[str] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """The candidate pairs' positions, [P, 2], and each predicate's score for them, [P, predicates].

        An open model's `phrases` get further columns, and change no other.
        """
        return next(self._score_all([(graph, grid)], phrases))

    def _score_all(
        self,
        graphs: Sequence[tuple[SceneGraph, np.ndarray | None]],
        phrases: Sequence[str] = (),
        *,
        only_near: bool = False,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        waiting: list[tuple[SceneGraph, Scene]] = []
        pairs = 0
        for graph, grid in graphs:
            if waiting and pairs + len(graph.objects) ** 2 > PAIRS_AT_ONCE:
                yield from self._score(waiting, phrases, only_near)
                waiting, pairs = [], 0
            waiting.append((graph, Scene.from_graph(graph, self.vectors, grid)))
            pairs += len(graph.objects) ** 2
        if waiting:
            yield from self._score(waiting, phrases, only_near)

    def _score(
        self, waiting: Sequence[tuple[SceneGraph, Scene]], phrases: Sequence[str], only_near: bool
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        graphs, scenes = zip(*waiting, strict=True)
        width = 1 + len(self.settings.predicates) + len(phrases)
        # The last row is spare, since a graph in ONNX takes no empty axis here.
        asked = [np.stack([*(self._phrases[one] for one in phrases), self._phrases.blank])] * self.is_open
        pairs = [scene.all_pairs(overlapping=self.settings.protocol.overlap) for scene in scenes]
        if only_near:
            pairs = [ends[near_pairs(graph)[*ends.T]] for graph, ends in zip(graphs, pairs, strict=True)]
        values: Sequence[np.ndarray | None] = [None] * len(scenes)
        if self.settings.network.head != "frequency":
            # Only a scene that is alone has too many pairs for one pass.
            starts = range(0, max(map(len, pairs)), PAIRS_AT_ONCE)
            passes = ([ends[start : start + PAIRS_AT_ONCE] for ends in pairs] for start in starts)
            batches = (batch_of(scenes, part, self.settings.visual_size) for part in passes)
            found = [self._values(batch, asked)[:, :width] for batch in batches]
            rows = np.concatenate([np.zeros((0, width), np.float32), *found])
            values = np.split(rows, np.cumsum([len(ends) for ends in pairs[:-1]], dtype=int))
        return [
            (ends, self._scorer.scores(graph, ends, found))
            for graph, ends, found in zip(graphs, pairs, values, strict=True)
        ]

    def _values(self, batch: Batch[np.ndarray], asked: Sequence[np.ndarray]) -> np.ndarray:
        (values,), share = self.network("score", *batch, *asked), self.settings.output.blind_share
        if not share:
            return values
        (blind,) = self.network("score", *batch._replace(labels=np.zeros_like(batch.labels)), *asked)
        return (1 - share) * values + share * blind
