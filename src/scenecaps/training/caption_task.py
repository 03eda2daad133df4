"""Training SG2Caps with cross-entropy."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from scenecaps.captions import vocabulary
from scenecaps.captions.assembly import CaptionGraph, GraphBatch, LabelRows, assemble
from scenecaps.captions.network import Sg2Caps
from scenecaps.captions.settings import CaptionSettings
from scenecaps.errors import ScenecapsError
from scenecaps.perception.labels import encode_labels
from scenecaps.relations.predictor import RelationPredictor
from scenecaps.training.cache import with_predicted_relations
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total
from scenecaps.training.recipe import CaptionRecipe

logger = logging.getLogger(__name__)

PADDING = -100
Pairs = list[tuple[CaptionGraph, list[str]]]


@dataclass(frozen=True)
class Example:
    graph: CaptionGraph
    words: list[int]  # from the opening boundary on; a caption that was cut short has no closing one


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
        self._recipe = recipe
        predictor = RelationPredictor.load(out, device) if recipe.sampling.predict_relations else None
        pairs = self._pairs(train, predictor)
        if not pairs:
            raise ScenecapsError(
                f"{data_folder}: no training record has both a labelled object and `references`"
            )
        graphs, captions = zip(*pairs, strict=True)
        words = vocabulary.frequent_words(captions, recipe.sampling.min_word_count)
        closing = vocabulary.closing_words(captions, words)
        if not closing:
            raise ScenecapsError(
                f"{data_folder}: too few captions for min_word_count; lower it in the recipe"
            )
        objects = sorted({node.label for graph in graphs for node in graph.nodes})
        predicates = sorted({predicate for graph in graphs for _, predicate, _ in graph.edges})
        attributes = sorted({label for graph in graphs for node in graph.nodes for label in node.attributes})
        vectors = encode_labels(recipe.network.label_encoder, [*objects, *predicates, *attributes])
        self.settings = CaptionSettings(
            network=recipe.network,
            assembly=recipe.assembly,
            search=recipe.search,
            words=words,
            closing_words=closing,
            objects=objects,
            predicates=predicates,
            attributes=attributes,
            label_size=vectors.shape[1],
        )
        torch.manual_seed(recipe.training.seed)
        self.network = Sg2Caps(self.settings)
        self.network.label_vectors.copy_(vectors)
        self._rows = LabelRows(self.settings)
        self.train = self._examples(pairs)
        self.validation = self._examples(self._pairs(validation, predictor))

    def _pairs(self, samples: Sequence[Sample], predictor: RelationPredictor | None) -> Pairs:
        graphs = [
            sample.graph
            for sample in samples
            if sample.graph.references and any(item.label for item in sample.graph.objects)
        ]
        if len(graphs) < len(samples):
            logger.info("%d images lack objects or captions and are left out", len(samples) - len(graphs))
        pairs = []
        for graph in with_predicted_relations(graphs, predictor) if predictor else graphs:
            assembled = assemble(graph, self._recipe.assembly)
            pairs += [
                (assembled, words) for words in map(vocabulary.tokenize, graph.references or []) if words
            ]
        return pairs

    def _examples(self, pairs: Pairs) -> list[Example]:
        numbers = {word: number for number, word in enumerate(self.settings.words)}
        most = self._recipe.sampling.max_words
        examples = []
        for graph, caption in pairs:
            if all(node.label in self._rows.objects for node in graph.nodes):  # validation may hold new ones
                words = [numbers.get(word, vocabulary.UNKNOWN) for word in caption[:most]]
                closing = [vocabulary.BOUNDARY] if len(caption) <= most else []
                examples.append(Example(graph, [vocabulary.BOUNDARY, *words, *closing]))
        return examples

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
        graphs = [
            self._disturb(example.graph, random.Random(seed)) if network.training else example.graph
            for example, seed in zip(examples, seeds, strict=True)
        ]
        words = pad_sequence([torch.tensor(example.words) for example in examples], True, PADDING)
        words = words.to(self.network.label_vectors.device)
        logits = network(GraphBatch.of(graphs, self._rows), words[:, :-1].clamp(min=0))  # [B, T, V]
        targets = words[:, 1:].flatten()
        summed = functional.cross_entropy(
            logits.flatten(0, 1), targets, ignore_index=PADDING, reduction="sum"
        )
        return summed / total((targets != PADDING).sum())

    def _disturb(self, graph: CaptionGraph, rng: random.Random) -> CaptionGraph:
        """Hide what a typed graph may lack."""
        if rng.random() < self._recipe.sampling.drop_boxes:
            graph = replace(graph, nodes=tuple(replace(node, box=None) for node in graph.nodes))
        if rng.random() < self._recipe.sampling.drop_relations:
            graph = replace(graph, edges=())
        return graph
