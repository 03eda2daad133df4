"""Training CAPSGG and its baselines for PredCls, SGCls and SGDet."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import plain_label
from scenecaps.models.relations.losses import cross_entropies, group_loss, margin_losses
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.runtimes import InTorch
from scenecaps.pretrained.labels import LabelVectors
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample, with_detections
from scenecaps.training.guesses import Guesses, guesses_of
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import RelationRecipe
from scenecaps.training.relations.examples import NO_CLASS, Example, make_example
from scenecaps.training.relations.model import build_model, capsule_numbers, label_vectors, load_base
from scenecaps.training.relations.pair_sampling import Draw, PairSampler
from scenecaps.training.relations.validation import benchmark_graphs, measure_recall

logger = logging.getLogger(__name__)

SYNONYM = 0.8  # the cosine of two phrases' label vectors


class RelationTask:
    batches = staticmethod(shuffled_batches)

    def __init__(
        self,
        recipe: RelationRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        device: torch.device,
    ) -> None:
        self._recipe = recipe
        train, validation = with_detections(train, device), with_detections(validation, device)
        base = load_base(recipe, data_folder)
        architecture = base.settings.network if base else recipe.network
        can_see = base.settings.visual_size if base else "visual" in architecture.streams
        if not can_see or architecture.head == "frequency":
            train, validation = ([replace(one, photo=None) for one in part] for part in (train, validation))
        train, validation = self._useful(train), self._useful(validation)
        if not any(map(_has_relation, train)):
            raise ScenecapsError(f"{data_folder}: the training data holds no relation between two objects")

        self._features = FeatureCache(architecture.visual_encoder, device)
        photo = next((sample.photo for sample in train if sample.photo), None)
        if photo is None and (recipe.task == "sgcls" or architecture.streams == ["visual"]):
            raise ScenecapsError(f"{data_folder}: this recipe needs photos, and none was found")
        self._features.fill([sample.photo for sample in (*train, *validation) if sample.photo])
        visual_size = self._features.grid(photo).shape[2] if photo else None
        self.settings, self.network = build_model(recipe, train, validation, data_folder, base, visual_size)

        vectors = LabelVectors(
            None, self.settings.labels, self.network.label_vectors.numpy(), architecture.broader_share
        )
        capsule_of = capsule_numbers(self.settings.predicates, base)
        # An open head learns from further phrases too. Their numbers follow those of its own predicates.
        said = {plain_label(edge.predicate) for sample in train for edge in sample.graph.relations}
        phrases = [*self.settings.predicates, *sorted(said - capsule_of.keys())]
        capsule_of = {words: number for number, words in enumerate(phrases, 1)} | capsule_of
        self._phrases = (
            label_vectors(architecture, phrases, data_folder) if architecture.head == "open" else None
        )
        class_of = {label: number for number, label in enumerate(self.settings.classes)}
        self.train = [make_example(sample, vectors, capsule_of, class_of) for sample in train]
        self.validation = [make_example(sample, vectors, capsule_of, class_of) for sample in validation]
        self._samples = train, validation
        self._sampler = PairSampler(recipe.sampling, phrases, overlapping=recipe.protocol.overlap)

    def _useful(self, samples: Sequence[Sample]) -> list[Sample]:
        """In SGCls, an image without a relation still teaches its objects' labels."""
        sgcls = self._recipe.task == "sgcls"
        kept = [one for one in samples if _has_relation(one) or (sgcls and one.photo and one.graph.objects)]
        if left_out := len(samples) - len(kept):
            logger.info("%s images have no relation between two objects and are left out", f"{left_out:,}")
        if sizeless := sum(
            not one.graph.size and any(item.box for item in one.graph.objects) for one in kept
        ):
            logger.warning("%d images have neither a size nor a photo, so their boxes are not read", sizeless)
        return kept

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        """The text stream reads the true labels in SGCls too: a triplet with a wrong label is lost anyway."""
        settings = self._recipe.loss
        draws = [
            self._draw(example, random.Random(seed), disturb=network.training)
            for example, seed in zip(examples, seeds, strict=True)
        ]
        scenes, pairs, drawn_targets = zip(*draws, strict=True)
        targets, known = torch.cat(drawn_targets), len(self.settings.predicates) + 1
        if self._phrases is None:
            values, logits = network(scenes, pairs, classify=bool(self.settings.classes))
            targets, spared = targets.to(values.device), None
            places = targets
        else:
            asked = self._asked(targets, total)
            values, logits = network(
                scenes, pairs, self._phrases[asked[known:] - 1], classify=bool(self.settings.classes)
            )
            spared = self._also_true(examples, pairs, asked).to(values.device)
            targets, places = targets.to(values.device), torch.from_numpy(asked.searchsorted(targets.numpy()))
        if self.settings.network.head == "softmax":
            losses = cross_entropies(values, targets)
        else:
            losses = margin_losses(values, places.to(values.device), settings, spared)
        groups = targets.clamp(max=known)  # the further phrases are one group
        loss = group_loss(
            losses, groups, total(torch.bincount(groups, minlength=known + 1)), settings.group_power
        )
        if logits is None:
            return loss
        classes = torch.cat(
            [
                torch.where(
                    torch.from_numpy(scene.has_box & (scene.grid is not None)), example.classes, NO_CLASS
                )
                for scene, example in zip(scenes, examples, strict=True)
            ]
        ).to(values.device)
        summed = functional.cross_entropy(logits, classes, ignore_index=NO_CLASS, reduction="sum")
        return loss + settings.object_weight * summed / total((classes != NO_CLASS).sum()).clamp(min=1)

    def _asked(self, targets: Tensor, total: Total) -> np.ndarray:
        """The numbers of a step's capsules: the model's own, and those of the phrases in the whole batch."""
        assert self._phrases is not None
        counts = total(
            torch.bincount(targets, minlength=len(self._phrases) + 1).to(self.network.label_vectors.device)
        )
        counts[: len(self.settings.predicates) + 1] = 1
        return np.flatnonzero(counts.cpu().numpy())

    def _also_true(
        self, examples: Sequence[Example], pairs: Sequence[np.ndarray], asked: np.ndarray
    ) -> Tensor:
        """[P, asked]: a pair's other wordings and their near synonyms, whose capsules it must not shorten."""
        assert self._phrases is not None
        said = np.zeros((sum(map(len, pairs)), len(asked)), bool)
        own = (
            example.related.get((a, b))
            for example, ends in zip(examples, pairs, strict=True)
            for a, b in ends.tolist()
        )
        is_further = asked > len(self.settings.predicates)
        for row, numbers in enumerate(own):
            if numbers:
                cosines = self._phrases[np.subtract(numbers, 1)] @ self._phrases[asked[1:] - 1].T
                are_further = np.greater(numbers, len(self.settings.predicates))[:, None] | is_further[1:]
                said[row, 1:] = ((cosines > SYNONYM) & are_further).any(axis=0)
                said[row] |= np.isin(asked, numbers) & are_further.any()
        return torch.from_numpy(said)

    def guesses(self) -> Guesses:
        predictor = RelationPredictor(self.settings, InTorch(self.network.eval()))
        return guesses_of(predictor, self._samples[1], self._features)

    def validation_figures(self) -> dict[str, float]:
        """The figures that the validation data defines, as `evaluate relations` would give them."""
        train, validation = self._samples
        predictor = RelationPredictor(self.settings, InTorch(self.network.eval()))
        predicted = benchmark_graphs(predictor, validation, self._features, self._recipe.task)
        own = self.settings.predicates if self._recipe.data.other_predicates else ()
        scores = measure_recall(train, validation, predicted, own).scores()
        return {name: value for name, value in scores.items() if value is not None}

    def _draw(self, example: Example, rng: random.Random, *, disturb: bool) -> Draw:
        if example.photo:
            example = replace(example, scene=replace(example.scene, grid=self._features.grid(example.photo)))
        draw = self._sampler.draw(example, rng)
        return self._sampler.disturb(draw, rng) if disturb else draw


def _has_relation(sample: Sample) -> bool:
    return any(edge.subject != edge.object for edge in sample.graph.relations)
