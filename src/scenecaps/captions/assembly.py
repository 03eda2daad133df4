"""The part of a scene graph that the captioner reads, and its form as tensors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor

from scenecaps import boxes
from scenecaps.captions.settings import Assembly, CaptionSettings
from scenecaps.graph import SceneGraph, SceneObject, confidence, plain_label

# Attention takes a weighted mean, which cannot count, so each node has its label's count as an attribute.
COUNTS = ("<one>", "<two>", "<three>", "<several>", "<several>", "<many>")


@dataclass(frozen=True)
class Node:
    label: str
    box: boxes.Corners | None  # as fractions of the photo
    attributes: tuple[str, ...]


@dataclass(frozen=True)
class CaptionGraph:
    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, str, int], ...]  # subject's position, predicate, object's position


def assemble(graph: SceneGraph, limits: Assembly) -> CaptionGraph:
    """Keep the most prominent objects, a few of each label, and the best relations among them."""
    size = graph.size
    labels = {item.id: plain_label(item.label) for item in graph.objects if item.label}
    totals = Counter(labels.values())
    # A person's own relations are read even where their objects are small.
    asserted = {end for edge in graph.relations if edge.score is None for end in (edge.subject, edge.object)}

    def prominence(item: SceneObject) -> tuple[bool, float]:
        return item.id in asserted, confidence(item) * (boxes.area(item.box) if item.box else float("inf"))

    by_label: dict[str, list[SceneObject]] = {}
    for item in sorted(graph.objects, key=prominence, reverse=True):
        if item.id in labels:
            by_label.setdefault(labels[item.id], []).append(item)
    # Every label gets a node before any gets its second.
    chosen = [
        group[rank]
        for rank in range(limits.max_of_a_label)
        for group in by_label.values()
        if rank < len(group)
    ][: limits.max_objects]

    nodes = tuple(
        Node(
            labels[item.id],
            boxes.fractions(item.box, size) if item.box and size else None,
            (
                COUNTS[min(totals[labels[item.id]], len(COUNTS)) - 1],
                *dict.fromkeys(plain_label(tag.label) for tag in item.attributes),
            ),
        )
        for item in chosen
    )
    positions = {item.id: position for position, item in enumerate(chosen)}
    edges = dict.fromkeys(
        (positions[edge.subject], plain_label(edge.predicate), positions[edge.object])
        for edge in graph.ranked_relations()
        if edge.subject in positions and edge.object in positions and edge.subject != edge.object
    )
    return CaptionGraph(nodes, tuple(edges)[: limits.max_relations])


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
        most = max(map(len, layout))
        return cls(
            objects=torch.tensor([rows.objects[node.label] for node in nodes]),
            boxes=torch.tensor(
                [(*node.box, boxes.area(node.box), 1.0) if node.box else (0.0,) * 6 for node in nodes]
            ),
            attributes=torch.tensor(attributes, dtype=torch.long).view(-1, 2),
            relations=torch.tensor(relations, dtype=torch.long).view(-1, 3),
            layout=torch.tensor([positions + [-1] * (most - len(positions)) for positions in layout]),
        )

    def to(self, device: torch.device) -> "GraphBatch":
        return GraphBatch(*(getattr(self, field.name).to(device) for field in fields(self)))
