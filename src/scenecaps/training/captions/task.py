"""Training the network with a copy head by cross-entropy: each caption teaches the steps closest to it."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.captions.constraint import Constraint
from scenecaps.models.captions.copying import CopyingWriter, constraint_of
from scenecaps.models.captions.following import follow, spans_of_words
from scenecaps.models.captions.inputs import read_label
from scenecaps.models.captions.parts import END, JOINERS, Facts, Link, Part, Thing
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.runtimes import InTorch, as_tensors
from scenecaps.training.captions import explaining
from scenecaps.training.captions.base import Base
from scenecaps.training.captions.graphs import Example, captioned_graphs
from scenecaps.training.captions.model import build_model
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import CaptionRecipe

PADDING = -100
SWAPPED_SHARE = 0.5  # of the labels of an edited example
DETECTED = (0.6, 1.0, 1.0)  # the lowest, highest and commonest score of an object that is there


class Pair(NamedTuple):
    graph: SceneGraph
    caption: str
    parsed: SceneGraph | None


def padded(plans: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Each step's previous one and the step itself, both [plans, most steps]."""
    steps = np.full((len(plans), max(1, *map(len, plans))), PADDING)
    for row, plan in zip(steps, plans, strict=True):
        row[: len(plan)] = plan
    return np.pad(steps[:, :-1].clip(min=0), ((0, 0), (1, 0)), constant_values=JOINERS.index(END)), steps


class CopyTask:
    batches = staticmethod(shuffled_batches)

    def __init__(
        self,
        recipe: CaptionRecipe,
        base: Base | None,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        out: Path,
        device: torch.device,
    ) -> None:
        self._recipe = recipe
        examples = list(self._tellable(captioned_graphs(train, recipe, out, device, training=True)))
        if not examples:
            raise ScenecapsError(
                f"{data_folder}: no training record has both a labelled object and `references`"
            )
        held_out = list(self._tellable(captioned_graphs(validation, recipe, out, device, training=False)))
        self.graphs, self._validation_graphs = (
            [one.graph for one in examples],
            [one.graph for one in held_out],
        )
        self.train, self.validation = self._pairs(examples), self._pairs(held_out)
        graphs = (graph for one in examples for graph in (one.graph, *one.parsed))
        expected = GraphModels.load(out, device).vocabularies
        self.settings, self.network = build_model(recipe, graphs, base, expected)
        self.writer, self._known = (
            CopyingWriter(self.settings, InTorch(self.network)),
            set(self.settings.stored_words),
        )

    def _tellable(self, examples: Sequence[Example]) -> Iterator[Example]:
        """A data set's boxes get scores, as detections have, or a caption would have to name them all."""
        for number, example in enumerate(examples):
            rng, graph = random.Random(number), example.graph
            objects = [
                item.model_copy(update={"score": rng.triangular(*DETECTED)})
                if item.box and item.score is None
                else item
                for item in graph.objects
            ]
            graph = graph.model_copy(update={"objects": objects})
            if constraint_of(Facts(graph), self._recipe.assembly):
                yield example._replace(graph=graph)

    def _pairs(self, examples: Sequence[Example]) -> list[Pair]:
        return [
            Pair(graph, caption, parsed[place] if parsed else None)
            for graph, _, parsed in examples
            for place, caption in enumerate(
                (graph.references or [])[: self._recipe.sampling.captions_an_image]
            )
        ]

    def constraint(self, graph: SceneGraph) -> Constraint:
        constraint = self.writer.constraint(Facts(graph))
        assert constraint
        return constraint

    def loss(
        self, network: nn.Module, examples: Sequence[Pair], seeds: Sequence[int], total: Total
    ) -> Tensor:
        """Eq. 8, averaged over steps. The constraint is not applied, so the network learns it."""
        constraints, plans, swapped = [], [], dict[Part, str]()
        for pair, seed in zip(examples, seeds, strict=True):
            rng = random.Random(seed)
            constraint = self._disturbed(pair, rng) if network.training else self.constraint(pair.graph)
            constraints.append(constraint)
            plans.append(
                follow(constraint, spans_of_words(constraint.content, pair.caption), pair.caption) or []
            )
            swapped |= self.swaps(constraint.content.parts, network.training, rng)
        inputs = as_tensors(self.writer.inputs(constraints, swapped=swapped), self.network)
        previous, steps = as_tensors(padded(plans), self.network)
        logits = network(inputs, previous, torch.arange(len(plans), device=steps.device))  # [B, T, S]
        summed = functional.cross_entropy(
            logits.flatten(0, 1), steps.flatten(), ignore_index=PADDING, reduction="sum"
        )
        return summed / total((steps != PADDING).sum()).clamp(min=1)

    def _disturbed(self, pair: Pair, rng: random.Random) -> Constraint:
        sampling, graph = self._recipe.sampling, pair.graph
        if pair.parsed and rng.random() < sampling.parsed:
            is_typed = rng.random() < sampling.typed
            graph = explaining.typed(pair.parsed) if is_typed else explaining.joined(pair.parsed, graph, rng)
        elif rng.random() < sampling.drop_relations:
            graph = graph.model_copy(update={"relations": []})
        if rng.random() < sampling.drop_boxes:
            graph = graph.model_copy(update={"image": None})
        return self.writer.constraint(Facts(graph)) or self.constraint(pair.graph)

    def swaps(self, parts: Sequence[Part], training: bool, rng: random.Random) -> dict[Part, str]:
        """A step is a pointer, so any label will do. One that is too rare to be stored always goes."""
        share = SWAPPED_SHARE if training and rng.random() < self._recipe.sampling.edits else 0
        pools = {Thing: self.settings.objects, Link: self.settings.predicates}
        return {
            part: rng.choice(pools.get(type(part), self.settings.attributes))
            for part in parts
            if read_label(part) not in self._known or rng.random() < share
        }

    def validation_figures(self) -> dict[str, float]:
        graphs = self._validation_graphs
        self.network.eval()
        captions = Captioner(self.settings, self.writer).captions(graphs)
        images = [
            CaptionedImage(one.text, graph.references or [])
            for one, graph in zip(captions, graphs, strict=True)
        ]
        scores = CaptionScores(images).scores()
        return {name: scores[name] for name in ("BLEU-4", "ROUGE-L", "CIDEr")}
