import sys

import numpy as np
import pytest
import supervision

from scenecaps import ScenecapsError, SceneGraph


def detections(**fields):
    boxes = np.array([[1, 2, 3, 4], [5, 6, 7, 8]], dtype=np.float32)
    return supervision.Detections(
        boxes, confidence=np.array([0.5, 0.25]), class_id=np.array([1, 0]), **fields
    )


def test_networkx_keeps_parallel_edges_and_every_field():
    relations = [{"subject": 7, "predicate": word, "object": 0} for word in ("on", "riding")]
    objects = [{"id": 7, "label": "man", "box": [1, 2, 3, 4]}, "horse", "sky"]
    graph = SceneGraph.from_record({"objects": objects, "relations": relations, "caption": "A rider."})
    network = graph.to_networkx()
    assert dict(network.nodes(data="label")) == {7: "man", 0: "horse", 1: "sky"}
    assert list(network.edges(data="predicate")) == [(7, 0, "on"), (7, 0, "riding")]
    assert (network.nodes[7]["box"], network.graph["caption"]["text"]) == ((1, 2, 3, 4), "A rider.")


def test_a_missing_networkx_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(ScenecapsError, match="pip install networkx"):
        SceneGraph(objects=[]).to_networkx()


def test_detections_with_their_own_names(tmp_path, caplog):
    given = detections(
        data={"class_name": np.array(["dog", "cat"])},
        tracker_id=np.array([8, 9]),
        mask=np.ones((2, 9, 9), bool),
    )
    graph = SceneGraph.from_supervision(given, path=tmp_path / "a.jpg", size=(9, 9))
    dog = graph.objects[0]
    assert (dog.id, dog.label, dog.box, dog.score, dog.tracker_id) == (0, "dog", (1, 2, 3, 4), 0.5, 8)
    assert SceneGraph.model_validate_json(graph.to_json()).size == (9, 9)
    assert "masks left out for detections: 2" in caplog.text


@pytest.mark.parametrize("names", [["cat", "dog"], {1: "dog", 0: "cat"}])
def test_detections_with_given_names(names):
    graph = SceneGraph.from_supervision(detections(), class_names=names)
    assert [item.label for item in graph.objects] == ["dog", "cat"]


def test_detections_without_names_or_boxes(caplog):
    assert [item.label for item in SceneGraph.from_supervision(detections()).objects] == [None, None]
    assert "class ids" in caplog.text
    assert SceneGraph.from_supervision(supervision.Detections.empty()).objects == []
    with pytest.raises(ScenecapsError, match="no name for the class id 1"):
        SceneGraph.from_supervision(detections(), class_names=["cat"])
