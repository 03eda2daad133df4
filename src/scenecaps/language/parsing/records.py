"""A record's references as graphs of their own, or as attributes of its boxes. Both are model-labelled."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee

from scenecaps.core import boxes
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag, plain_label
from scenecaps.language.finder import coco_nouns
from scenecaps.language.inflection import progressive, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import look_of, verb_forms
from scenecaps.language.word_classes import BELONGS, HOLDERS, ONE_OF

ParseAll = Callable[[Iterable[str]], Iterator[SceneGraph]]
DOMINANT = 3.0  # a box this many times the area of the next of its class is the one that a caption means


def parse_references(
    graphs: Iterable[SceneGraph], parse_all: ParseAll
) -> Iterator[tuple[SceneGraph, list[SceneGraph]]]:
    """Each graph with the text graph of each of its references."""
    graphs, ahead = tee(graphs)
    parsed = parse_all(text for graph in ahead for text in graph.references or [])
    return ((graph, list(islice(parsed, len(graph.references or [])))) for graph in graphs)


def as_seen(parsed: SceneGraph) -> SceneGraph:
    """In the words of the models that see: a man "in" a hat is wearing it, and soup is in its bowl."""
    labels, edges = {item.id: item.label or "" for item in parsed.objects}, []
    for edge in (edge for edge in parsed.relations if edge.predicate != ONE_OF):
        subject, words, target = edge.subject, ongoing(edge.predicate), edge.object
        if words in ("of", BELONGS):
            holds = HOLDERS.get(labels[subject].rpartition(" ")[2]) if words == "of" else None
            subject, words, target = target, holds or "has", subject
        elif (
            words == "in"
            and lexicon().root(labels[target]) == "clothing"
            and lexicon().is_person(labels[subject])
        ):
            words = "wearing"
        edges.append(Relation(subject=subject, predicate=words, object=target))

    def looks(item: SceneObject) -> list[Tag]:
        own = (tag for tag in item.attributes if look_of(tag.label).place not in ("quantity", "unit"))
        return [
            tag.model_copy(update={"label": ongoing(verb_of(tag.label))}) if tag.role else tag for tag in own
        ]

    objects = [item.model_copy(update={"attributes": looks(item), "name": None}) for item in parsed.objects]
    return parsed.model_copy(update={"objects": objects, "relations": edges, "writing": None})


def ongoing(words: str) -> str:
    """ "Sitting on" for "sits on"."""
    is_finite = verb_forms(words, True).participle is None and verb_forms(words).is_action
    return progressive(words) if is_finite and verb_of(words) not in ("has", "have") else words


def as_text_graphs(graph: SceneGraph, parsed: Sequence[SceneGraph]) -> list[SceneGraph]:
    return [
        found.model_copy(update={"image": graph.image, "references": [text]})
        for found, text in zip(parsed, graph.references or [], strict=True)
    ]


def with_attributes(graph: SceneGraph, parsed: Sequence[SceneGraph]) -> SceneGraph:
    """The graph with the parsed attributes, each on the one box that its noun can mean."""
    graph = graph.model_copy(deep=True)
    meant = meant_boxes(graph.objects)
    for found in map(as_seen, parsed):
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
