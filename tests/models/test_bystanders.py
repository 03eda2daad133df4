import numpy as np

from scenecaps import SceneGraph
from scenecaps.core.graph import Relation
from scenecaps.models.interactions import settings as interactions
from scenecaps.models.interactions.selection import Actions, select_actions
from scenecaps.models.relations import settings as relations
from scenecaps.models.relations.selection import select_relations

HORSE, RIDER, PILLION, ONLOOKER, SPECK = range(5)
GRAPH = SceneGraph.from_record(
    {
        "objects": [
            {"label": "horse", "box": [0, 0, 100, 100]},
            {"label": "woman", "box": [20, 0, 70, 60]},
            {"label": "boy", "box": [60, 10, 90, 50]},  # 0.4 of the rider's area
            {"label": "person", "box": [0, 0, 20, 30]},  # 0.2 of the rider's, and 0.06 of the horse's
            {"label": "person", "box": [90, 0, 100, 40]},  # 0.04 of the horse's
        ]
    }
)


def actors(people, verb="riding", **output):
    edges = [Relation(subject=person, predicate=verb, object=HORSE, score=0.9) for person in people]
    chosen = select_actions(GRAPH, Actions(edges, []), interactions.Output(**output), {})
    return [edge.subject for edge in chosen.edges]


def test_people_far_smaller_than_the_rider_or_the_horse_do_not_ride_it():
    everyone = [SPECK, ONLOOKER, PILLION, RIDER]
    assert actors(everyone) == everyone
    assert actors(everyone, bystanders=False) == [PILLION, RIDER]
    assert actors([SPECK, ONLOOKER], bystanders=False) == [ONLOOKER]


def test_a_thing_has_one_holder():
    assert actors([RIDER, PILLION], "holding", one_subject=["holding"]) == [RIDER]


def test_the_relation_model_does_not_put_a_bystander_back():
    graph = GRAPH.model_copy(update={"relations": [Relation(subject=RIDER, predicate="on", object=HORSE)]})
    pairs = np.array([(person, HORSE) for person in (PILLION, ONLOOKER, SPECK)])
    chosen = select_relations(graph, pairs, np.ones((3, 1)), ["riding"], relations.Output(bystanders=False))
    assert [edge.subject for edge in chosen] == [PILLION]
