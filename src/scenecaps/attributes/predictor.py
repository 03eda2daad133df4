"""A trained attribute classifier, applied to scene graphs."""

from pathlib import Path

import torch
from torch import Tensor

from scenecaps import boxes, model_folder
from scenecaps.attributes.network import AttributeNetwork, AttributeSettings, object_features
from scenecaps.graph import SceneGraph, Tag, plain_label
from scenecaps.nouns import is_person
from scenecaps.perception.labels import LabelVectors
from scenecaps.relations.scene import Scene


class AttributePredictor:
    def __init__(self, settings: AttributeSettings, network: AttributeNetwork, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network = network.eval()
        self._vectors = LabelVectors(settings.network.label_encoder, settings.labels, network.label_vectors)

    @classmethod
    def load(cls, folder: Path | None, device: torch.device) -> "AttributePredictor":
        stored = model_folder.read_own_or_shipped(folder, "attributes", AttributeSettings)
        network = AttributeNetwork(stored.settings)
        stored.load_into(network)
        return cls(stored.settings, network.to(device), stored.fingerprint)

    @torch.inference_mode()
    def scores(self, graph: SceneGraph, grid: Tensor) -> Tensor:
        """[objects, attributes]; zero for an object without a box."""
        scene = Scene.from_graph(graph, self._vectors)
        logits = self._network(object_features(grid, scene.fractions()), scene.label_vectors)
        return logits.sigmoid().cpu() * scene.has_box.unsqueeze(1)

    def add_attributes(self, graph: SceneGraph, grid: Tensor) -> None:
        """Give each object its best attributes, unless a person has described it."""
        output = self.settings.output
        scores, best = self.scores(graph, grid).topk(
            min(output.max_of_an_object, len(self.settings.attributes))
        )
        for item, row, numbers in zip(graph.objects, scores.tolist(), best.tolist(), strict=True):
            area = boxes.area(boxes.fractions(item.box, graph.size)) if item.box and graph.size else 0.0
            wanted = area >= output.min_area and (output.people or not is_person(item.label))
            if wanted and all(tag.score is not None for tag in item.attributes):
                said = {plain_label(tag.label) for tag in item.attributes}
                item.attributes += [
                    Tag(label=self.settings.attributes[number], score=round(score, 3))
                    for score, number in zip(row, numbers, strict=True)
                    if score and score >= output.min_score and self.settings.attributes[number] not in said
                ]
