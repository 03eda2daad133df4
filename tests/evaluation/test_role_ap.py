"""Cases worked out on paper from the rules of V-COCO's evaluator."""

import json
from pathlib import Path

import pytest

from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.role_ap import RoleScores


def box(place):
    return [100 * place, 0, 100 * place + 50, 50]


def person(place, **fields):
    return {"id": place, "label": "person", "box": box(place), **fields}


def rides(subject, target, score=None):
    return {"subject": subject, "predicate": "riding", "object": target, "score": score}


HORSES = [{"id": place, "label": "horse", "box": box(place)} for place in (5, 6)]
TRUTH = {
    "image": {"id": 1},
    "objects": [person(0), person(1), person(2, unlabelled=["interactions"]), person(3), *HORSES],
    "relations": [rides(0, 5), rides(1, 6)],
}


def scores(relations, truth=TRUTH, objects=None):
    predicted = {"objects": objects or [*map(person, range(4)), *HORSES], "relations": relations}
    return RoleScores([SceneGraph.from_record(truth)], [(0, SceneGraph.from_record(predicted))]).scores()


@pytest.mark.parametrize(
    ("relations", "ap", "f1"),
    [
        ([rides(0, 5), rides(1, 6)], 100, 100),
        ([], 0, 0),
        ([rides(0, 5, 0.9), rides(3, 5, 0.8), rides(1, 6, 0.7)], 100 * (1 + 2 / 3) / 2, 80),
        ([rides(3, 5, 0.9), rides(0, 5, 0.8), rides(1, 6, 0.7)], 100 * 2 / 3, 80),  # the envelope lifts 1/2
        ([rides(2, 5, 0.9), rides(0, 5, 0.8)], 50, 100 * 2 / 3),  # an unlabelled person is ignored
        (
            [rides(0, 5, 0.9), rides(0, 5, 0.8), rides(1, 6, 0.7)],
            100 * (1 + 2 / 3) / 2,
            80,
        ),  # claimed already
        ([rides(0, 6, 0.9), rides(0, 5, 0.8)], 25, 50),  # the wrong horse claims nothing
        ([rides(0, 5) | {"source": "relation"}], 0, 0),
    ],
)
def test_ranked_edges(relations, ap, f1):
    found = scores(relations)
    assert (found["role-AP-1"], found["role-AP-2"], found["edge-F1"]) == pytest.approx((ap, ap, f1))


def test_the_scenarios_differ_where_the_role_has_no_box():
    truth = {"objects": [person(0, attributes=[{"label": "riding", "role": "instr"}]), *HORSES]}
    with_box = scores([rides(0, 5)], truth)
    without = scores([], truth, [person(0, attributes=["riding", "standing"])])
    assert (with_box["role-AP-1"], with_box["role-AP-2"]) == (0, 100)
    assert (without["role-AP-1"], without["role-AP-2"]) == (100, 100)


def test_the_command_scales_boxes_and_counts_a_missing_image(run):
    truth = [TRUTH | {"image": {"id": number, "width": 800, "height": 100}} for number in (1, 2)]
    halved = [item | {"box": [value / 2 for value in item["box"]]} for item in TRUTH["objects"]]
    image = {"path": "000000000001.jpg", "width": 400, "height": 50}
    Path("truth.json").write_text(json.dumps(truth))
    Path("predicted.json").write_text(json.dumps(TRUTH | {"image": image, "objects": halved}))
    call = [
        "evaluate",
        "interactions",
        "--truth",
        "truth.json",
        "--predicted",
        "predicted.json",
        "--intervals",
    ]
    report = json.loads(run(*call, "--json").out)
    assert report["per_action"] == {"riding instr": {"people": 4, "role-AP-1": 50, "role-AP-2": 50}}
    assert report["intervals"]["role-AP-1"] == [0, 100]
    assert "riding instr" in run(*call, "--per-action").out
