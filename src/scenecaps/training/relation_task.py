"""Training CAPSGG: vocabularies, pair sampling and the loss."""

import logging
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.errors import ScenecapsError
from scenecaps.formats.files import read_lines
from scenecaps.graph import SceneGraph, plain_label
from scenecaps.perception.labels import LabelVectors, encode_labels
from scenecaps.relations.capsules import lengths
from scenecaps.relations.losses import group_loss
from scenecaps.relations.network import Capsgg
from scenecaps.relations.scene import Scene
from scenecaps.relations.settings import RelationSettings
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total
from scenecaps.training.recipe import RelationRecipe

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    scene: Scene
    photo: Path | None
    capsules: dict[tuple[int, int], list[int]]  # the true capsules of each related pair of positions


class RelationTask:
    def __init__(
        self,
        recipe: RelationRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        device: torch.device,
    ) -> None:
        self._recipe = recipe
        train, validation = _with_relations(train), _with_relations(validation)
        if not train:
            raise ScenecapsError(f"{data_folder}: the training data holds no relation between two objects")
        graphs = [sample.graph for sample in (*train, *validation)]
        extra_labels = read_lines(data_folder / recipe.extra_labels) if recipe.extra_labels else []
        found_labels = [item.label for graph in graphs for item in graph.objects if item.label]
        labels = sorted(set(map(plain_label, [*found_labels, *extra_labels]))) or ["object"]
        predicates = sorted(
            {plain_label(edge.predicate) for sample in train for edge in sample.graph.relations}
        )
        vectors = encode_labels(recipe.network.label_encoder, labels).half().float()  # as they are stored

        self._features = FeatureCache(recipe.network.visual_encoder, device)
        photos = [sample.photo for sample in train if sample.photo and "visual" in recipe.network.streams]
        if photos:
            self._features.fill([sample.photo for sample in (*train, *validation) if sample.photo])
        elif recipe.network.streams == ["visual"]:
            raise ScenecapsError(f"{data_folder}: the visual stream needs photos, and none was found")

        self.settings = RelationSettings(
            network=recipe.network,
            output=recipe.output,
            predicates=predicates,
            labels=labels,
            label_size=vectors.shape[1],
            visual_size=self._features.grid(photos[0]).shape[2] if photos else None,
        )
        torch.manual_seed(recipe.training.seed)
        self.network = Capsgg(self.settings)
        self.network.label_vectors.copy_(vectors)
        self._vectors = LabelVectors(recipe.network.label_encoder, labels, vectors)
        self._capsule_of = {predicate: number for number, predicate in enumerate(predicates, 1)}
        self._mirrored = torch.tensor(
            [0] + [self._capsule_of.get(_swap_sides(predicate), -1) for predicate in predicates]
        )
        self.train = [self._example(sample) for sample in train]
        self.validation = [self._example(sample) for sample in validation]

    def _example(self, sample: Sample) -> Example:
        positions = {item.id: position for position, item in enumerate(sample.graph.objects)}
        capsules = defaultdict(list)
        for edge in sample.graph.relations:
            capsule = self._capsule_of.get(plain_label(edge.predicate))
            if capsule and edge.subject != edge.object:
                capsules[positions[edge.subject], positions[edge.object]].append(capsule)
        photo = sample.photo if self.settings.visual_size else None
        return Example(Scene.from_graph(sample.graph, self._vectors), photo, dict(capsules))

    def batches(self, examples: Sequence[Example], size: int, rng: random.Random) -> list[Sequence[Example]]:
        shuffled = rng.sample(examples, len(examples))
        return [shuffled[start : start + size] for start in range(0, len(shuffled), size)]

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        drawn = [
            self._draw(example, random.Random(seed), disturb=network.training)
            for example, seed in zip(examples, seeds, strict=True)
        ]
        scenes, pairs, targets = zip(*drawn, strict=True)
        found = lengths(network(scenes, pairs))  # [P, K]
        truth = torch.cat(targets).to(found.device)
        return group_loss(
            found, truth, self._recipe.loss, total(torch.bincount(truth, minlength=found.shape[1]))
        )

    def _draw(self, example: Example, rng: random.Random, *, disturb: bool) -> tuple[Scene, Tensor, Tensor]:
        """A scene, some of its pairs, [P, 2], and one true capsule for each, [P]."""
        sampling = self._recipe.sampling
        most_related = min(len(example.capsules), sampling.max_related_pairs, sampling.max_pairs)
        related = rng.sample(list(example.capsules), most_related)
        others = [(a, b) for a, b in example.scene.all_pairs().tolist() if (a, b) not in example.capsules]
        background = rng.sample(others, min(len(others), sampling.max_pairs - len(related)))
        targets = torch.tensor(
            [rng.choice(example.capsules[pair]) for pair in related] + [0] * len(background)
        )
        scene = (
            replace(example.scene, grid=self._features.grid(example.photo))
            if example.photo
            else example.scene
        )
        if disturb:
            if sampling.mirror and rng.random() < 0.5 and (self._mirrored[targets] >= 0).all():
                scene, targets = _mirror(scene), self._mirrored[targets]
            scene = self._disturb(scene, rng)
        return scene, torch.tensor(related + background), targets

    def _disturb(self, scene: Scene, rng: random.Random) -> Scene:
        """Hide what a user's record may lack, and move labels towards words that were never seen."""
        sampling = self._recipe.sampling
        if rng.random() < sampling.drop_photo:
            scene = replace(scene, grid=None)
        if rng.random() < sampling.drop_boxes:
            scene = replace(scene, has_box=torch.zeros_like(scene.has_box))
        generator = torch.Generator().manual_seed(rng.getrandbits(62))
        vectors = scene.label_vectors
        noise = functional.normalize(torch.randn(vectors.shape, generator=generator), dim=1)
        kept = vectors.any(dim=1) & (torch.rand(len(scene), generator=generator) >= sampling.drop_label)
        noisy = functional.normalize(vectors + sampling.label_noise * noise, dim=1)
        return replace(scene, label_vectors=noisy * kept.unsqueeze(1))


def _relates_two_objects(graph: SceneGraph) -> bool:
    return any(edge.subject != edge.object for edge in graph.relations)


def _with_relations(samples: Sequence[Sample]) -> list[Sample]:
    kept = [sample for sample in samples if _relates_two_objects(sample.graph)]
    if len(kept) < len(samples):
        logger.info(
            "%d images have no relation between two objects and are left out", len(samples) - len(kept)
        )
    return kept


def _swap_sides(predicate: str) -> str:
    return re.sub(r"\b(left|right)\b", lambda side: "right" if side[0] == "left" else "left", predicate)


def _mirror(scene: Scene) -> Scene:
    x1, y1, x2, y2 = scene.boxes.T
    width = scene.size[0]
    boxes = torch.stack([width - x2, y1, width - x1, y2], dim=1)
    return replace(scene, boxes=boxes, grid=None if scene.grid is None else scene.grid.flip(1))
