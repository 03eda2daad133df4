import json
import random
from pathlib import Path

from toy_world import COMMON, write

import scenecaps
from scenecaps import SceneGraph
from scenecaps.evaluation.predictions import Switches, benchmark_record
from scenecaps.models.interactions.predictor import InteractionPredictor
from scenecaps.training.interactions.detected import on_detections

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


def test_true_actions_pass_to_the_surest_box_of_a_person_and_every_box_of_their_object():
    def box(label, x, score=None, **fields):
        return {"label": label, "box": [x, 0, x + 100, 100], "score": score, **fields}

    truth = SceneGraph.from_record(
        {
            "objects": [
                box("person", 0, attributes=[{"label": "smiling", "role": "agent"}]),
                box("horse", 200),
                box("hat", 400),
                box("person", 600, unlabelled=["interactions"]),
            ],
            "relations": [
                {"subject": 0, "predicate": "feeding", "object": 1},
                {"subject": 0, "predicate": "holding", "object": 2},
            ],
        }
    )
    # A shift of 30 leaves an IoU of 70/130, and one of 40 leaves 60/140.
    found = [
        *(box("person", 0, 0.5), box("person", 30, 0.9), box("cow", 230, 0.8), box("horse", 200, 0.7)),
        *(box("hat", 440, 0.6), box("person", 660, 0.4)),
    ]
    graph = on_detections(truth, SceneGraph.from_record({"objects": found}).objects)
    scores = {item.id: item.score for item in graph.objects}
    edges = [(scores[edge.subject], edge.predicate, scores[edge.object]) for edge in graph.relations]
    assert edges == [(0.9, "feeding", 0.8), (0.9, "feeding", 0.7)]
    assert [item.score for item in graph.objects if item.attributes] == [0.9]
    assert [item.score for item in graph.objects if item.unlabelled] == [0.4]


def test_a_model_trained_on_detections_passes_over_a_repeated_box(train):
    rng = random.Random(0)
    records = [
        rider(rng, True) | {"relations": [{"subject": 0, "predicate": "riding", "object": 1}]}
        for _ in range(120)
    ]
    for number, record in enumerate(records):
        record["image"]["id"] = str(number)

    def twice(record):
        person, gizmo = record["objects"]
        objects = [person | {"score": 0.55}, person | {"score": 0.99}, gizmo | {"score": 0.99}]
        return {"image": record["image"], "objects": objects}

    write(records)
    Path("found.jsonl").write_text("".join(json.dumps(twice(one)) + "\n" for one in records))
    recipe = INTERACTIONS.replace(
        "head_width = 32", "head_width = 32, label_context = true, reads_scores = true"
    )
    assert train(recipe.replace('path = "', 'detections = "found.jsonl", path = "', 1)).status == 0
    (actions,) = InteractionPredictor.load(Path("model"), "cpu").score_all(
        [SceneGraph.from_record(twice(records[0]))], [None], floor=0.5
    )
    assert [(edge.subject, edge.object) for edge in actions.edges] == [(1, 2)]
