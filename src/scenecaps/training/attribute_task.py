"""Training the attribute classifier."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.attributes.network import AttributeNetwork, AttributeSettings, object_features
from scenecaps.errors import ScenecapsError
from scenecaps.graph import SceneObject, plain_label
from scenecaps.perception.labels import LabelVectors, encode_labels
from scenecaps.relations.scene import Scene
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import AttributeRecipe

logger = logging.getLogger(__name__)


class Example(NamedTuple):
    features: Tensor  # [2V], in half precision
    label: Tensor  # [L]
    attributes: list[int]


def _words(item: SceneObject) -> set[str]:
    """Actions, which have a role, are the interaction model's."""
    return {plain_label(tag.label) for tag in item.attributes if item.box and not tag.role}


class AttributeTask:
    """Data sets list few of an object's attributes, so an object with none is no example of lacking them."""

    batches = staticmethod(shuffled_batches)

    def __init__(
        self,
        recipe: AttributeRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        device: torch.device,
    ) -> None:
        train, validation = (
            [one for one in part if one.photo and any(map(_words, one.graph.objects))]
            for part in (train, validation)
        )
        sampling = recipe.sampling
        counts = Counter(word for one in train for item in one.graph.objects for word in sorted(_words(item)))
        attributes = sorted(
            word
            for word, count in counts.most_common()
            if count >= sampling.min_count and word in (sampling.only or counts)
        )
        if not attributes:
            raise ScenecapsError(
                f"{data_folder}: no attribute is on min_count = {sampling.min_count} boxes that have a photo"
            )
        self._features = FeatureCache(recipe.network.visual_encoder, device)
        photos = [one.photo for one in (*train, *validation) if one.photo]
        self._features.fill(photos)
        labels = sorted({plain_label(item.label or "object") for one in train for item in one.graph.objects})
        vectors = encode_labels(recipe.network.label_encoder, labels).half().float()  # as they are stored
        self.settings = AttributeSettings(
            network=recipe.network,
            output=recipe.output,
            attributes=attributes,
            labels=labels,
            label_size=vectors.shape[1],
            visual_size=self._features.grid(photos[0]).shape[2],
        )
        torch.manual_seed(recipe.training.seed)
        self.network = AttributeNetwork(self.settings)
        self.network.label_vectors.copy_(vectors)
        self._vectors = LabelVectors(recipe.network.label_encoder, labels, vectors)
        self.train, self.validation = (
            [example for sample in part for example in self._examples(sample)] for part in (train, validation)
        )

    def _examples(self, sample: Sample) -> Iterator[Example]:
        assert sample.photo
        scene = Scene.from_graph(sample.graph, self._vectors)
        features = object_features(self._features.grid(sample.photo), scene.fractions()).half()
        for position, item in enumerate(sample.graph.objects):
            words = _words(item)
            if known := [number for number, word in enumerate(self.settings.attributes) if word in words]:
                yield Example(
                    features[position].clone(), self._vectors[plain_label(item.label or "object")], known
                )

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        logits, targets = self._logits(network, examples)
        summed = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        return summed / total(torch.tensor(len(examples), device=logits.device))

    @torch.no_grad()
    def validation_figures(self) -> dict[str, float]:
        logits, targets = self._logits(self.network.eval(), self.validation)
        scores, best = logits.sigmoid().max(dim=1)
        right, shown = targets[torch.arange(len(best)), best], scores >= self.settings.output.min_score
        return {
            "best attribute right": 100 * float(right.mean()),
            "shown": 100 * float(shown.float().mean()),
            "shown and right": 100 * float((right * shown).mean()),
        }

    def _logits(self, network: nn.Module, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        features, labels, attributes = zip(*examples, strict=True)
        logits = network(torch.stack(features).float(), torch.stack(labels))
        targets = torch.zeros(logits.shape)
        for row, numbers in enumerate(attributes):
            targets[row, numbers] = 1
        return logits, targets.to(logits.device)
