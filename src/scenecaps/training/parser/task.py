"""Teaching the parser each word's role and head, from sentences that have them."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.language.parsing.sentence import ROLES, Word
from scenecaps.models.parser.features import SIZE, features_of, padded
from scenecaps.models.parser.network import ParserNetwork
from scenecaps.models.parser.settings import ParserSettings
from scenecaps.training.loop import Total


class Lesson(NamedTuple):
    features: np.ndarray
    roles: list[int]
    heads: list[int]


def _lessons(sentences: Sequence[Sequence[Word]]) -> list[Lesson]:
    features = features_of([[word.text for word in words] for words in sentences])
    return [
        Lesson(
            own,
            [ROLES.index(word.role) for word in words],
            [at if word.head is None else word.head for at, word in enumerate(words)],
        )
        for own, words in zip(features, sentences, strict=True)
    ]


class ParserTask:
    def __init__(
        self, train: Sequence[Sequence[Word]], validation: Sequence[Sequence[Word]], seed: int
    ) -> None:
        self.train, self.validation = _lessons(train), _lessons(validation)
        torch.manual_seed(seed)
        self.settings = ParserSettings(feature_size=SIZE)
        self.network = ParserNetwork(self.settings)

    def batches(self, examples: Sequence[Lesson], size: int, rng: random.Random) -> list[Sequence[Lesson]]:
        """Sentences of like length go together."""
        ordered = sorted(examples, key=lambda one: len(one.roles) + 2 * rng.random())
        batches: list[Sequence[Lesson]] = [
            ordered[start : start + size] for start in range(0, len(ordered), size)
        ]
        return rng.sample(batches, len(batches))

    def loss(
        self, network: nn.Module, examples: Sequence[Lesson], seeds: Sequence[int], total: Total
    ) -> Tensor:
        logits, targets = self._scored(network, examples)
        summed = sum(
            functional.cross_entropy(one, target, reduction="sum")
            for one, target in zip(logits, targets, strict=True)
        )
        return summed / total(torch.tensor(len(targets[0]), device=targets[0].device))

    def _scored(self, network: nn.Module, examples: Sequence[Lesson]) -> tuple[list[Tensor], list[Tensor]]:
        device = self.network.role.weight.device
        features, real = (
            torch.from_numpy(one).to(device) for one in padded([one.features for one in examples])
        )
        lists = ([one.roles for one in examples], [one.heads for one in examples])
        targets = [torch.tensor([number for one in some for number in one], device=device) for some in lists]
        return [logits[real] for logits in network(features, real)], targets

    @torch.no_grad()
    def validation_figures(self) -> dict[str, float]:
        logits, targets = self._scored(self.network.eval(), self.validation)
        rights = (
            100 * (one.argmax(dim=1) == target).float().mean()
            for one, target in zip(logits, targets, strict=True)
        )
        return dict(zip(("roles", "heads"), map(float, rights), strict=True))
