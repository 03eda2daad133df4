"""The part of a graph that fits in a picture, with each object's name and colour."""

from dataclasses import dataclass

from scenecaps.core.boxes import Corners
from scenecaps.core.display import details_of, display_names
from scenecaps.core.graph import Relation, SceneGraph, confidence
from scenecaps.drawing.canvas import PALETTE

MAX_OBJECTS = len(PALETTE)
MAX_RELATIONS = MAX_OBJECTS // 2


@dataclass(frozen=True)
class Node:
    name: str
    attributes: str
    colour: str
    box: Corners | None
    related: bool


@dataclass(frozen=True)
class Selection:
    nodes: dict[int, Node]
    relations: list[Relation]
    omitted: str


def select(graph: SceneGraph) -> Selection:
    """The best relations and their objects, then the surest of the other objects."""
    relations = graph.ranked_relations()[:MAX_RELATIONS]
    objects = {item.id: item for item in graph.objects}
    related = {end: objects[end] for edge in relations for end in (edge.subject, edge.object)}
    others = sorted((item for item in graph.objects if item.id not in related), key=confidence, reverse=True)
    names = display_names(graph)
    nodes = {
        item.id: Node(
            names[item.id],
            ", ".join(details_of(item)),
            colour,
            item.box,
            item.id in related,
        )
        for item, colour in zip([*related.values(), *others], PALETTE, strict=False)
    }
    left_out = {"object": len(objects) - len(nodes), "relation": len(graph.relations) - len(relations)}
    omitted = ", ".join(
        f"+{count:,} more {noun}{'s' * (count > 1)}" for noun, count in left_out.items() if count
    )
    return Selection(nodes, relations, omitted)
