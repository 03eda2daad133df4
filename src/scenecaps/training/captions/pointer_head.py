"""What the pointer head learns from: each caption teaches the allowed steps that come closest to it."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.tokens import metric_words
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.captions.constraint import Constraint
from scenecaps.models.captions.copying import CopyingWriter, tellable
from scenecaps.models.captions.following import follow
from scenecaps.models.captions.inputs import Inputs, read_label
from scenecaps.models.captions.pairs import pairs_in
from scenecaps.models.captions.parts import Facts, Link, Part, Thing
from scenecaps.models.captions.search import END, Plan, Problem
from scenecaps.models.captions.wording import written
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.runtimes import InTorch
from scenecaps.training.captions import explaining
from scenecaps.training.captions.base import Base, stopped_sizes
from scenecaps.training.captions.graphs import Example, is_text
from scenecaps.training.captions.head import Image, Pair, Words
from scenecaps.training.captions.model import pointer_model
from scenecaps.training.loop import shuffled_batches
from scenecaps.training.recipe import CaptionRecipe

SWAPPED_SHARE = 0.5  # of the labels of an edited example
DETECTED = (0.6, 1.0, 1.0)  # the lowest, highest and commonest score of an object that is there


class PointerHead:
    batches = staticmethod(shuffled_batches)

    @staticmethod
    def read(
        examples: Sequence[Example], recipe: CaptionRecipe, device: torch.device
    ) -> Iterator[Image[SceneGraph]]:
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
            if tellable(Facts(graph), recipe.assembly):
                yield Image(graph, graph.references or [], example.parsed)

    def __init__(
        self,
        recipe: CaptionRecipe,
        base: Base | None,
        images: Sequence[Image[SceneGraph]],
        data_folder: Path,
        out: Path,
        device: torch.device,
    ) -> None:
        graphs = (graph for one in images for graph in (one.graph, *one.parsed))
        expected = GraphModels.load(out, device).vocabularies
        pairs = pairs_in(graph for one in images for graph in one.parsed or [one.graph] * is_text(one.graph))
        self.settings, self.network = pointer_model(recipe, graphs, base, expected, pairs, stopped_sizes(out))
        self._writer = CopyingWriter(self.settings, InTorch(self.network))
        self._sampling, self._known = recipe.sampling, set(self.settings.stored_words)

    def pairs(self, images: Sequence[Image[SceneGraph]]) -> list[Pair[SceneGraph]]:
        return [
            Pair(graph, caption, parsed[place] if parsed else None)
            for graph, references, parsed in images
            for place, caption in enumerate(references[: self._sampling.captions_an_image])
        ]

    def targets(
        self, pairs: Sequence[Pair[SceneGraph]], rngs: Sequence[random.Random], training: bool
    ) -> tuple[Inputs, list[Sequence[int]]]:
        constraints = [
            self._disturbed(pair, rng) if training else self._constraint(pair.graph)
            for pair, rng in zip(pairs, rngs, strict=True)
        ]
        return self._inputs(constraints, rngs, training), [
            follow(one, pair.caption) or [] for one, pair in zip(constraints, pairs, strict=True)
        ]

    def problems(
        self, images: Sequence[Image[SceneGraph]], rngs: Sequence[random.Random]
    ) -> tuple[Inputs, list[Problem[Constraint]], list[list[Words]]]:
        """The reward reads the true labels, so the network learns to tell a part whatever it is called."""
        constraints = [self._constraint(one.graph) for one in images]
        problems = list(map(self._writer.problem, constraints))
        return self._inputs(constraints, rngs, True), problems, list(map(self.references, images))

    def references(self, image: Image[SceneGraph]) -> list[Words]:
        return list(map(metric_words, image.references))

    def said(self, problem: Problem[Constraint], plan: Plan) -> tuple[Words, float] | None:
        if plan[-1:] != (END,):
            return None  # something required may be left out
        moves = list(problem.rules.made(plan))
        text = written(problem.rules.grammar.traits, moves).text
        return metric_words(text), sum(1 - move.step.part.score for move in moves if move.step.part)

    def texts(self, graphs: Sequence[SceneGraph]) -> list[str]:
        return [one.text for one in Captioner(self.settings, self._writer).captions(graphs)]

    def _constraint(self, graph: SceneGraph) -> Constraint:
        constraint = self._writer.constraint(Facts(graph))
        assert constraint
        return constraint

    def _disturbed(self, pair: Pair[SceneGraph], rng: random.Random) -> Constraint:
        sampling, graph = self._sampling, pair.graph
        if pair.parsed and rng.random() < sampling.parsed:
            is_typed = rng.random() < sampling.typed
            graph = (
                explaining.typed(pair.parsed, rng) if is_typed else explaining.joined(pair.parsed, graph, rng)
            )
        elif rng.random() < sampling.drop_relations:
            graph = graph.model_copy(update={"relations": []})
        if rng.random() < sampling.drop_boxes:
            graph = graph.model_copy(update={"image": None})
        return self._writer.constraint(Facts(graph)) or self._constraint(pair.graph)

    def _inputs(
        self, constraints: Sequence[Constraint], rngs: Sequence[random.Random], training: bool
    ) -> Inputs:
        """A step is a pointer, so any label will do. One that is too rare to be stored always goes."""
        pools, swapped = {Thing: self.settings.objects, Link: self.settings.predicates}, dict[Part, str]()
        for constraint, rng in zip(constraints, rngs, strict=True):
            share = SWAPPED_SHARE if training and rng.random() < self._sampling.edits else 0
            for part in constraint.content.parts:
                if read_label(part) not in self._known or rng.random() < share:
                    swapped[part] = rng.choice(pools.get(type(part), self.settings.attributes))
        return self._writer.inputs(constraints, swapped)
