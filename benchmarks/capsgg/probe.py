"""Looking inside a trained model: its capsules' lengths, and how the true capsule answers a changed pair.

Shapes: R true relations, capsules of size d.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.relations.scene import Scene
from scenecaps.training.data import Sample

RELATIONS = 1500
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
STEPS = {
    "move": (0.025, 0.05, 0.1, 0.2),  # both boxes, towards the middle, by this share of the photo's width
    "scale": (0.9, 0.75, 0.6, 0.4),  # both boxes, about their common centre
    "label": (1, 3, 10, 50),  # the object takes the label that is this many places down in likeness
    "separate": (0.025, 0.05, 0.1, 0.2),  # the control: the subject alone moves, which ends many a relation
}


@dataclass(frozen=True)
class Case:
    scene: Scene
    pair: list[int]
    capsule: int


def length_quantiles(predictor: RelationPredictor, test: Sequence[Sample]) -> dict[str, list[float]]:
    """Of the true predicate's capsule, of the longest false one, and of all the false ones."""
    cases = _cases(predictor, test)
    lengths = _capsules(predictor, cases).norm(dim=2)[:, 1:]
    is_true = functional.one_hot(torch.tensor([case.capsule - 1 for case in cases]), lengths.shape[1]).bool()
    groups = {"true": lengths[is_true], "rival": (lengths * ~is_true).amax(dim=1), "false": lengths[~is_true]}
    return {name: values.quantile(torch.tensor(QUANTILES)).tolist() for name, values in groups.items()}


def equivariance(predictor: RelationPredictor, test: Sequence[Sample]) -> dict[str, list[dict[str, float]]]:
    cases = _cases(predictor, test)
    true = torch.tensor([case.capsule for case in cases])
    before = _capsules(predictor, cases)
    changes: dict[str, Callable[[Case, float], Scene]] = {
        "move": partial(_moved, ends=2),
        "scale": _scaled,
        "label": partial(_relabelled, vectors=predictor.network.table("label_vectors")),
        "separate": partial(_moved, ends=1),
    }
    return {
        name: [
            _response(before, _capsules(predictor, [replace(c, scene=change(c, step)) for c in cases]), true)
            for step in STEPS[name]
        ]
        for name, change in changes.items()
    }


def _response(before: Tensor, after: Tensor, true: Tensor) -> dict[str, float]:
    """Mean changes of length (relative) and direction (in radians), which are in the same unit.

    A change in a random direction would turn the capsule about sqrt(d - 1) times as far as it stretches it.
    """
    rows = torch.arange(len(true))
    old, new = before[rows, true], after[rows, true]  # [R, d]
    turn = functional.normalize(new, dim=1) - functional.normalize(old, dim=1)
    return {
        "length": float((new.norm(dim=1) - old.norm(dim=1)).abs().mean() / old.norm(dim=1).mean()),
        "angle": float(functional.cosine_similarity(old, new).clamp(-1, 1).acos().mean()),
        "same_best": float((_best(before) == _best(after)).float().mean()),
        "shared_turn": _likeness(turn, true),
    }


def _best(capsules: Tensor) -> Tensor:
    return capsules[:, 1:].norm(dim=2).argmax(dim=1)


def _likeness(turns: Tensor, groups: Tensor) -> float:
    """The mean absolute cosine between the turns of two relations with the same predicate."""
    unit = functional.normalize(turns, dim=1)
    together = (groups[:, None] == groups) & ~torch.eye(len(groups), dtype=torch.bool)
    return float((unit @ unit.T)[together].abs().mean())


def _cases(predictor: RelationPredictor, test: Sequence[Sample]) -> list[Case]:
    capsule_of = {name: number for number, name in enumerate(predictor.settings.predicates, 1)}
    cases = []
    for graph in (sample.graph for sample in test if sample.graph.relations):
        scene = Scene.from_graph(graph, predictor.vectors)
        positions = {item.id: position for position, item in enumerate(graph.objects)}
        cases += [
            Case(scene, [positions[edge.subject], positions[edge.object]], capsule_of[edge.predicate])
            for edge in graph.relations
            if edge.subject != edge.object
        ]
    return random.Random(0).sample(cases, min(RELATIONS, len(cases)))


@torch.inference_mode()
def _capsules(predictor: RelationPredictor, cases: Sequence[Case]) -> Tensor:
    """[R, capsules, d]."""
    network, found = predictor.network.module, []
    for start in range(0, len(cases), 16):
        part = cases[start : start + 16]
        streams = network.pair_streams([c.scene for c in part], [np.array([c.pair]) for c in part])
        found.append(network.head.capsules(streams))
    return torch.cat(found)


def _moved(case: Case, share: float, ends: int) -> Scene:
    boxes, width = case.scene.boxes.copy(), case.scene.size[0]
    moving = case.pair[:ends]
    leftwards = boxes[moving, ::2].mean() > width / 2
    boxes[moving, ::2] += share * width * (-1 if leftwards else 1)
    return replace(case.scene, boxes=boxes)


def _scaled(case: Case, factor: float) -> Scene:
    boxes = case.scene.boxes.copy()
    corners = boxes[case.pair].reshape(4, 2)
    centre = np.tile((corners.min(axis=0) + corners.max(axis=0)) / 2, 2)
    boxes[case.pair] = centre + factor * (boxes[case.pair] - centre)
    return replace(case.scene, boxes=boxes)


def _relabelled(case: Case, rank: float, vectors: np.ndarray) -> Scene:
    labels = case.scene.label_vectors.copy()
    by_likeness = np.argsort(-vectors @ labels[case.pair[1]])
    labels[case.pair[1]] = vectors[by_likeness[min(int(rank), len(vectors) - 1)]]
    return replace(case.scene, label_vectors=labels)
