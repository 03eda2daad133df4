"""Training the interaction model."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import INTERACTIONS, SceneGraph, SceneObject, plain_label
from scenecaps.evaluation.metrics.role_ap import RoleScores
from scenecaps.formats.common.files import read_lines
from scenecaps.language.lexicon import lexicon
from scenecaps.language.relabelling import with_known_labels
from scenecaps.models.interactions.network import InteractionNetwork
from scenecaps.models.interactions.predictor import InteractionPredictor, pairs_of, sureness_of, with_sureness
from scenecaps.models.interactions.selection import Actions
from scenecaps.models.interactions.settings import InteractionSettings, Verb
from scenecaps.models.relations.scene import Scene
from scenecaps.models.runtimes import InTorch
from scenecaps.pretrained.labels import LabelVectors, as_stored, encode_labels
from scenecaps.pretrained.quality import QUALITIES
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample, with_detections
from scenecaps.training.guesses import Guesses, guesses_of
from scenecaps.training.interactions.detected import on_detections
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import InteractionRecipe
from scenecaps.training.relations.pair_sampling import disturbed

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    scene: Scene
    photo: Path | None
    people: Tensor  # [O]: whether the object is a labelled person
    pairs: np.ndarray  # [P, 2]: each labelled person with every other object
    edges: Tensor  # [P, verbs with an object], 0 or 1
    attributes: Tensor  # [O, verbs without]
    sureness: np.ndarray  # [O]
    detected: "Example | None" = None  # the same image, with a detector's boxes


def _labelled_people(graph: SceneGraph) -> list[int]:
    """An unlabelled person may be doing anything, so is no example, only part of the scene."""
    return [
        position
        for position, item in enumerate(graph.objects)
        if lexicon().is_person(item.label) and INTERACTIONS not in (item.unlabelled or ())
    ]


def _edges(graph: SceneGraph) -> list[tuple[int, int, Verb]]:
    positions = {item.id: position for position, item in enumerate(graph.objects)}
    people = _labelled_people(graph)
    return [
        (positions[edge.subject], positions[edge.object], (plain_label(edge.predicate), edge.role))
        for edge in graph.relations
        if positions[edge.subject] in people and edge.subject != edge.object
    ]


def _attributes(graph: SceneGraph) -> list[tuple[int, Verb]]:
    """Only an attribute with a role is an action."""
    return [
        (person, (plain_label(tag.label), tag.role))
        for person in _labelled_people(graph)
        for tag in graph.objects[person].attributes
        if tag.role
    ]


class InteractionTask:
    batches = staticmethod(shuffled_batches)

    def __init__(
        self,
        recipe: InteractionRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        device: torch.device,
    ) -> None:
        self._recipe = recipe
        can_see = "visual" in recipe.network.streams and any(sample.photo for sample in train)
        train, self._validation_samples = (
            [one if can_see else replace(one, photo=None) for one in part if _labelled_people(one.graph)]
            for part in (train, validation)
        )
        train, self._validation_samples = (
            with_detections(part, device, quality=QUALITIES["balanced"])
            for part in (train, self._validation_samples)
        )
        graphs = [sample.graph for sample in train]
        edges = sorted({verb for graph in graphs for *_, verb in _edges(graph)}, key=str)
        if not edges:
            raise ScenecapsError(
                f"{data_folder}: no training record has a relation whose subject is a person"
            )
        self._features = FeatureCache(recipe.network.visual_encoder, device)
        self._features.fill([one.photo for one in (*train, *self._validation_samples) if one.photo])
        photo = next((sample.photo for sample in train if sample.photo), None)
        if photo is None and recipe.network.streams == ["visual"]:
            raise ScenecapsError(f"{data_folder}: this recipe needs photos, and none was found")
        extra = read_lines(data_folder / recipe.extra_labels) if recipe.extra_labels else []
        objects = (item for one in train for item in (*one.graph.objects, *(one.detections or ())))
        names = (item.label for item in objects if item.label)
        labels = sorted(set(map(plain_label, (*names, *extra))))
        vectors = as_stored(encode_labels(recipe.network.label_encoder, labels))
        self.settings = InteractionSettings(
            network=recipe.network,
            output=recipe.output,
            edges=edges,
            attributes=sorted({verb for graph in graphs for _, verb in _attributes(graph)}, key=str),
            labels=labels,
            label_size=vectors.shape[1],
            visual_size=self._features.grid(photo).shape[2] if photo else None,
        )
        torch.manual_seed(recipe.training.seed)
        self.network = InteractionNetwork(self.settings)
        self.network.label_vectors.copy_(torch.from_numpy(vectors))
        self._vectors = LabelVectors(recipe.network.label_encoder, labels, vectors)
        self.train = list(map(self._example, train))
        self.validation = list(map(self._example, self._validation_samples))

    def _example(self, sample: Sample) -> Example:
        example = self._example_of(sample.graph, sample.photo)
        detected = on_detections(sample.graph, sample.detections or [])
        if not _labelled_people(detected):
            return example
        return replace(example, detected=self._example_of(detected, sample.photo))

    def _example_of(self, graph: SceneGraph, photo: Path | None) -> Example:
        settings = self.settings
        count, people = len(graph.objects), _labelled_people(graph)
        edges = torch.zeros(count, count, len(settings.edges))
        for subject, target, verb in _edges(graph):
            if verb in settings.edges:
                edges[subject, target, settings.edges.index(verb)] = 1
        attributes = torch.zeros(count, len(settings.attributes))
        for person, verb in _attributes(graph):
            if verb in settings.attributes:
                attributes[person, settings.attributes.index(verb)] = 1
        pairs = pairs_of(people, count)
        scene = Scene.from_graph(with_known_labels(graph, settings.labels), self._vectors)
        labelled = torch.isin(torch.arange(count), torch.tensor(people))
        of_pairs = edges[*torch.from_numpy(pairs).T]
        return Example(scene, photo, labelled, pairs, of_pairs, attributes, sureness_of(graph))

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        """Binary cross-entropy of every verb, summed for each labelled person."""
        examples, scenes = zip(*map(self._drawn, examples, seeds, repeat(network.training)), strict=True)
        edges, attributes = network(scenes, [example.pairs for example in examples])
        people, true_edges, true_attributes = (
            torch.cat([getattr(example, name) for example in examples]).to(edges.device)
            for name in ("people", "edges", "attributes")
        )
        logits = torch.cat([edges.flatten(), attributes[people, : true_attributes.shape[1]].flatten()])
        targets = torch.cat([true_edges.flatten(), true_attributes[people].flatten()])
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / total(
            people.sum()
        )

    def _drawn(self, example: Example, seed: int, disturb: bool) -> tuple[Example, Scene]:
        rng, sampling = random.Random(seed), self._recipe.sampling
        if example.detected and rng.random() < sampling.detected:
            example = example.detected
        scene = replace(example.scene, grid=self._features.grid(example.photo) if example.photo else None)
        scene = disturbed(scene, sampling, rng) if disturb else scene
        return example, with_sureness(scene, example.sureness, self.settings)

    def guesses(self) -> Guesses:
        predictor = InteractionPredictor(self.settings, InTorch(self.network.eval()))
        return guesses_of(predictor, self._validation_samples, self._features)

    def validation_figures(self) -> dict[str, float]:
        """Role AP of all scored actions, and the F1 of those that a graph would show."""
        predictor = InteractionPredictor(self.settings, InTorch(self.network.eval()))
        true = [(sample, sample.graph.objects) for sample in self._validation_samples]
        figures = self._figures(predictor.score_all, true, "role-AP")
        figures |= self._figures(predictor.actions_of_all, true, "edge-F1")
        if found := [(one, one.detections) for one in self._validation_samples if one.detections is not None]:
            on_found = self._figures(predictor.score_all, found, "role-AP-1")
            figures |= {f"{name} on detections": value for name, value in on_found.items()}
        return figures

    def _figures(
        self,
        predict: Callable[[Sequence[SceneGraph], Sequence[np.ndarray | None]], list[Actions]],
        images: Sequence[tuple[Sample, list[SceneObject]]],
        prefix: str,
    ) -> dict[str, float]:
        predicted = []
        for sample, given in images:
            objects = [item.model_copy(update={"attributes": []}) for item in given]
            predicted.append(graph := SceneGraph(image=sample.graph.image, objects=objects))
            predict([graph], [self._features.grid(sample.photo) if sample.photo else None])[0].add_to(graph)
        scores = RoleScores([sample.graph for sample, _ in images], enumerate(predicted)).scores()
        return {name: value for name, value in scores.items() if name.startswith(prefix)}
