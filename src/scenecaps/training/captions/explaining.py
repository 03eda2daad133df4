"""A graph that explains its caption: the one parsed from it, joined to the photo's. It is model-labelled."""

import random
from collections import defaultdict
from itertools import count, product

from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
from scenecaps.language.finder import setting_nouns
from scenecaps.language.inflection import is_progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.records import as_seen, box_kind
from scenecaps.models.captions.parts import prominence

MAX_OF_A_PLURAL, RETYPED = 4, 0.15


def typed(parsed: SceneGraph, rng: random.Random) -> SceneGraph:
    """As it was parsed, or as a person might type it: with a setting, or in any order."""
    if rng.random() >= RETYPED:
        return parsed
    graph = _with_setting(parsed) if rng.random() < 0.6 else parsed
    return graph.model_copy(update={"objects": rng.sample(graph.objects, len(graph.objects))})


def _with_setting(parsed: SceneGraph) -> SceneGraph:
    """With its places as the setting: "dog running on beach" is a running dog, and a beach."""
    subjects = {edge.subject for edge in parsed.relations if edge.predicate != "with"}
    places = {
        item.id: item.label
        for item in parsed.objects
        if item.label and item.id not in subjects and setting_nouns().head_of(item.label)
    }
    objects = {item.id: item.model_copy() for item in parsed.objects if item.id not in places}
    for edge in parsed.relations:
        verb, _, preposition = edge.predicate.partition(" ")
        if edge.object in places and edge.subject in objects and preposition and is_progressive(verb):
            objects[edge.subject].attributes = [
                *objects[edge.subject].attributes,
                Tag(label=verb, role="agent"),
            ]
    # "With" is a joiner, which needs no relation.
    edges = [
        edge
        for edge in parsed.relations
        if {edge.subject, edge.object} <= objects.keys() and edge.predicate != "with"
    ]
    return SceneGraph(
        objects=list(objects.values()),
        relations=edges,
        setting=[*(Tag(label=word) for word in places.values()), *parsed.setting],
    )


def joined(parsed: SceneGraph, seen: SceneGraph, rng: random.Random) -> SceneGraph:
    """With the boxes that its nouns can mean, a score for all, and the photo's other objects and setting."""

    def score() -> float:
        return rng.uniform(0.5, 1)

    text, free = _with_setting(as_seen(parsed)), defaultdict(list)
    for item in sorted(seen.objects, key=prominence, reverse=True):
        free[box_kind(item)].append(item)
    ids, objects, members = count(), list[SceneObject](), dict[int, list[int]]()
    for item in text.objects:
        label, boxes, noun = item.label or "", free[box_kind(item)], lexicon().noun(item.label)
        several = min(len(boxes), MAX_OF_A_PLURAL) if noun and item.count else 1
        members[item.id] = [next(ids) for _ in range(max(several, 1))]
        objects += [
            SceneObject(
                id=id,
                label=noun.word if noun and several > 1 else lexicon().plural(label) if item.count else label,
                box=boxes.pop(0).box if boxes else None,
                score=rng.uniform(0.8, 1),
                attributes=[tag.model_copy(update={"score": score()}) for tag in item.attributes],
            )
            for id in members[item.id]
        ]
    objects += [
        item.model_copy(update={"id": next(ids), "score": item.score or rng.uniform(0.8, 1)})
        for same in free.values()
        for item in same
    ]
    edges = [
        Relation(subject=subject, predicate=edge.predicate, object=object_, score=score())
        for edge in text.relations
        for subject, object_ in product(members[edge.subject], members[edge.object])
    ]
    setting = [*(Tag(label=tag.label, score=score()) for tag in text.setting), *seen.setting]
    return SceneGraph(image=seen.image, objects=objects, relations=edges, setting=setting)
