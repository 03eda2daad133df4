"""A record's references as graphs of their own, or as attributes of its boxes. Both are model-labelled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, Tag, plain_label
from scenecaps.language.finder import coco_nouns
from scenecaps.language.parsing.parser import parse_captions

DOMINANT = 3.0  # a box this many times the area of the next of its class is the one that a caption means


def parse_references(graphs: Iterable[SceneGraph]) -> Iterator[tuple[SceneGraph, list[SceneGraph]]]:
    """Each graph with the text graph of each of its references."""
    graphs, ahead = tee(graphs)
    parsed = parse_captions(text for graph in ahead for text in graph.references or [])
    return ((graph, list(islice(parsed, len(graph.references or [])))) for graph in graphs)


def as_text_graphs(graph: SceneGraph, parsed: Sequence[SceneGraph]) -> list[SceneGraph]:
    return [
        found.model_copy(update={"image": graph.image, "references": [text]})
        for found, text in zip(parsed, graph.references or [], strict=True)
    ]


def with_attributes(graph: SceneGraph, parsed: Sequence[SceneGraph]) -> SceneGraph:
    """The graph with the parsed attributes, each on the one box that its noun can mean."""
    graph = graph.model_copy(deep=True)
    meant = meant_boxes(graph.objects)
    for found in parsed:
        kinds = [box_kind(item) for item in found.objects]
        for item, kind in zip(found.objects, kinds, strict=True):
            if kind in meant and kinds.count(kind) == 1:
                said = {tag.label for tag in meant[kind].attributes}
                words = (tag.label.replace("grey", "gray") for tag in item.attributes)
                meant[kind].attributes += [Tag(label=word) for word in words if word not in said]
    return graph


def box_kind(item: SceneObject) -> str:
    """The class of box that a caption's noun may mean. The last name is enough, as the box must be there."""
    head = coco_nouns().head_of(name := plain_label(item.label or ""))
    return head.kind if head else name


def meant_boxes(objects: Sequence[SceneObject]) -> dict[str, SceneObject]:
    by_kind: dict[str, list[tuple[float, SceneObject]]] = defaultdict(list)
    for item in objects:
        if item.box:
            by_kind[box_kind(item)].append((boxes.area(item.box), item))
    meant = {}
    for kind, group in by_kind.items():
        (area, largest), *others = sorted(group, key=lambda pair: -pair[0])
        if not others or area >= DOMINANT * others[0][0]:
            meant[kind] = largest
    return meant
