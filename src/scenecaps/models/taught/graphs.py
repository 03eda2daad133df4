"""Taught words for a graph whose objects are given."""

from collections.abc import Sequence

import numpy as np

from scenecaps.core.graph import TAUGHT, Relation, SceneGraph, Tag, plain_label
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.relations.scene import near_pairs
from scenecaps.models.relations.selection import top_relations
from scenecaps.models.taught.features import Looks, ends_of
from scenecaps.models.taught.words import Found, TaughtWords, without_rivals
from scenecaps.pretrained import hub
from scenecaps.pretrained.encoders import Grids

JUST_UNDER = 0.99


def looks_for(taught: TaughtWords, grids: Grids | None) -> Looks | None:
    return Looks(grids(hub.IMAGE_ENCODER)) if grids and taught.reads_photos else None


def add_taught(taught: TaughtWords, graph: SceneGraph, grids: Grids | None) -> None:
    """To this very graph. A taught relation takes the place of another model's, and never of a person's."""
    if not taught:
        return
    ends, looks = ends_of(graph), looks_for(taught, grids)
    typed = {frozenset((edge.subject, edge.object)) for edge in graph.relations if edge.score is None}
    near = ((graph.objects[one].id, graph.objects[other].id) for one, other in np.argwhere(near_pairs(graph)))
    pairs = [pair for pair in near if frozenset(pair) not in typed]
    found = taught.found("relation", [(ends[one], ends[other]) for one, other in pairs], looks)
    edges = [_edge(one, *pairs[one.place]) for one in without_rivals(found, pairs)]
    joined = {frozenset((edge.subject, edge.object)) for edge in edges}
    graph.relations = edges + [one for one in graph.relations if {one.subject, one.object} not in joined]
    for one in taught.found("look", [(end,) for end in ends.values()], looks):
        item = graph.objects[one.place]
        item.attributes = _with(item.attributes, one)
    for one in taught.found("setting", [()], looks):
        graph.setting = _with(graph.setting, one)


def _edge(found: Found, subject: int, target: int) -> Relation:
    return Relation(
        subject=subject,
        predicate=found.word.words,
        object=target,
        score=found.score,
        source="interaction" if found.word.is_action else "relation",
        role=found.word.role,
        seen_by=[TAUGHT],
    )


def _with(tags: Sequence[Tag], found: Found) -> list[Tag]:
    word = found.word
    kept = [tag for tag in tags if tag.score is None or plain_label(tag.label) != word.words]
    is_typed = any(plain_label(tag.label) == word.words for tag in kept)
    return kept + [Tag(label=word.words, score=found.score, role=word.role, seen_by=[TAUGHT])] * (
        not is_typed
    )


def top_with_taught(
    model: RelationPredictor,
    taught: TaughtWords,
    graph: SceneGraph,
    grid: np.ndarray | None,
    grids: Grids | None,
    count: int,
    all_predicates: bool,
) -> list[Relation]:
    """The model's `top`. A taught word leads its pair if it passes its threshold, and only then."""
    own = taught.of_kind("relation")
    if not (own and graph.objects[1:]):
        return model.top(graph, grid, count, all_predicates=all_predicates)
    pairs, known = model.score(graph, grid)
    ends = list(ends_of(graph).values())
    chances = own.scores([(ends[one], ends[other]) for one, other in pairs.tolist()], looks_for(own, grids))
    best, surest = known.max(axis=1, keepdims=True).clip(min=1e-9), chances.max(axis=1, keepdims=True)
    known = known * np.where(surest > 0.5, (JUST_UNDER * surest / best).clip(max=1), 1)
    chances = np.where(chances > 0.5, chances, chances * best)
    predicates = list(dict.fromkeys([*model.settings.predicates, *(word.words for word in own.words)]))
    scores = np.pad(known, ((0, 0), (0, len(predicates) - known.shape[1])))
    for word, column in zip(own.words, chances.T, strict=True):
        at = predicates.index(word.words)
        scores[:, at] = np.maximum(scores[:, at], column)
    return top_relations(graph, pairs, scores, predicates, count, all_predicates)
