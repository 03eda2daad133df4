"""A trained CAPSGG, applied to scene graphs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from scenecaps import model_folder
from scenecaps.graph import Relation, SceneGraph, confidence
from scenecaps.perception.labels import LabelVectors
from scenecaps.relations.capsules import lengths
from scenecaps.relations.network import Capsgg
from scenecaps.relations.scene import Scene
from scenecaps.relations.selection import select_relations
from scenecaps.relations.settings import RelationSettings

PAIRS_AT_ONCE = 2048


class RelationPredictor:
    def __init__(self, settings: RelationSettings, network: Capsgg, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network = network.eval()
        self._vectors = LabelVectors(settings.network.label_encoder, settings.labels, network.label_vectors)

    @classmethod
    def load(cls, folder: Path | None, device: torch.device) -> "RelationPredictor":
        stored = model_folder.read_part(
            model_folder.folder_of("relations", folder), "relations", RelationSettings
        )
        network = Capsgg(stored.settings)
        stored.load_into(network)
        return cls(stored.settings, network.to(device), stored.fingerprint)

    def relations(self, graph: SceneGraph, grid: Tensor | None = None) -> list[Relation]:
        """The few relations worth showing, beside those that the graph has already."""
        return self.relations_of_all([graph], [grid])[0]

    def relations_of_all(
        self, graphs: Sequence[SceneGraph], grids: Sequence[Tensor | None]
    ) -> list[list[Relation]]:
        """`relations` for a batch, which is faster."""
        scored = self._score_all(
            [pair for pair in zip(graphs, grids, strict=True) if len(pair[0].objects) > 1]
        )
        return [
            select_relations(graph, *next(scored), self.settings.predicates, self.settings.output)
            if len(graph.objects) > 1
            else []
            for graph in graphs
        ]

    def top(
        self, graph: SceneGraph, grid: Tensor | None, count: int, *, all_predicates: bool = False
    ) -> list[Relation]:
        """The best triplets as benchmarks take them: no threshold, in the model's own vocabulary."""
        if len(graph.objects) < 2:
            return []
        pairs, scores = next(self._score_all([(graph, grid)]))
        scores, predicates = scores.topk(min(count, scores.shape[1]) if all_predicates else 1, dim=1)
        ends = torch.tensor([confidence(item) for item in graph.objects])[pairs].prod(dim=1, keepdim=True)
        best = (scores * ends).flatten().argsort(descending=True, stable=True)[:count]
        return [
            Relation(
                subject=graph.objects[subject].id,
                predicate=self.settings.predicates[predicate],
                object=graph.objects[object_].id,
                score=float(f"{score:.6g}"),
                source="relation",
            )
            for (subject, object_), predicate, score in zip(
                pairs[best // scores.shape[1]].tolist(),
                predicates.flatten()[best].tolist(),
                scores.flatten()[best].tolist(),
                strict=True,
            )
        ]

    def _score_all(
        self, graphs: Sequence[tuple[SceneGraph, Tensor | None]]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Each graph's ordered pairs, [P, 2], and each predicate's score for them, [P, predicates]."""
        waiting: list[Scene] = []
        for graph, grid in graphs:
            scene = Scene.from_graph(graph, self._vectors, grid)
            if waiting and sum(len(other) ** 2 for other in (*waiting, scene)) > PAIRS_AT_ONCE:
                yield from self._score(waiting)
                waiting = []
            waiting.append(scene)
        yield from self._score(waiting)

    @torch.inference_mode()
    def _score(self, scenes: Sequence[Scene]) -> Iterator[tuple[Tensor, Tensor]]:
        pairs = [scene.all_pairs() for scene in scenes]
        # Only a scene that is alone has too many pairs for one pass.
        passes = zip(*(ends.split(PAIRS_AT_ONCE) for ends in pairs), strict=True)
        found = torch.cat([lengths(self._network(scenes, part)).cpu() for part in passes])
        background, scores = found[:, :1], found[:, 1:]
        if self.settings.output.scoring == "foreground":
            scores = scores * (1 - background)
        return zip(pairs, scores.split([len(ends) for ends in pairs]), strict=True)
