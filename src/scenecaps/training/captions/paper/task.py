"""Training SG2Caps with cross-entropy."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scenecaps.core.errors import ScenecapsError
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.models.captions.paper import vocabulary
from scenecaps.models.captions.paper.assembly import CaptionGraph, assemble
from scenecaps.models.captions.paper.batch import GraphBatch, LabelRows
from scenecaps.models.captions.paper.writer import PaperWriter
from scenecaps.training.cache import FeatureCache
from scenecaps.training.captions.base import Base
from scenecaps.training.captions.graphs import Example as Pictured
from scenecaps.training.captions.graphs import captioned_graphs
from scenecaps.training.captions.paper.edits import Editor
from scenecaps.training.captions.paper.model import build_model
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total
from scenecaps.training.recipe import CaptionRecipe

GRAPHS_AT_ONCE = 64
PADDING = -100
Captioned = list[tuple[CaptionGraph, list[str]]]  # each graph with its references
Pairs = list[tuple[CaptionGraph, list[str]]]


@dataclass(frozen=True)
class Example:
    graph: CaptionGraph
    words: list[str]


class PaperTask:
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
        self.train_graphs = _assembled(
            captioned_graphs(train, recipe, out, device, training=True), recipe, device
        )
        self._validation_graphs = _assembled(
            captioned_graphs(validation, recipe, out, device, training=False), recipe, device
        )
        pairs = _pairs(self.train_graphs)
        if not pairs:
            raise ScenecapsError(
                f"{data_folder}: no training record has both a labelled object and `references`"
            )
        graphs, captions = zip(*pairs, strict=True)
        self.settings, self.network = build_model(recipe, graphs, captions, data_folder, base)
        self._rows, self._editor = LabelRows(self.settings), Editor(self.settings)
        self._numbers = {word: number for number, word in enumerate(self.settings.words)}
        self.train = self._examples(pairs)
        self.validation = self._examples(_pairs(self._validation_graphs))

    def _examples(self, pairs: Pairs) -> list[Example]:
        known = self._rows.objects  # validation may hold new labels
        return [Example(*pair) for pair in pairs if all(node.label in known for node in pair[0].nodes)]

    def _numbered(self, caption: list[str]) -> Tensor:
        """From the opening boundary on. A caption that is cut short has no closing one."""
        most = self._recipe.sampling.max_words
        words = [self._numbers.get(word, vocabulary.UNKNOWN) for word in caption[:most]]
        return torch.tensor([vocabulary.BOUNDARY, *words, *[vocabulary.BOUNDARY] * (len(caption) <= most)])

    def batches(self, examples: Sequence[Example], size: int, rng: random.Random) -> list[Sequence[Example]]:
        """Captions of like length go together, since the decoder runs to the longest of a batch."""
        ordered = sorted(examples, key=lambda example: len(example.words) + 3 * rng.random())
        batches: list[Sequence[Example]] = [
            ordered[start : start + size] for start in range(0, len(ordered), size)
        ]
        rng.shuffle(batches)
        return batches

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        """Eq. 8, averaged over words."""
        pairs = [(example.graph, [example.words]) for example in examples]
        if network.training:
            pairs = [
                self.disturbed(*pair, random.Random(seed)) for pair, seed in zip(pairs, seeds, strict=True)
            ]
        graphs = [graph for graph, _ in pairs]
        words = pad_sequence([self._numbered(caption) for _, (caption,) in pairs], True, PADDING)
        words = words.to(self.network.label_vectors.device)
        logits = network(GraphBatch.of(graphs, self._rows), words[:, :-1].clamp(min=0))  # [B, T, V]
        targets = words[:, 1:].flatten()
        summed = functional.cross_entropy(
            logits.flatten(0, 1), targets, ignore_index=PADDING, reduction="sum"
        )
        return summed / total((targets != PADDING).sum())

    def validation_figures(self) -> dict[str, float]:
        captioner = PaperWriter(self.settings, self.network.eval())
        graphs, references = zip(*self._validation_graphs, strict=True)
        texts = chain.from_iterable(
            captioner.texts(graphs[start : start + GRAPHS_AT_ONCE])
            for start in range(0, len(graphs), GRAPHS_AT_ONCE)
        )
        scores = CaptionScores(list(map(CaptionedImage, texts, references))).scores()
        return {name: scores[name] for name in ("BLEU-4", "ROUGE-L", "CIDEr")}

    def disturbed(
        self, graph: CaptionGraph, captions: list[list[str]], rng: random.Random
    ) -> tuple[CaptionGraph, list[list[str]]]:
        """Hide what a typed graph may lack, and edit it as a person might."""
        if rng.random() < self._recipe.sampling.drop_boxes:
            graph = replace(graph, nodes=tuple(replace(node, box=None) for node in graph.nodes))
        if rng.random() < self._recipe.sampling.drop_relations:
            graph = replace(graph, edges=())
        if rng.random() < self._recipe.sampling.drop_photo:
            graph = replace(graph, summary=None)
        if rng.random() < self._recipe.sampling.edits:
            return self._editor.edited(graph, captions, rng)
        return graph, captions


def _assembled(examples: Sequence[Pictured], recipe: CaptionRecipe, device: torch.device) -> Captioned:
    features = FeatureCache(recipe.network.visual_encoder, device)
    photos = [one.photo if recipe.network.global_feature else None for one in examples]
    features.fill(list(filter(None, photos)))
    assembled = (
        (
            assemble(one.graph, recipe.assembly, features.grid(photo) if photo else None),
            one.graph.references or [],
        )
        for one, photo in zip(examples, photos, strict=True)
    )
    return [(graph, references) for graph, references in assembled if graph.nodes]


def _pairs(graphs: Captioned) -> Pairs:
    return [
        (graph, words)
        for graph, references in graphs
        for words in map(vocabulary.tokenize, references)
        if words
    ]
