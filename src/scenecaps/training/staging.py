"""Triplets of texts, acted out in images that have boxes.

Boxes exist for a hundred classes, and captions name thousands. "Girl playing harp" takes the boxes and the
photo of somebody using something. A model then learns the predicate from the labels, and from the rest
whether there is one.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from scenecaps.core.graph import Relation, SceneGraph, plain_label
from scenecaps.evaluation.metrics.triplets import Triplet, triplet_types
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import verb_forms

MAX_OF_AN_ACTION, MAX_OF_A_PLACING = 20, 2  # boxes alone show what is on or next to what
MAX_EXTRAS = 3  # of an image's other objects, which are examples of having no relation
FEW_STAGES = 500  # a predicate with fewer also takes those of the predicates that it implies


def text_triplets(graphs: Iterable[SceneGraph]) -> list[Triplet]:
    """Those between people and visible things, not both COCO's, each at most as often as it is said."""
    words, counts = lexicon(), Counter[Triplet]()
    for subject, predicate, object_ in (one for graph in graphs for one in sorted(triplet_types(graph))):
        first, second = _visible(subject), _visible(object_)
        if first and second and first != second and not (words.category(first) and words.category(second)):
            is_worn = first == "person" and predicate in ("in", "with") and words.root(second) == "clothing"
            if is_worn or predicate != "with":  # in a text, "with" is hardly more than "and"
                counts[first, "wearing" if is_worn else predicate, second] += 1
    return [
        triplet
        for triplet, count in sorted(counts.items())
        for _ in range(min(count, MAX_OF_AN_ACTION if verb_forms(triplet[1]).is_action else MAX_OF_A_PLACING))
    ]


def _visible(label: str) -> str | None:
    entry = lexicon().noun(label)
    if entry and entry.kind == "person":
        return "person"
    return entry.word if entry and entry.kind != "place" and "seen" in entry.flags else None


def staged(triplets: Sequence[Triplet], graphs: Sequence[SceneGraph]) -> Iterator[tuple[int, SceneGraph]]:
    """For each triplet that fits one of the graphs, that graph's position and a changed copy of it."""
    stages: dict[tuple[bool, str, bool], list[tuple[int, Relation]]] = defaultdict(list)
    for place, graph in enumerate(graphs if triplets else ()):
        labels = {item.id: item.label or "" for item in graph.objects if item.box}
        for edge in graph.relations:
            if edge.subject != edge.object and {edge.subject, edge.object} <= labels.keys():
                key = _key(labels[edge.subject], plain_label(edge.predicate), labels[edge.object])
                stages[key].append((place, edge))
    rng = random.Random(0)
    for subject, predicate, object_ in triplets:
        entry, fitting = lexicon().entry("predicate", predicate), list[tuple[int, Relation]]()
        for alike in (predicate, *(entry.broader if entry else ())):
            fitting += stages[_key(subject, alike, object_)] if len(fitting) < FEW_STAGES else []
        if fitting:
            place, edge = rng.choice(fitting)
            yield place, _acted(graphs[place], edge, (subject, predicate, object_), rng)


def _key(subject: str, predicate: str, object_: str) -> tuple[bool, str, bool]:
    return lexicon().is_person(subject), predicate, lexicon().is_person(object_)


def _acted(graph: SceneGraph, edge: Relation, triplet: Triplet, rng: random.Random) -> SceneGraph:
    roles = {edge.subject: triplet[0], edge.object: triplet[2]}
    related = {end for one in graph.relations for end in (one.subject, one.object)}
    others = [item for item in graph.objects if item.id not in related | roles.keys()]
    actors = [item.model_copy(update={"label": roles[item.id]}) for item in graph.objects if item.id in roles]
    return SceneGraph(
        image=graph.image,
        objects=[*actors, *rng.sample(others, min(len(others), MAX_EXTRAS))],
        relations=[Relation(subject=edge.subject, predicate=triplet[1], object=edge.object)],
    )
