"""Training the model of attributes, finer names and the setting."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, SceneObject, confidence, plain_label
from scenecaps.language.phrases import is_action
from scenecaps.models.attributes.inputs import object_features, objects_summary, photo_features
from scenecaps.models.attributes.network import AttributeNetwork, TextPrior
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.models.attributes.settings import AttributeSettings
from scenecaps.models.relations.scene import Scene
from scenecaps.models.runtimes import InTorch
from scenecaps.pretrained.labels import LabelVectors, as_stored, encode_labels
from scenecaps.pretrained.siglip import CHANNELS
from scenecaps.pretrained.text_tower import stored_vectors
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample
from scenecaps.training.guesses import Guesses, as_detected, guesses_of
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import AttributeRecipe

NO_NAME = -100


class Example(NamedTuple):
    """A photo, and its O objects that have an attribute or a name."""

    photo: Tensor  # [3V], in half precision
    summary: Tensor  # [L]
    setting: Tensor  # [words]
    features: Tensor  # [O, 2V], in half precision
    labels: Tensor  # [O]: rows of the label vectors
    attributes: Tensor  # [O, attributes]
    names: Tensor  # [O]
    weight: float


def _words(item: SceneObject) -> set[str]:
    """Actions, which have a role, are the interaction model's."""
    return {plain_label(tag.label) for tag in item.attributes if item.box and not tag.role}


def _name(item: SceneObject) -> tuple[str, str] | None:
    return (
        (plain_label(item.category), plain_label(item.label))
        if item.category and item.label and item.box
        else None
    )


def _frequent(items: Iterable, least: int) -> list:  # type: ignore[type-arg]
    return sorted(item for item, count in Counter(items).items() if count >= least)


def _start(prior: TextPrior, words: Sequence[str], features: Tensor) -> None:
    prior.mean.copy_(features[:, :CHANNELS].float().mean(dim=0))
    for row, word in zip(prior.word_vectors, words, strict=True):
        if word in stored_vectors("pictures"):
            row.copy_(torch.from_numpy(stored_vectors("pictures")[word]))


class AttributeTask:
    """Data sets list few attributes, so an object that lists no look, or no action, may still have some."""

    batches = staticmethod(shuffled_batches)

    def __init__(
        self,
        recipe: AttributeRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        device: torch.device,
    ) -> None:
        self._sampling = sampling = recipe.sampling
        train, self._validation_samples = ([one for one in part if one.photo] for part in (train, validation))
        objects = [item for one in train for item in one.graph.objects]
        attributes = _frequent((word for item in objects for word in _words(item)), sampling.min_count)
        attributes = [word for word in attributes if word in (sampling.only or attributes)]
        if not attributes:
            raise ScenecapsError(
                f"{data_folder}: no attribute is on min_count = {sampling.min_count} boxes that have a photo"
            )
        names = _frequent(filter(None, map(_name, objects)), sampling.min_count)
        refined = {kind for kind, name in names if name != kind}
        names = sorted({*(name for name in names if name[0] in refined), *((kind, kind) for kind in refined)})
        setting = _frequent(
            (plain_label(tag.label) for one in train for tag in one.graph.setting), sampling.min_count
        )
        self._features = FeatureCache(recipe.network.visual_encoder, device)
        photos = [one.photo for one in (*train, *self._validation_samples) if one.photo]
        self._features.fill(photos)
        everything = (item for one in (*train, *self._validation_samples) for item in one.graph.objects)
        labels = sorted({plain_label(item.category or item.label or "object") for item in everything})
        vectors = as_stored(encode_labels(recipe.network.label_encoder, labels))
        self.settings = AttributeSettings(
            network=recipe.network,
            output=recipe.output,
            attributes=attributes,
            names=names,
            setting=setting,
            labels=labels,
            label_size=vectors.shape[1],
            visual_size=self._features.grid(photos[0]).shape[2],
        )
        torch.manual_seed(recipe.training.seed)
        self.network = AttributeNetwork(self.settings)
        self._table, self._vectors = torch.from_numpy(vectors), LabelVectors(None, labels, vectors)
        self.network.label_vectors.copy_(self._table)
        acts = torch.tensor(list(map(is_action, attributes)))
        self._same_sort = (acts[:, None] == acts).float()
        self._may_be_named = torch.tensor(
            [[kind == label for kind, _ in names] for label in labels], dtype=torch.bool
        )
        self.train, self.validation = (
            [example for example in map(self._example, part) if setting or len(example.labels)]
            for part in (train, self._validation_samples)
        )
        if self.network.name_prior and self.network.setting_prior:
            _start(
                self.network.name_prior,
                [name for _, name in names],
                torch.cat([one.features for one in self.train]),
            )
            _start(self.network.setting_prior, setting, torch.stack([one.photo for one in self.train]))

    def _example(self, sample: Sample) -> Example:
        assert sample.photo
        settings, graph, grid = self.settings, as_detected(sample.graph), self._features.grid(sample.photo)
        scene = Scene.from_graph(graph, self._vectors) if graph.objects else None
        (attributes, names), aligned = self._targets(sample.graph), settings.network.text_aligned
        known = attributes.any(dim=1) | (names != NO_NAME)
        shares = {plain_label(tag.label): confidence(tag) for tag in sample.graph.setting}
        rows = [settings.labels.index(plain_label(item.label or "")) for item in graph.objects]
        return Example(
            photo=torch.from_numpy(photo_features(grid, aligned)).half(),
            summary=torch.from_numpy(objects_summary(scene) if scene else self._vectors.blank),
            setting=torch.tensor([shares.get(word, 0.0) for word in settings.setting]),
            features=torch.from_numpy(
                object_features(
                    grid, scene.fractions()[known.numpy()] if scene else np.zeros((0, 4)), aligned
                )
            ).half(),
            labels=torch.tensor(rows, dtype=torch.long)[known],
            attributes=attributes[known],
            names=names[known],
            weight=sample.weight,
        )

    def _targets(self, graph: SceneGraph) -> tuple[Tensor, Tensor]:
        known, names = self.settings.attributes, self.settings.names
        attributes = torch.zeros(len(graph.objects), len(known), dtype=torch.bool)
        for row, item in zip(attributes, graph.objects, strict=True):
            for word in _words(item).intersection(known) if item.attributes else ():
                row[known.index(word)] = True
        numbers = [
            names.index(name) if name and name in names else NO_NAME for name in map(_name, graph.objects)
        ]
        return attributes, torch.tensor(numbers, dtype=torch.long)

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        device = self.network.label_vectors.device
        columns = list(zip(*examples, strict=True))
        photos, summaries, setting = (torch.stack(column).float() for column in columns[:3])
        features, labels, attributes, names = (torch.cat(column) for column in columns[3:7])
        weights = torch.tensor(columns[7])
        if network.training:
            seen = [random.Random(seed).random() >= self._sampling.drop_photo for seed in seeds]
            photos = photos * torch.tensor(seen).unsqueeze(1)
        vectors = self._table[labels]
        if network.training and self._sampling.drop_label:
            named = [
                random.Random(f"label {seed}").random() >= self._sampling.drop_label
                for one, seed in zip(examples, seeds, strict=True)
                for _ in one.labels
            ]
            vectors = vectors * torch.tensor(named, dtype=torch.bool).unsqueeze(1)
        places = (photos, summaries) if self.settings.setting else None
        logits, place_logits = network((features.float(), vectors), places)
        losses = _binary_losses(logits.attributes, attributes, attributes.float() @ self._same_sort > 0)
        if self.settings.names:
            fitting = logits.names.masked_fill(~self._may_be_named[labels].to(device), -1e9)
            losses = losses + functional.cross_entropy(fitting, names.to(device), reduction="none")
        counts = torch.tensor([len(example.labels) for example in examples])
        summed = losses @ weights.repeat_interleave(counts).to(device)
        if place_logits is not None:
            summed = summed + _binary_losses(place_logits, setting) @ weights.to(device)
        return summed / total(weights.sum().to(device))

    def guesses(self) -> Guesses:
        predictor = AttributePredictor(self.settings, InTorch(self.network.eval()))
        return guesses_of(predictor, self._validation_samples, self._features)

    def validation_figures(self) -> dict[str, float]:
        output = self.settings.output
        figures: dict[str, float] = {}
        least = {"attributes": output.min_score, "names": output.min_name_score}
        for kind, (scores, right) in self.guesses().items():
            if len(shown := right[scores >= least.get(kind, output.min_setting_score)]):
                figures |= {
                    f"{kind} shown": float(len(shown)),
                    f"{kind} right": 100 * float(shown.float().mean()),
                }
        return figures


def _binary_losses(logits: Tensor, targets: Tensor, counted: Tensor | None = None) -> Tensor:
    """Summed over each row."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets.to(logits), reduction="none")
    return (losses if counted is None else losses * counted.to(losses)).sum(dim=1)
