import random

from toy_world import COMMON, write

import scenecaps
from scenecaps import SceneGraph
from scenecaps.evaluation.predictions import Switches, benchmark_record

INTERACTIONS = f"""{COMMON}
part = "interactions"
network = {{entity_width = 16, head_width = 32}}
sampling = {{drop_boxes = 0}}
"""


def rider(rng, mounted, **fields):
    x, y = rng.uniform(0, 40), 10 if mounted else 60
    objects = [
        {"label": "person", "box": [x, y, x + 20, y + 35], **fields},
        {"label": "gizmo", "box": [x, 40, x + 40, 60]},
    ]
    return {"image": {"width": 100, "height": 100}, "objects": objects}


def test_interactions_learn_several_verbs_a_pair_and_nothing_from_unlabelled_people(train):
    """Most mounted people are unlabelled; as negatives they would keep every score under a half."""
    rng = random.Random(0)
    edges = [{"subject": 0, "predicate": verb, "object": 1} for verb in ("riding", "steering")]
    write(
        [rider(rng, True) | {"relations": edges} for _ in range(30)]
        + [rider(rng, True, unlabelled=["interactions"]) for _ in range(90)]
        + [rider(rng, False, attributes=[{"label": "kneeling", "role": "agent"}]) for _ in range(30)]
    )
    assert train(INTERACTIONS).status == 0
    describer = scenecaps.load("model")

    def actions(record):
        graph = describer.relate(SceneGraph.from_record(record))
        verbs = {edge.predicate for edge in graph.relations if edge.source == "interaction"}
        return verbs, [tag.label for tag in graph.objects[0].attributes]

    assert actions(rider(rng, True, label="child")) == ({"riding", "steering"}, [])
    assert actions(rider(rng, False)) == (set(), ["kneeling"])
    assert actions(rider(rng, True, score=0.49)) == (set(), [])
    unmounted = SceneGraph.from_record(rider(rng, False))
    unthresholded = benchmark_record(describer, unmounted, Switches(all_interactions=True))
    assert sorted(edge.predicate for edge in unthresholded.relations) == ["riding", "steering"]
