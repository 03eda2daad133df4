"""The three streams of pair features (CAPSGG, section 3.2.1 and the left half of Figure 2).

Shapes: O objects and P pairs of all scenes together.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scenecaps.models.relations.encoders import (
    EntityEncoder,
    Fusion,
    RelativeSpatialEncoder,
    mlp,
    union_boxes,
)
from scenecaps.models.relations.scene import Scene
from scenecaps.models.relations.settings import Encoders
from scenecaps.perception.features import pool_boxes


class Stream(NamedTuple):
    features: Tensor  # [P, F]
    present: Tensor  # [P]: whether the pair has this stream's input


class Objects(NamedTuple):
    """The objects of a batch's scenes, end to end."""

    labels: Tensor  # [O, L]
    looks: Tensor  # [O, V]
    seen: Tensor  # [O]: has a box on a photo
    boxes: Tensor  # [O, 4]
    has_box: Tensor  # [O]
    sizes: Tensor  # [O, 2]
    scene: Tensor  # [O]: the number of each object's scene


class StreamEncoder(nn.Module):
    def __init__(self, network: Encoders, label_size: int, visual_size: int | None) -> None:
        super().__init__()
        width = network.entity_width
        self.label_context = network.label_context
        self.visual_size = visual_size or 0
        self.dropout = nn.Dropout(network.dropout)

        self.widths: dict[str, int] = {}
        self.entities = None
        if self.visual_size or self.label_context:
            self.entities = EntityEncoder(network, self.visual_size + self.label_context * label_size)
        if self.visual_size:
            self.fuse_ends = Fusion(width, width, width)
            self.fuse_union = Fusion(width, self.visual_size, width)
            self.widths["visual"] = width
        if "text" in network.streams:
            end_width = label_size + self.label_context * width
            self.subject_text, self.object_text = nn.Linear(end_width, width), nn.Linear(end_width, width)
            self.text = nn.Sequential(nn.LeakyReLU(0.2), mlp(width, width, dropout=network.dropout))
            self.widths["text"] = width
        if "position" in network.streams:
            self.position = RelativeSpatialEncoder(network)
            self.widths["position"] = network.position_width

    def pack(self, scenes: Sequence[Scene]) -> Objects:
        has_box = self._joined(scene.has_box for scene in scenes)
        has_photo = self._joined(torch.full((len(scene),), scene.grid is not None) for scene in scenes)
        labels = self._joined(scene.label_vectors for scene in scenes)
        looks = self._joined(self._pool(scene, scene.fractions()) for scene in scenes)
        return Objects(
            labels=labels * math.sqrt(labels.shape[1]),  # components near 1, like the other inputs
            looks=self.dropout(looks) * (has_box & has_photo).unsqueeze(1),
            seen=has_box & has_photo,
            boxes=self._joined(scene.boxes for scene in scenes),
            has_box=has_box,
            sizes=self._joined(scene.size.expand(len(scene), 2) for scene in scenes),
            scene=self._joined(torch.full((len(scene),), number) for number, scene in enumerate(scenes)),
        )

    def context(self, objects: Objects, *, hide_labels: bool = False) -> Tensor:
        """Eq. 2, [O, width]; the width is 0 for a model without an entity encoder."""
        if self.entities is None:
            return objects.looks
        labels = [objects.labels * (not hide_labels)] if self.label_context else []
        features = torch.cat([*labels, objects.looks], dim=1)
        return self.entities(features, objects.boxes, objects.sizes, objects.has_box, objects.scene)

    def forward(
        self, scenes: Sequence[Scene], pairs: Sequence[Tensor], objects: Objects, context: Tensor
    ) -> dict[str, Stream]:
        subject, object_ = self.rows(scenes, pairs).T

        streams = {}
        if "visual" in self.widths:
            unions = self._joined(
                self._pool(scene, union_boxes(*scene.fractions()[ends.T]))
                for scene, ends in zip(scenes, pairs, strict=True)
            )
            visual = self.fuse_union(self.fuse_ends(context[subject], context[object_]), self.dropout(unions))
            streams["visual"] = Stream(visual, objects.seen[subject] & objects.seen[object_])
        if "text" in self.widths:
            words = torch.cat([objects.labels, context], dim=1) if self.label_context else objects.labels
            # One linear layer on the concatenated ends, computed once an object instead of once a pair.
            text = self.text(self.subject_text(words)[subject] + self.object_text(words)[object_])
            streams["text"] = Stream(text, torch.ones_like(subject, dtype=torch.bool))
        if "position" in self.widths:
            position = self.position(objects.boxes[subject], objects.boxes[object_], objects.sizes[subject])
            streams["position"] = Stream(position, objects.has_box[subject] & objects.has_box[object_])
        return streams

    def rows(self, scenes: Sequence[Scene], pairs: Sequence[Tensor]) -> Tensor:
        """The pairs' ends among the objects of all scenes, [P, 2]."""
        counts = torch.tensor([len(scene) for scene in scenes])
        return self._joined(
            ends + first for ends, first in zip(pairs, counts.cumsum(0) - counts, strict=True)
        )

    def _joined(self, tensors: Iterable[Tensor]) -> Tensor:
        return torch.cat(list(tensors)).to(next(self.parameters()).device)

    def _pool(self, scene: Scene, fractions: Tensor) -> Tensor:
        if scene.grid is None or not self.visual_size:
            return torch.zeros(len(fractions), self.visual_size)
        return pool_boxes(scene.grid, fractions)
