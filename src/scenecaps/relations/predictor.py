"""A trained CAPSGG, applied to scene graphs."""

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

PAIRS_AT_ONCE = 4096


class RelationPredictor:
    def __init__(self, settings: RelationSettings, network: Capsgg, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network = network.eval()
        self._vectors = LabelVectors(settings.network.label_encoder, settings.labels, network.label_vectors)

    @classmethod
    def load(cls, folder: Path | None, device: torch.device) -> "RelationPredictor":
        stored = model_folder.read_part(model_folder.folder_of("relations", folder), "relations", RelationSettings)
        network = Capsgg(stored.settings)
        stored.load_into(network)
        return cls(stored.settings, network.to(device), stored.fingerprint)

    def relations(self, graph: SceneGraph, grid: Tensor | None = None) -> list[Relation]:
        """The few relations worth showing, beside those that the graph has already."""
        if len(graph.objects) < 2:
            return []
        pairs, scores = self._score(graph, grid)
        return select_relations(graph, pairs, scores, self.settings.predicates, self.settings.output)

    def top(
        self, graph: SceneGraph, grid: Tensor | None, count: int, *, all_predicates: bool = False
    ) -> list[Relation]:
        """The best triplets as benchmarks take them: no threshold, in the model's own vocabulary."""
        if len(graph.objects) < 2:
            return []
        pairs, scores = self._score(graph, grid)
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

    @torch.inference_mode()
    def _score(self, graph: SceneGraph, grid: Tensor | None) -> tuple[Tensor, Tensor]:
        """All ordered pairs, [P, 2], and each predicate's score for them, [P, predicates]."""
        scene = Scene.from_graph(graph, self._vectors, grid)
        pairs = scene.all_pairs()
        found = torch.cat([lengths(self._network([scene], [part])).cpu() for part in pairs.split(PAIRS_AT_ONCE)])
        background, scores = found[:, :1], found[:, 1:]
        return pairs, scores * (1 - background) if self.settings.output.scoring == "foreground" else scores
