"""A richer graph for a photo's true boxes, from the parses of its captions. All of it is model-labelled."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
from scenecaps.language.finder import label_nouns, setting_nouns
from scenecaps.language.inflection import is_progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.records import as_seen, box_kind, meant_boxes
from scenecaps.language.phrases import can_have


def with_labels(graph: SceneGraph, parsed: Sequence[SceneGraph]) -> SceneGraph:
    """A box that a caption names gets the commonest name as its label, and its class as its `category`.

    A word of the setting scores the share of the captions that have it.
    """
    meant = meant_boxes(graph.objects)
    names: dict[int, Counter[str]] = defaultdict(Counter)
    attributes: dict[int, dict[str, None]] = defaultdict(dict)
    edges: dict[tuple[int, str, int], None] = {}
    for found in map(as_seen, parsed):
        ids = {}
        for item, kind in _tied(found, meant):
            ids[item.id] = box = meant[kind].id
            words = [tag.label.replace("grey", "gray") for tag in item.attributes]
            if not item.count:
                names[box][_label_of(" ".join([*words[-1:], item.label or ""]), kind)] += 1
            attributes[box].update(dict.fromkeys(words))
        for edge in found.relations:
            # "Grazing in a field" is what the cow does, though the field has no box.
            verb, _, preposition = edge.predicate.partition(" ")
            if edge.subject in ids and preposition and (is_progressive(verb) or verb == "parked"):
                attributes[ids[edge.subject]][verb] = None
            if edge.subject in ids and edge.object in ids:
                edges[ids[edge.subject], edge.predicate, ids[edge.object]] = None

    def labelled(item: SceneObject) -> SceneObject:
        words = (word for word in attributes[item.id] if can_have(item.label, word))
        changes: dict[str, object] = {"attributes": [Tag(label=word) for word in words]}
        if said := names[item.id]:
            kind = box_kind(item)
            changes |= {
                "label": max(said, key=lambda name: (said[name], name != kind)),
                "category": item.label,
            }
        return item.model_copy(update=changes)

    texts = graph.references or []
    setting = Counter(
        kind for text in texts for kind in sorted({one.kind for one in setting_nouns().find(text)})
    )
    return graph.model_copy(
        update={
            "objects": list(map(labelled, graph.objects)),
            "relations": [Relation(subject=a, predicate=words, object=b) for a, words, b in edges],
            "setting": [Tag(label=word, score=count / len(texts)) for word, count in setting.items()],
        }
    )


def _label_of(phrase: str, kind: str) -> str:
    """The label for what a caption calls an object of this class: "little kid" gives "child"."""
    head = label_nouns().head_of(phrase)
    return head.kind if head and lexicon().category(head.kind) == kind else kind


def _tied(found: SceneGraph, meant: dict[str, SceneObject]) -> Iterator[tuple[SceneObject, str]]:
    """The nouns that can mean only one box."""
    kinds = [box_kind(item) for item in found.objects]
    for item, kind in zip(found.objects, kinds, strict=True):
        if kind in meant and kinds.count(kind) == 1:
            yield item, kind
