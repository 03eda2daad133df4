import numpy as np

from scenecaps import SceneGraph
from scenecaps.models.relations.selection import select_relations
from scenecaps.models.relations.settings import Output

PREDICATES = ["hold", "near", "taller than"]
OUTPUT = Output(
    wording={"hold": "holding", "taller than": ""}, needs_contact=["holding"], one_subject=["holding"]
)
OBJECTS = [
    {"label": "person", "box": [0, 0, 50, 100]},
    {"label": "person", "box": [55, 0, 100, 100]},
    {"label": "cup", "box": [45, 40, 60, 50]},
    {"label": "kite", "box": [300, 0, 320, 20]},
]


def select(scores, relations=(), output=OUTPUT):
    graph = SceneGraph.from_record({"objects": OBJECTS, "relations": list(relations)})
    chosen = select_relations(
        graph, np.array(list(scores)), np.array(list(scores.values())), PREDICATES, output
    )
    return [(edge.subject, edge.predicate, edge.object) for edge in chosen]


def test_two_objects_get_one_relation_and_hidden_or_weak_ones_none():
    scores = {(0, 1): [0, 0.5, 0.9], (1, 0): [0, 0.6, 0], (0, 3): [0, 0.2, 0]}
    assert select(scores) == [(1, "near", 0)]


def test_a_cup_has_one_holder_who_touches_it():
    assert select({(0, 2): [0.7, 0, 0], (1, 2): [0.8, 0, 0], (0, 3): [0.9, 0, 0]}) == [(1, "holding", 2)]


def test_what_a_person_stated_is_not_contradicted():
    stated = {"subject": 2, "predicate": "beside", "object": 0}
    assert select({(0, 2): [0.7, 0, 0]}, [stated]) == []


def test_the_power_lifts_the_relations_of_things_alone():
    scores = {(0, 1): [0, 0.16, 0], (2, 3): [0, 0.16, 0]}  # its root is 0.4, and the threshold 0.3
    assert select(scores) == []
    assert select(scores, output=Output(thing_power=0.5)) == [(2, "near", 3)]
