"""CAPSGG's pair encoders under one yes-or-no output for each verb, since a pair can have several.

Shapes: O objects and P pairs of all scenes together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scenecaps.models.interactions.settings import InteractionSettings
from scenecaps.models.relations.encoders import mlp
from scenecaps.models.relations.scene import Scene, batch_of
from scenecaps.models.relations.streams import StreamEncoder
from scenecaps.models.runtimes import as_tensors


class Logits(NamedTuple):
    edges: Tensor  # [P, verbs with an object]
    attributes: Tensor  # [O, verbs without]


class InteractionNetwork(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: InteractionSettings) -> None:
        super().__init__()
        network, width = settings.network, settings.network.head_width
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.streams = StreamEncoder(network, settings.label_size, settings.visual_size)
        self.pair = mlp(sum(self.streams.widths.values()), width, width, dropout=network.dropout)
        self.edges = nn.Linear(width, len(settings.edges))
        context_width = network.entity_width if self.streams.entities else 0
        self.person = mlp(context_width + (settings.visual_size or 0) + width, width, dropout=network.dropout)
        self.attributes = nn.Linear(width, max(len(settings.attributes), 1))
        for layer in (self.edges, self.attributes):
            nn.init.constant_(layer.bias, -4.0)  # nearly every answer is no

    def forward(self, scenes: Sequence[Scene], pairs: Sequence[np.ndarray]) -> Logits:
        """`pairs` holds the positions of a person and another object for each scene, [P_scene, 2]."""
        return self.score(*as_tensors(batch_of(scenes, pairs, self.streams.visual_size), self))

    def score(self, *batch: Tensor) -> Logits:
        objects = self.streams.prepared(*batch)
        context = self.streams.context(objects)
        streams = self.streams(objects, context).values()
        hidden = self.pair(torch.cat([one.features * one.present.unsqueeze(1) for one in streams], dim=1))
        # A person's own output sees their pairs: sitting on a chair rules out sitting on nothing.
        subjects = objects.pairs[:, :1].expand_as(hidden)
        summary = hidden.new_zeros(context.shape[0], hidden.shape[1]).scatter_reduce(
            0, subjects, hidden, "amax"
        )
        own = [context] if self.streams.entities else []
        person = self.person(
            torch.cat([*own, *[objects.looks] * bool(self.streams.visual_size), summary], dim=1)
        )
        return Logits(self.edges(hidden), self.attributes(person))
