"""The relation network: CAPSGG (the paper's Figure 2), or a baseline in its place.

Shapes: O objects and P pairs of all scenes together, K classes (the background, then the predicates).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scenecaps.models.relations.heads import CapsuleHead, SoftmaxHead
from scenecaps.models.relations.scene import Batch, Scene, batch_of
from scenecaps.models.relations.settings import RelationSettings
from scenecaps.models.relations.streams import Stream, StreamEncoder
from scenecaps.models.runtimes import as_tensors


class Prediction(NamedTuple):
    pairs: Tensor  # [P, K], each from 0 to 1
    objects: Tensor | None  # [O, object classes] logits


class RelationNetwork(nn.Module):
    label_vectors: Tensor
    triplet_counts: Tensor

    def __init__(self, settings: RelationSettings) -> None:
        super().__init__()
        network = settings.network
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.register_buffer("triplet_counts", torch.zeros(settings.triplet_types, 4, dtype=torch.int32))
        if network.head == "frequency":
            return  # the counts are the whole model
        self.streams = StreamEncoder(network, settings.label_size, settings.visual_size)
        sizes = self.streams.widths, len(settings.predicates) + 1
        self.head = (
            SoftmaxHead(network, *sizes)
            if network.head == "softmax"
            else CapsuleHead(network, *sizes, settings.label_size)
        )
        self.classifier = nn.Linear(network.entity_width, len(settings.classes)) if settings.classes else None

    def forward(
        self,
        scenes: Sequence[Scene],
        pairs: Sequence[np.ndarray],
        *phrases: np.ndarray,
        classify: bool = False,
    ) -> Prediction:
        """`pairs` holds each scene's pairs of object positions, [P_scene, 2].

        An open head needs the vectors of further `phrases`, [Q, L].
        """
        objects = self._prepared(scenes, pairs)
        context = self.streams.context(objects)
        logits = None
        if classify and self.classifier:
            blind = self.streams.context(objects, hide_labels=True) if self.streams.label_context else context
            logits = self.classifier(blind)
        return Prediction(self.head(self.streams(objects, context), *as_tensors(phrases, self)), logits)

    def score(self, *batch: Tensor) -> tuple[Tensor]:
        """[P, K]. For an open head, the last input holds the vectors of further phrases."""
        objects = self.streams.prepared(*batch[: len(Batch._fields)])
        return (
            self.head(self.streams(objects, self.streams.context(objects)), *batch[len(Batch._fields) :]),
        )

    def classify(self, *batch: Tensor) -> tuple[Tensor]:
        """Probabilities, [O, object classes], from the photo and the boxes alone."""
        assert self.classifier
        return (
            self.classifier(self.streams.context(self.streams.prepared(*batch), hide_labels=True)).softmax(1),
        )

    def pair_streams(self, scenes: Sequence[Scene], pairs: Sequence[np.ndarray]) -> dict[str, Stream]:
        objects = self._prepared(scenes, pairs)
        return self.streams(objects, self.streams.context(objects))

    def _prepared(self, scenes: Sequence[Scene], pairs: Sequence[np.ndarray]) -> Batch[Tensor]:
        return self.streams.prepared(*as_tensors(batch_of(scenes, pairs, self.streams.visual_size), self))
