"""What the paper's head learns from: each caption teaches its own words."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from scenecaps.models.captions.assembly import CaptionGraph, assemble
from scenecaps.models.captions.captioner import GRAPHS_AT_ONCE
from scenecaps.models.captions.search import END, Plan, Problem
from scenecaps.models.captions.vocabulary import SPECIAL_WORDS, UNKNOWN, tokenize
from scenecaps.models.captions.word_rules import WordRules
from scenecaps.models.captions.word_writer import WordWriter
from scenecaps.models.runtimes import InTorch
from scenecaps.training.cache import FeatureCache
from scenecaps.training.captions.base import Base
from scenecaps.training.captions.graphs import Example
from scenecaps.training.captions.head import Image, Pair, Words
from scenecaps.training.captions.label_edits import Editor
from scenecaps.training.captions.model import vocabulary_model
from scenecaps.training.recipe import CaptionRecipe


class VocabularyHead:
    @staticmethod
    def read(
        examples: Sequence[Example], recipe: CaptionRecipe, device: torch.device
    ) -> Iterator[Image[CaptionGraph]]:
        features = FeatureCache(recipe.network.visual_encoder, device)
        photos = [one.photo if recipe.network.global_feature else None for one in examples]
        features.fill(list(filter(None, photos)))
        for one, photo in zip(examples, photos, strict=True):
            graph = assemble(one.graph, recipe.assembly, features.grid(photo) if photo else None)
            if graph.nodes and (references := list(filter(tokenize, one.graph.references or ()))):
                yield Image(graph, references)

    def __init__(
        self,
        recipe: CaptionRecipe,
        base: Base | None,
        images: Sequence[Image[CaptionGraph]],
        data_folder: Path,
        out: Path,
        device: torch.device,
    ) -> None:
        graphs = [one.graph for one in images]
        captions = [tokenize(text) for one in images for text in one.references]
        self.settings, self.network = vocabulary_model(recipe, graphs, captions, base, data_folder)
        self._writer = WordWriter(self.settings, InTorch(self.network))
        self._sampling, self._editor = recipe.sampling, Editor(self.settings)

    def pairs(self, images: Sequence[Image[CaptionGraph]]) -> list[Pair[CaptionGraph]]:
        known = self._writer.rows.objects  # validation may hold new labels
        readable = (one for one in images if all(node.label in known for node in one.graph.nodes))
        return [Pair(one.graph, text) for one in readable for text in one.references]

    def batches(
        self, pairs: Sequence[Pair[CaptionGraph]], size: int, rng: random.Random
    ) -> list[Sequence[Pair[CaptionGraph]]]:
        """Captions of like length go together, since the decoder runs to the longest of a batch."""
        ordered = sorted(pairs, key=lambda pair: len(tokenize(pair.caption)) + 3 * rng.random())
        starts = list(range(0, len(ordered), size))
        rng.shuffle(starts)
        return [ordered[start : start + size] for start in starts]

    def targets(
        self, pairs: Sequence[Pair[CaptionGraph]], rngs: Sequence[random.Random], training: bool
    ) -> tuple[list[np.ndarray], list[Sequence[int]]]:
        """A caption that is cut short has no end."""
        read = [(pair.graph, [tokenize(pair.caption)]) for pair in pairs]
        if training:
            read = [self._disturbed(*one, rng) for one, rng in zip(read, rngs, strict=True)]
        most, numbers = self._sampling.max_words, self._writer.rules.rows
        return self._writer.rows.inputs([graph for graph, _ in read]), [
            [numbers.get(word, UNKNOWN) for word in words[:most]] + [END] * (len(words) <= most)
            for _, (words,) in read
        ]

    def problems(
        self, images: Sequence[Image[CaptionGraph]], rngs: Sequence[random.Random]
    ) -> tuple[list[np.ndarray], list[Problem[WordRules]], list[list[Words]]]:
        read = (
            self._disturbed(one.graph, self.references(one), rng)
            for one, rng in zip(images, rngs, strict=True)
        )
        graphs, references = zip(*read, strict=True)
        return self._writer.rows.inputs(graphs), list(map(self._writer.problem, graphs)), list(references)

    def references(self, image: Image[CaptionGraph]) -> list[Words]:
        """Each with the end, so that the reward sees how a caption ends."""
        return [[*tokenize(text), SPECIAL_WORDS[END]] for text in image.references]

    def said(self, problem: Problem[WordRules], plan: Plan) -> tuple[Words, float]:
        return [self.settings.words[word] for word in plan], 0.0

    def texts(self, graphs: Sequence[CaptionGraph]) -> list[str]:
        batches = (graphs[start : start + GRAPHS_AT_ONCE] for start in range(0, len(graphs), GRAPHS_AT_ONCE))
        return [text for some in batches for text in self._writer.texts(some, self.settings.search.beam_size)]

    def _disturbed(
        self, graph: CaptionGraph, captions: list[Words], rng: random.Random
    ) -> tuple[CaptionGraph, list[Words]]:
        """Hide what a typed graph may lack, and edit it as a person might."""
        if rng.random() < self._sampling.drop_boxes:
            graph = replace(graph, nodes=tuple(replace(node, box=None) for node in graph.nodes))
        if rng.random() < self._sampling.drop_relations:
            graph = replace(graph, edges=())
        if rng.random() < self._sampling.drop_photo:
            graph = replace(graph, summary=None)
        if rng.random() < self._sampling.edits:
            return self._editor.edited(graph, captions, rng)
        return graph, captions
