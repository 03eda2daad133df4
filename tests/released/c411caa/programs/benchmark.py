"""Rank triplets and actions with the five benchmark keywords of `relate`."""

import scenecaps
from scenecaps import SceneGraph, SceneObject

describer = scenecaps.load()
graph = SceneGraph.from_record(
    {
        "image": {"path": "a.jpg", "width": 300, "height": 200},
        "objects": [
            {"label": "person", "box": [10, 10, 120, 190]},
            {"label": "cup", "box": [85, 10, 207, 141]},
        ],
    }
)


def pairs(related):
    return [(edge.subject, edge.object) for edge in related.relations]


best = describer.relate(graph, photos="photos", top=10)
assert sorted(pairs(best)) == [(0, 1), (1, 0)]
assert best.protocol["task"] == "predcls" and best.caption is None

several = describer.relate(graph, photos="photos", top=10, all_predicates=True)
scores = [edge.score for edge in several.relations]
assert len(scores) == 10 and scores == sorted(scores, reverse=True)

labelled = describer.relate(graph, photos="photos", top=10, task="sgcls")
assert [item.box for item in labelled.objects] == [item.box for item in graph.objects]
assert all(item.label and item.score is not None for item in labelled.objects)
assert labelled.protocol["task"] == "sgcls"

found = [
    SceneObject(id=0, label="dog", box=(0, 0, 100, 100), score=0.9),
    SceneObject(id=1, label="bench", box=(0, 80, 200, 200), score=0.8),
]
given = describer.relate(graph, photos="photos", top=1, task="sgdet", detections=found)
assert [item.label for item in given.objects] == ["dog", "bench"] and len(given.relations) == 1
assert given.protocol["task"] == "sgdet"

detected = describer.relate(graph, photo="photos/a.jpg", top=5, task="sgdet")
assert detected.relations and all(item.score is not None for item in detected.objects)

actions = describer.relate(graph, photos="photos", all_interactions=True)
assert set(pairs(actions)) == {(0, 1)} and len(actions.relations) > 5
assert all(edge.source == "interaction" and edge.role for edge in actions.relations)
assert any(tag.role == "agent" for tag in actions.objects[0].attributes)
