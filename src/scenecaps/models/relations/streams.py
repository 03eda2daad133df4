"""The three streams of pair features (CAPSGG, section 3.2.1 and the left half of Figure 2).

Shapes: O objects and P pairs of all scenes together.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scenecaps.models.relations.encoders import (
    EntityEncoder,
    Fusion,
    RelativeSpatialEncoder,
    mlp,
)
from scenecaps.models.relations.scene import Batch
from scenecaps.models.relations.settings import Encoders


class Stream(NamedTuple):
    features: Tensor  # [P, F]
    present: Tensor  # [P]: whether the pair has this stream's input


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

    def prepared(self, *inputs: Tensor) -> Batch[Tensor]:
        """From the arrays of a `Batch`."""
        batch = Batch(*inputs)
        labels = batch.labels * math.sqrt(batch.labels.shape[1])  # components near 1, like the other inputs
        return batch._replace(labels=labels, looks=self.dropout(batch.looks) * batch.seen.unsqueeze(1))

    def context(self, objects: Batch[Tensor], *, hide_labels: bool = False) -> Tensor:
        """Eq. 2, [O, width]; the width is 0 for a model without an entity encoder."""
        if self.entities is None:
            return objects.looks
        labels = [objects.labels * (not hide_labels)] if self.label_context else []
        features = torch.cat([*labels, *[objects.looks] * bool(self.visual_size)], dim=1)
        return self.entities(features, objects.boxes, objects.sizes, objects.has_box, objects.scene)

    def forward(self, objects: Batch[Tensor], context: Tensor) -> dict[str, Stream]:
        subject, object_ = objects.pairs.unbind(dim=1)

        streams = {}
        if "visual" in self.widths:
            visual = self.fuse_union(
                self.fuse_ends(context[subject], context[object_]), self.dropout(objects.unions)
            )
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
