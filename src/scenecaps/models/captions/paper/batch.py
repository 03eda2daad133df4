"""Assembled graphs as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor

from scenecaps.core import boxes
from scenecaps.models.captions.paper.assembly import CaptionGraph
from scenecaps.models.captions.settings import CaptionSettings


class LabelRows:
    """Each known label's row in the embedding table. A word has a row for each role that it plays."""

    def __init__(self, settings: CaptionSettings) -> None:
        rows = iter(range(len(settings.labels)))
        self.objects, self.predicates, self.attributes = (
            {label: next(rows) for label in labels}
            for labels in (settings.objects, settings.predicates, settings.attributes)
        )


@dataclass(frozen=True)
class GraphBatch:
    """Graphs packed end to end: O objects, A attributes and R relations in all."""

    objects: Tensor  # [O] embedding rows
    boxes: Tensor  # [O, 6]: corners and area as fractions, and 1; all zero where the box is unknown
    attributes: Tensor  # [A, 2]: owner's position, embedding row
    relations: Tensor  # [R, 3]: subject's position, embedding row, object's position
    layout: Tensor  # [graphs, most nodes]: each graph's positions among [objects; relations], then -1
    summaries: Tensor  # [graphs, V]: global features, zero where there is none; V is 0 if none has one

    @classmethod
    def of(cls, graphs: Sequence[CaptionGraph], rows: LabelRows) -> "GraphBatch":
        """Labels without a row are left out, except an object's, which must have one."""
        nodes = [node for graph in graphs for node in graph.nodes]
        relations: list[tuple[int, int, int]] = []
        layout = []
        first = 0
        for graph in graphs:
            edges = [
                (first + subject, rows.predicates[predicate], first + object_)
                for subject, predicate, object_ in graph.edges
                if predicate in rows.predicates
            ]
            first_edge = len(nodes) + len(relations)
            layout.append(
                [*range(first, first + len(graph.nodes)), *range(first_edge, first_edge + len(edges))]
            )
            relations += edges
            first += len(graph.nodes)
        attributes = [
            (position, rows.attributes[label])
            for position, node in enumerate(nodes)
            for label in node.attributes
            if label in rows.attributes
        ]
        blank = next((graph.summary * 0 for graph in graphs if graph.summary is not None), torch.zeros(0))
        most = max(map(len, layout))
        return cls(
            objects=torch.tensor([rows.objects[node.label] for node in nodes]),
            boxes=torch.tensor(
                [(*node.box, boxes.area(node.box), 1.0) if node.box else (0.0,) * 6 for node in nodes]
            ),
            attributes=torch.tensor(attributes, dtype=torch.long).view(-1, 2),
            relations=torch.tensor(relations, dtype=torch.long).view(-1, 3),
            layout=torch.tensor([positions + [-1] * (most - len(positions)) for positions in layout]),
            summaries=torch.stack([blank if graph.summary is None else graph.summary for graph in graphs]),
        )

    def to(self, device: torch.device) -> "GraphBatch":
        return GraphBatch(*(getattr(self, field.name).to(device) for field in fields(self)))
