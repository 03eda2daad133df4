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
from scenecaps.models.captions import vocabulary
from scenecaps.models.captions.assembly import CaptionGraph
from scenecaps.models.captions.batch import GraphBatch, LabelRows
from scenecaps.models.captions.captioner import Captioner
from scenecaps.training.captions.edits import Editor
from scenecaps.training.captions.graphs import Captioned, captioned_graphs
from scenecaps.training.captions.model import build_model, load_base
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total
from scenecaps.training.recipe import CaptionRecipe

GRAPHS_AT_ONCE = 64
PADDING = -100
Pairs = list[tuple[CaptionGraph, list[str]]]


@dataclass(frozen=True)
class Example:
    graph: CaptionGraph
    words: list[str]


class CaptionTask:
    def __init__(
        self,
        recipe: CaptionRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        out: Path,
        device: torch.device,
    ) -> None:
        base, recipe = load_base(recipe, data_folder)
        self._recipe = recipe
        self.train_graphs = captioned_graphs(train, recipe, out, device, training=True)
        self._validation_graphs = captioned_graphs(validation, recipe, out, device, training=False)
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
        captioner = Captioner(self.settings, self.network)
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


def _pairs(graphs: Captioned) -> Pairs:
    return [
        (graph, words)
        for graph, references in graphs
        for words in map(vocabulary.tokenize, references)
        if words
    ]
