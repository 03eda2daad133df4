"""One photo's objects as tensors."""

from dataclasses import dataclass

import torch
from torch import Tensor

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.perception.labels import LabelVectors


@dataclass(frozen=True)
class Scene:
    label_vectors: Tensor  # [O, L], zero for an object without a label
    boxes: Tensor  # [O, 4] in pixels, zero where has_box is false
    has_box: Tensor  # [O]
    size: Tensor  # [2]: width, height
    grid: Tensor | None  # [rows, columns, V], or None without a photo

    @classmethod
    def from_graph(cls, graph: SceneGraph, vectors: LabelVectors, grid: Tensor | None = None) -> "Scene":
        """A box counts only where the record gives the photo's size."""
        size = graph.size
        corners = [boxes.fractions(item.box, size) if item.box and size else None for item in graph.objects]
        scale = torch.tensor(size or (1, 1), dtype=torch.float32)
        return cls(
            label_vectors=torch.stack(
                [vectors[plain_label(item.label)] if item.label else vectors.blank for item in graph.objects]
            ),
            boxes=torch.tensor([box or (0.0,) * 4 for box in corners]) * scale.repeat(2),
            has_box=torch.tensor([box is not None for box in corners]),
            size=scale,
            grid=grid,
        )

    def __len__(self) -> int:
        return len(self.boxes)

    def fractions(self) -> Tensor:
        return self.boxes / self.size.repeat(2)

    def all_pairs(self, *, overlapping: bool = False) -> Tensor:
        """Every ordered pair of two different objects, as positions, [P, 2]."""
        wanted = ~torch.eye(len(self), dtype=torch.bool)
        if overlapping:  # an object without a box may overlap any other
            starts_before_end = (self.boxes[:, None, :2] < self.boxes[None, :, 2:] + 1).all(dim=2)
            unknown = ~(self.has_box[:, None] & self.has_box)
            wanted &= (starts_before_end & starts_before_end.T) | unknown
        return wanted.nonzero()
