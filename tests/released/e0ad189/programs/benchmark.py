"""Rank triplets and actions with the switches of `relate`. `succeed` runs a command and requires status 0."""

import json
from pathlib import Path

from scenecaps import SceneGraph

IMAGE = {"path": "label.jpg", "width": 300, "height": 200}
OBJECTS = [{"label": "person", "box": [10, 10, 120, 190]}, {"label": "cup", "box": [85, 10, 207, 141]}]
FOUND = [
    {"label": "dog", "box": [0, 0, 100, 100], "score": 0.9},
    {"label": "bench", "box": [0, 80, 200, 200], "score": 0.8},
]


def pairs(related):
    return [(edge.subject, edge.object) for edge in related.relations]


def main(succeed):
    def relate(switches):
        printed = succeed("relate", "graph.jsonl", "--photos", "photos", "--json", *switches.split()).out
        return SceneGraph.from_record(json.loads(printed))

    Path("graph.jsonl").write_text(json.dumps({"image": IMAGE, "objects": OBJECTS}))
    Path("found.jsonl").write_text(json.dumps({"image": IMAGE, "objects": FOUND}))

    best = relate("--top 10")
    assert sorted(pairs(best)) == [(0, 1), (1, 0)]
    assert best.protocol["task"] == "predcls" and best.caption is None

    scores = [edge.score for edge in relate("--top 10 --all-predicates").relations]
    assert len(scores) == 10 and scores == sorted(scores, reverse=True)

    labelled = relate("--top 10 --task sgcls")
    assert [list(item.box) for item in labelled.objects] == [item["box"] for item in OBJECTS]
    assert all(item.label and item.score is not None for item in labelled.objects)
    assert labelled.protocol["task"] == "sgcls"

    given = relate("--top 1 --task sgdet --detections found.jsonl")
    assert [item.label for item in given.objects] == ["dog", "bench"] and len(given.relations) == 1
    assert given.protocol["task"] == "sgdet"

    detected = relate("--top 5 --task sgdet")
    assert detected.relations and all(item.score is not None for item in detected.objects)

    actions = relate("--all-interactions")
    assert set(pairs(actions)) == {(0, 1)} and len(actions.relations) > 5
    assert all(edge.source == "interaction" and edge.role for edge in actions.relations)
    assert any(tag.role == "agent" for tag in actions.objects[0].attributes)
