"""From a score for every pair and predicate to the few relations worth showing, or to a ranking."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.arrays import descending
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, confidence, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.models.bystanders import is_bystander
from scenecaps.models.calibration import Calibration, shown_score
from scenecaps.models.limits import FEW_RELATIONS, USUAL, Limits
from scenecaps.models.relations.settings import Output

MAX_OF_AN_OBJECT = 4
MAX_OF_A_KIND = 2  # relations with the same three labels


def select_relations(
    graph: SceneGraph,
    pairs: np.ndarray,
    scores: np.ndarray,
    predicates: Sequence[str],
    output: Output,
    calibration: Calibration | None = None,
    limits: Limits = USUAL,
) -> list[Relation]:
    """The best relations, one for two objects, on top of those that the graph has.

    Args:
        pairs: positions of subjects and objects, [P, 2].
        scores: [P, predicates].
    """
    few = limits.max_relations <= FEW_RELATIONS  # for people to read, so they are spread over the objects
    if limits.min_relation_score:
        output = output.model_copy(update={"min_score": 0.0})  # the recipe's holds for the score as shown
    joined = {frozenset((edge.subject, edge.object)) for edge in graph.relations}
    taken = {(edge.object, plain_label(edge.predicate)) for edge in graph.relations}
    busy = {(edge.subject, plain_label(edge.predicate)) for edge in graph.relations}
    degrees: Counter[int] = Counter()
    kinds: Counter[tuple[str | None, str, str | None]] = Counter()
    selected: list[Relation] = []
    for subject, predicate, object_, score in _candidates(graph, pairs, scores, predicates, output):
        ends, kind = frozenset((subject.id, object_.id)), (subject.label, predicate, object_.label)
        if (
            ends in joined
            or (score := shown_score(score, calibration)) < limits.min_relation_score
            or (few and kinds[kind] >= MAX_OF_A_KIND)
            or (few and max(degrees[end] for end in ends) >= MAX_OF_AN_OBJECT)
            or (predicate in output.one_subject and not object_.count and (object_.id, predicate) in taken)
            or (predicate in output.one_object and not subject.count and (subject.id, predicate) in busy)
            or (predicate in output.needs_contact and not _may_touch(subject, object_))
            or (
                not output.bystanders and is_bystander(subject, object_, graph, [*graph.relations, *selected])
            )
        ):
            continue
        joined.add(ends)
        taken.add((object_.id, predicate))
        busy.add((subject.id, predicate))
        degrees.update(ends)
        kinds[kind] += 1
        selected.append(
            Relation(
                subject=subject.id, predicate=predicate, object=object_.id, score=score, source="relation"
            )
        )
        if len(selected) == (min(FEW_RELATIONS, len(graph.objects)) if few else limits.max_relations):
            break
    return selected


def top_relations(
    graph: SceneGraph,
    pairs: np.ndarray,
    scores: np.ndarray,
    predicates: Sequence[str],
    count: int,
    all_predicates: bool,
) -> list[Relation]:
    """The best triplets as benchmarks take them: no threshold, in the model's own vocabulary."""
    classes = descending(scores)[:, : count if all_predicates else 1]
    scores = np.take_along_axis(scores, classes, axis=1)
    ends = np.array([confidence(item) for item in graph.objects])[pairs].prod(axis=1, keepdims=True)
    best = descending((scores * ends).ravel())[:count]
    return [
        Relation(
            subject=graph.objects[subject].id,
            predicate=predicates[predicate],
            object=graph.objects[object_].id,
            score=float(f"{score:.6g}"),
            source="relation",
        )
        for (subject, object_), predicate, score in zip(
            pairs[best // scores.shape[1]].tolist(),
            classes.flatten()[best].tolist(),
            scores.flatten()[best].tolist(),
            strict=True,
        )
    ]


def _candidates(
    graph: SceneGraph, pairs: np.ndarray, scores: np.ndarray, predicates: Sequence[str], output: Output
) -> Iterator[tuple[SceneObject, str, SceneObject, float]]:
    """Each pair with its best predicate in the words that are shown, best first."""
    words = [output.wording.get(predicate, predicate) for predicate in predicates]
    shown = scores * [bool(word) for word in words]
    best_scores, best = shown.max(axis=1), shown.argmax(axis=1)
    is_person, is_class = np.array(
        [(lexicon().is_person(item.label), bool(lexicon().category(item.label))) for item in graph.objects]
    ).T
    powers = np.where(is_person[pairs[:, 0]], 1.0, output.thing_power)
    if output.strange_power:
        powers = np.where(
            is_class[pairs].all(axis=1), powers, np.where(is_person[pairs[:, 0]], output.strange_power, 1.0)
        )
    best_scores = best_scores**powers
    ranks = best_scores * np.array([confidence(item) for item in graph.objects])[pairs].prod(axis=1)
    order = descending(ranks)
    order = order[(best_scores[order] >= output.min_score) & (best_scores[order] > 0)]
    for (subject, object_), predicate, score in zip(
        pairs[order].tolist(), best[order].tolist(), best_scores[order].tolist(), strict=True
    ):
        yield graph.objects[subject], words[predicate], graph.objects[object_], score


def _may_touch(a: SceneObject, b: SceneObject) -> bool:
    """Whether the boxes meet, give or take a tenth of the smaller one. Without a box, they may."""
    if a.label == b.label:
        return False  # overlapping boxes of one kind are a heap or a crowd, not "banana in banana"
    if a.box is None or b.box is None:
        return True
    return boxes.gap(a.box, b.box) <= 0.1 * min(boxes.area(a.box), boxes.area(b.box)) ** 0.5
