"""A trained CAPSGG, applied to scene graphs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from scenecaps.core.graph import Relation, SceneGraph, confidence
from scenecaps.models import model_folder
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.relations.network import RelationNetwork
from scenecaps.models.relations.scene import Scene
from scenecaps.models.relations.scoring import Scorer
from scenecaps.models.relations.selection import select_relations, top_relations
from scenecaps.models.relations.settings import RelationSettings
from scenecaps.perception.labels import LabelVectors

PAIRS_AT_ONCE = 2048


class RelationPredictor:
    def __init__(self, settings: RelationSettings, network: RelationNetwork, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self.network = network.eval()
        encoder = None if settings.network.glove else settings.network.label_encoder
        self.vectors = LabelVectors(
            encoder, settings.labels, network.label_vectors, settings.network.broader_share
        )
        self._scorer = Scorer(settings, network.triplet_counts)

    @classmethod
    def load(cls, folder: Path | None, device: torch.device) -> "RelationPredictor":
        stored = model_folder.read_own_or_shipped(folder, "relations", RelationSettings)
        network = RelationNetwork(stored.settings)
        stored.load_into(network)
        return cls(stored.settings, network.to(device), stored.fingerprint)

    @torch.inference_mode()
    def label_boxes(self, graph: SceneGraph, grid: Tensor) -> None:
        """Give each object without a label the entity encoder's best class, and its probability."""
        scores, classes = self.network.classify(Scene.from_graph(graph, self.vectors, grid)).max(dim=1)
        for item, score, number in zip(graph.objects, scores.tolist(), classes.tolist(), strict=True):
            if item.label is None:
                item.label, item.score = self.settings.classes[number], round(score * confidence(item), 4)

    def relations(self, graph: SceneGraph, grid: Tensor | None = None) -> list[Relation]:
        """The few relations worth showing, beside those that the graph has already."""
        return self.relations_of_all([graph], [grid])[0]

    def relations_of_all(
        self, graphs: Sequence[SceneGraph], grids: Sequence[Tensor | None], limits: Limits = USUAL
    ) -> list[list[Relation]]:
        """`relations` for a batch, which is faster."""
        scored = self._score_all(
            [pair for pair in zip(graphs, grids, strict=True) if len(pair[0].objects) > 1]
        )
        settings, calibration = self.settings, self.settings.calibration.get("relations")
        return [
            select_relations(graph, *next(scored), settings.predicates, settings.output, calibration, limits)
            if len(graph.objects) > 1
            else []
            for graph in graphs
        ]

    def top(
        self, graph: SceneGraph, grid: Tensor | None, count: int, *, all_predicates: bool = False
    ) -> list[Relation]:
        if len(graph.objects) < 2:
            return []
        return top_relations(graph, *self.score(graph, grid), self.settings.predicates, count, all_predicates)

    def score(self, graph: SceneGraph, grid: Tensor | None) -> tuple[Tensor, Tensor]:
        """The candidate pairs' positions, [P, 2], and each predicate's score for them, [P, predicates]."""
        return next(self._score_all([(graph, grid)]))

    def _score_all(
        self, graphs: Sequence[tuple[SceneGraph, Tensor | None]]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        waiting: list[tuple[SceneGraph, Scene]] = []
        pairs = 0
        for graph, grid in graphs:
            if waiting and pairs + len(graph.objects) ** 2 > PAIRS_AT_ONCE:
                yield from self._score(*zip(*waiting, strict=True))
                waiting, pairs = [], 0
            waiting.append((graph, Scene.from_graph(graph, self.vectors, grid)))
            pairs += len(graph.objects) ** 2
        if waiting:
            yield from self._score(*zip(*waiting, strict=True))

    @torch.inference_mode()
    def _score(self, graphs: Sequence[SceneGraph], scenes: Sequence[Scene]) -> list[tuple[Tensor, Tensor]]:
        pairs = [scene.all_pairs(overlapping=self.settings.protocol.overlap) for scene in scenes]
        values: Sequence[Tensor | None] = [None] * len(scenes)
        if self.settings.network.head != "frequency":
            # Only a scene that is alone has too many pairs for one pass.
            passes = zip(*(ends.split(PAIRS_AT_ONCE) for ends in pairs), strict=True)
            found = torch.cat([self.network(scenes, part).pairs.cpu() for part in passes])
            values = found.split([len(ends) for ends in pairs])
        return [
            (ends, self._scorer.scores(graph, ends, found))
            for graph, ends, found in zip(graphs, pairs, values, strict=True)
        ]
