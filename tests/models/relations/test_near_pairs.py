import numpy as np

from scenecaps import SceneGraph
from scenecaps.models.relations.scene import NEIGHBOURS, near_pairs


def graph_of(boxes):
    return SceneGraph.from_record({"objects": [{"label": "cup", "box": box} for box in boxes]})


def test_a_small_graph_keeps_every_pair():
    boxes = [None, *([1000 * x, 0, 1000 * x + 5, 5] for x in range(NEIGHBOURS))]
    assert (near_pairs(graph_of(boxes)) == ~np.eye(25, dtype=bool)).all()
    assert near_pairs(graph_of([])).shape == (0, 0)


def test_a_crowd_keeps_neighbours_and_what_all_of_it_stands_on():
    cups = [[10 * x, 0, 10 * x + 8, 8] for x in range(499)]
    near = near_pairs(graph_of([*cups, [0, 6, 5000, 100]]))
    assert near[499, :499].all() and near[:499, 499].all()
    assert near[250, 239:250].all() and near[250, 251:262].all()
    assert not near[250, :237].any() and not near[250, 264:499].any()
    assert near.sum() <= 2 * NEIGHBOURS * 500
