"""The Original Feature Encoder (CAPSGG, section 3.2.1).

Boxes are [x1, y1, x2, y2] in pixels and sizes are [width, height]. Shapes: O objects, P pairs.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from scenecaps.models.relations.settings import Encoders


def mlp(*widths: int, dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.LeakyReLU(0.2), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


def _extent(boxes: Tensor) -> Tensor:
    return boxes[:, 2:] - boxes[:, :2] + 1


def union_boxes(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([torch.minimum(a[:, :2], b[:, :2]), torch.maximum(a[:, 2:], b[:, 2:])], dim=1)


def box_features(boxes: Tensor, sizes: Tensor) -> Tensor:
    """Extent, centre, corners and area as fractions of the photo, [O, 9]."""
    extent = _extent(boxes) / sizes
    corners = boxes / sizes.repeat(1, 2)
    return torch.cat([extent, corners[:, :2] + extent / 2, corners, extent.prod(dim=1, keepdim=True)], dim=1)


def relative_features(subjects: Tensor, objects: Tensor, sizes: Tensor) -> Tensor:
    """The union box, each box's corners in the other's units, and their log size ratios, [P, 21]."""
    log_ratio = (_extent(subjects) / _extent(objects)).log()
    return torch.cat(
        [
            box_features(union_boxes(subjects, objects), sizes),
            (subjects - objects) / _extent(objects).repeat(1, 2),
            (objects - subjects) / _extent(subjects).repeat(1, 2),
            log_ratio,
            -log_ratio,
        ],
        dim=1,
    )


def overlap_features(subjects: Tensor, objects: Tensor) -> Tensor:
    """How much of each box the other covers, by axis (negative for a gap) and by area, and IoU, [P, 7]."""
    shared = (
        torch.minimum(subjects[:, 2:], objects[:, 2:]) - torch.maximum(subjects[:, :2], objects[:, :2]) + 1
    )
    extents = torch.stack([_extent(subjects), _extent(objects)], dim=1)  # [P, 2 boxes, 2 axes]
    area, areas = shared.clamp(min=0).prod(dim=1, keepdim=True), extents.prod(dim=2)
    by_axis = (shared.unsqueeze(1) / extents).flatten(1)
    return torch.cat([by_axis, area / areas, area / (areas.sum(dim=1, keepdim=True) - area)], dim=1)


class RelativeSpatialEncoder(nn.Module):
    """T-CAR's encoding of where a subject lies relative to its object."""

    def __init__(self, settings: Encoders) -> None:
        super().__init__()
        self.with_overlap = settings.overlap_features
        width = settings.position_width
        self.mlp = mlp(28 if self.with_overlap else 21, max(width // 2, 1), width, dropout=settings.dropout)

    def forward(self, subjects: Tensor, objects: Tensor, sizes: Tensor) -> Tensor:
        features = relative_features(subjects, objects, sizes)
        if self.with_overlap:
            features = torch.cat([features, overlap_features(subjects, objects)], dim=1).asinh()
        return self.mlp(features)


class EntityEncoder(nn.Module):
    """Eq. 2: each object's features and encoded box, refined by a Transformer over its photo's objects."""

    def __init__(self, settings: Encoders, features: int) -> None:
        super().__init__()
        self.box_ffn = mlp(9, 32, 64, 128, dropout=settings.dropout)
        self.project = nn.Linear(features + 128, settings.entity_width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                settings.entity_width, settings.entity_heads, settings.entity_inner_width, settings.dropout
            )
            for _ in range(settings.entity_layers)
        )

    def forward(
        self, features: Tensor, boxes: Tensor, sizes: Tensor, has_box: Tensor, scene: Tensor
    ) -> Tensor:
        """`scene`, [O], numbers each object's photo. Attention stays within a photo, so nothing is padded."""
        position = self.box_ffn(box_features(boxes, sizes)) * has_box.unsqueeze(1)
        entities = self.project(torch.cat([features, position], dim=1))  # [O, width]
        other_photo = scene.unsqueeze(0) != scene.unsqueeze(1)  # [O, O]
        for layer in self.layers:
            entities = layer(entities, src_mask=other_photo)
        return entities


class Fusion(nn.Module):
    """T-CAR's merge of two vectors: ReLU(Ax + By) - (Ax - By)²."""

    def __init__(self, first: int, second: int, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(first, width), nn.Linear(second, width)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        x, y = self.first(x), self.second(y)
        return (x + y).relu() - (x - y).square()
