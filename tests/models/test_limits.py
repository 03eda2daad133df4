from pathlib import Path

import numpy as np

from scenecaps import SceneGraph, SceneObject
from scenecaps.example import EXAMPLE
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.relations.selection import select_relations
from scenecaps.models.relations.settings import Output
from scenecaps.training.recipe import read_recipe

PAPER = Limits.of(read_recipe(Path(__file__).parents[2] / "recipes/sg2caps-paper.toml").assembly)


def test_the_papers_recipe_gets_its_200_relations_above_its_own_threshold():
    graph = SceneGraph.from_record({"objects": ["cup"] * 25})
    pairs = np.transpose(np.triu_indices(25, 1))

    def count(score, limits):
        scores = np.full((len(pairs), 1), score)
        return len(select_relations(graph, pairs, scores, ["near"], Output(min_score=0.44), None, limits))

    assert (count(0.35, PAPER), count(0.29, PAPER)) == (200, 0)
    assert (count(0.35, USUAL), count(0.9, USUAL)) == (0, 2)


def test_the_papers_recipe_gets_the_objects_above_its_own_threshold(describer, monkeypatch):
    doubtful = SceneObject(id=0, label="gizmo", box=(0, 0, 9, 9), score=0.3)
    monkeypatch.setattr(
        describer.perceiver.networks.detector, "detect", lambda _, least: [[doubtful] * (least < 0.3)]
    )

    def has_it():
        return "gizmo" in [item.label for item in describer.describe(EXAMPLE).objects]

    assert not has_it()
    monkeypatch.setattr(describer.perceiver, "models", GraphModels(limits=PAPER))
    assert has_it()
