"""CAPSGG's three-stream pipeline, from objects to predicate capsules (the paper's Figure 2).

Shapes: O objects and P pairs of all scenes together, K capsules of size d.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from scenecaps.perception.features import pool_boxes
from scenecaps.relations.capsules import PrimaryCapsules, SelfAttentionRouting
from scenecaps.relations.encoders import EntityEncoder, Fusion, RelativeSpatialEncoder, mlp, union_boxes
from scenecaps.relations.scene import Scene
from scenecaps.relations.settings import RelationSettings


class Capsgg(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: RelationSettings) -> None:
        super().__init__()
        network = self.architecture = settings.network
        width, label_size = network.entity_width, settings.label_size
        self.visual_size = settings.visual_size or 0
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), label_size))
        self.dropout = nn.Dropout(network.dropout)

        stream_widths = {}
        if self.visual_size or network.label_context:
            self.entities = EntityEncoder(network, self.visual_size + network.label_context * label_size)
        if self.visual_size:
            self.fuse_ends = Fusion(width, width, width)
            self.fuse_union = Fusion(width, self.visual_size, width)
            stream_widths["visual"] = width
        if "text" in network.streams:
            end_width = label_size + network.label_context * width
            self.subject_text, self.object_text = nn.Linear(end_width, width), nn.Linear(end_width, width)
            self.text = nn.Sequential(nn.LeakyReLU(0.2), mlp(width, width, dropout=network.dropout))
            stream_widths["text"] = width
        if "position" in network.streams:
            self.position = RelativeSpatialEncoder(network)
            stream_widths["position"] = network.position_width

        self.primary = nn.ModuleDict(
            {
                name: PrimaryCapsules(features, network.primary_capsules, network.primary_size)
                for name, features in stream_widths.items()
            }
        )
        self.routing = SelfAttentionRouting(
            len(stream_widths) * network.primary_capsules,
            network.primary_size,
            len(settings.predicates) + 1,
            network.capsule_size,
        )

    def forward(self, scenes: Sequence[Scene], pairs: Sequence[Tensor]) -> Tensor:
        """Predicate capsules, [P, K, d], for each scene's pairs of object positions, [P_scene, 2]."""
        # A stream without input has capsules of length zero, which cast no vote.
        primary = [
            self.primary[name](features) * present[:, None, None]
            for name, (features, present) in self._streams(scenes, pairs).items()
        ]
        return self.routing(torch.cat(primary, dim=1))

    def _streams(self, scenes: Sequence[Scene], pairs: Sequence[Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
        """Each stream's pair features, [P, F], and for which pairs it has an input, [P]."""
        device = self.label_vectors.device

        def packed(tensors: Sequence[Tensor]) -> Tensor:
            return torch.cat(list(tensors)).to(device)

        counts = torch.tensor([len(scene) for scene in scenes])
        first_rows = counts.cumsum(0) - counts
        subject, object_ = packed([ends + first for ends, first in zip(pairs, first_rows, strict=True)]).T
        boxes, has_box = (
            packed([scene.boxes for scene in scenes]),
            packed([scene.has_box for scene in scenes]),
        )
        sizes = packed([scene.size.expand(len(scene), 2) for scene in scenes])
        # Unit vectors are scaled to components near 1, like the other inputs.
        labels = packed([scene.label_vectors for scene in scenes]) * math.sqrt(self.label_vectors.shape[1])

        entity_inputs = [labels] if self.architecture.label_context else []
        if self.visual_size:
            seen = has_box & packed([torch.full((len(scene),), scene.grid is not None) for scene in scenes])
            looks = packed([self._pool(scene, scene.fractions()) for scene in scenes])
            entity_inputs.append(self.dropout(looks) * seen.unsqueeze(1))
        if entity_inputs:
            scene_numbers = torch.repeat_interleave(counts).to(device)
            context = self.entities(torch.cat(entity_inputs, dim=1), boxes, sizes, has_box, scene_numbers)

        streams = {}
        if self.visual_size:
            unions = packed(
                [
                    self._pool(scene, union_boxes(*scene.fractions()[ends.T]))
                    for scene, ends in zip(scenes, pairs, strict=True)
                ]
            )
            ends_fused = self.fuse_ends(context[subject], context[object_])
            streams["visual"] = (
                self.fuse_union(ends_fused, self.dropout(unions)),
                seen[subject] & seen[object_],
            )
        if "text" in self.primary:
            words = torch.cat([labels, context], dim=1) if self.architecture.label_context else labels
            # One linear layer on the concatenated ends, computed once an object instead of once a pair.
            text = self.text(self.subject_text(words)[subject] + self.object_text(words)[object_])
            streams["text"] = text, torch.ones_like(subject, dtype=torch.bool)
        if "position" in self.primary:
            position = self.position(boxes[subject], boxes[object_], sizes[subject])
            streams["position"] = position, has_box[subject] & has_box[object_]
        return streams

    def _pool(self, scene: Scene, fractions: Tensor) -> Tensor:
        if scene.grid is None:
            return torch.zeros(len(fractions), self.visual_size)
        return pool_boxes(scene.grid, fractions)
