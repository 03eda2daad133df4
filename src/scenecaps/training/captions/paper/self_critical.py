"""Self-critical training on CIDEr-D (Rennie and others, 2017): Eq. 9 of SG2Caps.

Shapes: B images, K samples of each, T words, V words in the vocabulary.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.models.captions.paper import vocabulary
from scenecaps.models.captions.paper.assembly import CaptionGraph
from scenecaps.models.captions.paper.batch import GraphBatch, LabelRows
from scenecaps.models.captions.paper.rules import Rules
from scenecaps.models.captions.paper.search import sample_captions
from scenecaps.training.captions.paper.task import PaperTask
from scenecaps.training.captions.self_critical import advantages
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import CiderSchedule

END = vocabulary.SPECIAL_WORDS[vocabulary.BOUNDARY]


@dataclass(frozen=True)
class Example:
    graph: CaptionGraph
    references: list[list[str]]  # each with the end token, so that the reward sees how a caption ends


class PaperSelfCriticalTask:
    """Goes on training the network of a cross-entropy task."""

    batches = staticmethod(shuffled_batches)
    validation: Sequence[Example] = ()  # a policy's loss says nothing, so only the final CIDEr is logged

    def __init__(self, base: PaperTask, schedule: CiderSchedule) -> None:
        self.network, self.settings, self.validation_figures = (
            base.network,
            base.settings,
            base.validation_figures,
        )
        self._base, self._schedule = base, schedule
        self._rows, self._rules = LabelRows(base.settings), Rules(base.settings)
        examples = [
            Example(graph, [[*words, END] for words in map(vocabulary.tokenize, references) if words])
            for graph, references in base.train_graphs
        ]
        self.frequencies = Frequencies.of(example.references for example in examples)
        self.train = [one for one in examples if len(one.references) >= schedule.min_references]

    def loss(
        self, network: nn.Module, examples: Sequence[Example], seeds: Sequence[int], total: Total
    ) -> Tensor:
        self.network.eval()  # without dropout, the captions come from the very policy that is scored
        count, device = self._schedule.samples, self.network.label_vectors.device
        temperature = self._schedule.temperature
        examples = [
            Example(*self._base.disturbed(example.graph, example.references, random.Random(seed)))
            for example, seed in zip(examples, seeds, strict=True)
        ]
        graphs = [example.graph for example in examples]
        batch = GraphBatch.of(graphs, self._rows).to(device)
        with torch.no_grad():
            nodes, real = self.network.encode(batch)
            bias = self._rules.bias(graphs).to(device)
            rows = torch.arange(len(graphs), device=device).repeat_interleave(count)
            words, allowed = self._sample(nodes[rows], real[rows], bias[rows], temperature)
            greedy = None
            if self._schedule.baseline == "greedy":
                greedy, _ = self._sample(nodes, real, bias, 0.0)
        gains = advantages(
            self._rewards(words, examples), None if greedy is None else self._rewards(greedy, examples)[:, 0]
        ).to(device)
        written = words >= 0  # [B * K, T]
        words = words.clamp(min=0)
        inputs = torch.cat([torch.full_like(words[:, :1], vocabulary.BOUNDARY), words[:, :-1]], dim=1)
        logits = network(batch, inputs).masked_fill(~allowed, -1e9) / temperature  # [B * K, T, V]
        log_probabilities = logits.log_softmax(dim=2).gather(2, words.unsqueeze(2)).squeeze(2)
        return -(gains.view(-1, 1) * log_probabilities * written).sum() / total(written.sum())

    def _sample(self, nodes: Tensor, real: Tensor, bias: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        most = self.settings.search.max_words
        return sample_captions(self.network.decoder, nodes, real, self._rules, bias, most, temperature)

    def _rewards(self, words: Tensor, examples: Sequence[Example]) -> Tensor:
        """[B, captions of an image]."""
        names = self.settings.words
        return torch.tensor(
            [
                self.frequencies.cider(
                    ([names[word] for word in row if word >= 0] for row in rows), one.references
                )
                for rows, one in zip(
                    words.view(len(examples), -1, words.shape[1]).tolist(), examples, strict=True
                )
            ]
        )
