"""V-COCO's role AP in both scenarios, and the F1 of interaction edges."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenecaps.core.graph import INTERACTIONS, SceneGraph, SceneObject, confidence, plain_label
from scenecaps.evaluation.metrics.matching import IOU_THRESHOLD, inclusive_iou, scale_between
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.language.actions import NO_ROLE, role_of
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon

SCENARIOS = (1, 2)
Box = Sequence[float]


class Action(NamedTuple):
    name: str  # the verb and its role
    person: SceneObject
    target: SceneObject | None
    score: float


def actions_of(graph: SceneGraph) -> Iterator[Action]:
    """People's actions that have a role, with a box for it or without. Edges from CAPSGG are none."""
    objects = {item.id: item for item in graph.objects if item.box}
    people = {
        number: item for number, item in objects.items() if lexicon().is_person(item.category or item.label)
    }
    for edge in graph.relations:
        if edge.source != "relation" and edge.subject in people and edge.object in objects:
            person, target = people[edge.subject], objects[edge.object]
            role = edge.role or role_of(edge.predicate)
            name = f"{verb_of(edge.predicate)} {role}" if role else plain_label(edge.predicate)
            yield Action(name, person, target, confidence(person) * confidence(edge) * confidence(target))
    for person in people.values():
        for tag in person.attributes:
            if (role := tag.role or role_of(tag.label)) and role != NO_ROLE:
                yield Action(
                    f"{verb_of(tag.label)} {role}", person, None, confidence(person) * confidence(tag)
                )


class _Detection(NamedTuple):
    score: float
    image: int
    right: tuple[bool, ...]  # in each scenario


class RoleScores(Resampled):
    """In percent. Each prediction comes with its image's position in `truth`, and is not kept."""

    def __init__(self, truth: Sequence[SceneGraph], predicted: Iterable[tuple[int, SceneGraph]]) -> None:
        self.images = len(truth)
        self.positives: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(self.images))
        self._edges = np.zeros((self.images, 3))  # right, predicted, true
        found: dict[str, list[_Detection]] = defaultdict(list)
        self.predicted: set[int] = set()
        for image, graph in predicted:
            self.predicted.add(image)
            for name, detection in self._match(image, truth[image], graph):
                found[name].append(detection)
        for image in set(range(self.images)) - self.predicted:
            list(self._match(image, truth[image], None))  # its true actions count as missed
        self.positives = dict(sorted(self.positives.items()))
        self.unknown = sorted(found.keys() - self.positives.keys())
        self._ranked = {}
        for name in self.positives:
            ranked = sorted(found[name], key=lambda detection: (-detection.score, detection.image))
            right = np.array([detection.right for detection in ranked]).reshape(-1, len(SCENARIOS))
            self._ranked[name] = np.array([detection.image for detection in ranked], dtype=np.intp), right

    def _match(
        self, image: int, truth: SceneGraph, predicted: SceneGraph | None
    ) -> Iterator[tuple[str, _Detection]]:
        targets: dict[tuple[int, str], list[Box | None]] = defaultdict(list)
        for action in actions_of(truth):
            targets[action.person.id, action.name].append(action.target.box if action.target else None)
        for name, count in Counter(name for _, name in targets).items():
            self.positives[name][image] = count
        open_edges = {(key, box) for key, boxes in targets.items() for box in boxes if box}
        self._edges[image, 2] = len(open_edges)
        if predicted is None:
            return
        people = [
            item for item in truth.objects if item.box and lexicon().is_person(item.category or item.label)
        ]
        scale = scale_between(predicted.size, truth.size)
        claimed: set[tuple[int, tuple[int, str]]] = set()
        for action in sorted(actions_of(predicted), key=lambda action: -action.score):
            box, target = (
                _scaled(action.person, scale),
                _scaled(action.target, scale) if action.target else None,
            )
            person = max(people, key=lambda item: inclusive_iou(item.box or (), box), default=None)
            if person and INTERACTIONS in (person.unlabelled or ()):
                continue  # however small the overlap, as in the reference
            key = (person.id if person else 0, action.name)
            true_boxes = targets.get(key, []) if person and _same(person.box, box) else []
            right = []
            for scenario in SCENARIOS:
                fits = any(_same(true, target) or (true is None and scenario == 2) for true in true_boxes)
                right.append(fits and (scenario, key) not in claimed)
                if fits:
                    claimed.add((scenario, key))
            yield action.name, _Detection(action.score, image, tuple(right))
            if target:
                hits = [
                    (key, true) for true in true_boxes if (key, true) in open_edges and _same(true, target)
                ]
                open_edges.difference_update(hits[:1])
                self._edges[image, :2] += bool(hits), 1

    def per_action(self, times: NDArray[np.float64] | None = None) -> dict[str, NDArray[np.float64]]:
        """Each action's AP in the two scenarios: the area under the precision's envelope."""
        times = np.ones(self.images) if times is None else times
        table = {}
        for name, (images, right) in self._ranked.items():
            if positives := times @ self.positives[name]:
                hits = right * times[images, None]  # [detections, scenarios]
                precision = hits.cumsum(axis=0) / np.maximum(times[images].cumsum(), 1)[:, None]
                envelope = np.maximum.accumulate(precision[::-1])[::-1]
                table[name] = 100 * (hits * envelope).sum(axis=0) / positives
        return table

    def _scores(self, times: NDArray[np.float64]) -> dict[str, float]:
        means = np.mean(list(self.per_action(times).values()) or [np.zeros(len(SCENARIOS))], axis=0)
        right, predicted, true = (times @ self._edges).tolist()
        return {
            **{f"role-AP-{scenario}": float(mean) for scenario, mean in zip(SCENARIOS, means, strict=True)},
            "edge-precision": 100 * right / max(predicted, 1),
            "edge-recall": 100 * right / max(true, 1),
            "edge-F1": 200 * right / max(predicted + true, 1),
        }


def _scaled(item: SceneObject, scale: Sequence[float]) -> Box:
    return [value * factor for value, factor in zip(item.box or (), scale, strict=True)]


def _same(true: Box | None, predicted: Box | None) -> bool:
    if true is None or predicted is None:
        return true is predicted
    return inclusive_iou(true, predicted) >= IOU_THRESHOLD
