"""From supervision's detections to a NetworkX graph."""

import numpy as np
from supervision import Detections

from scenecaps import Relation, SceneGraph

detections = Detections(
    xyxy=np.array([[0.0, 0, 10, 10], [5, 5, 20, 20]]),
    confidence=np.array([0.5, 0.25]),
    class_id=np.array([1, 0]),
)
graph = SceneGraph.from_supervision(detections, class_names=["mat", "cat"], path="photo.jpg", size=(64, 48))
graph.relations.append(Relation(subject=0, predicate="on", object=1))

network = graph.to_networkx()
assert dict(network.nodes(data="label")) == {0: "cat", 1: "mat"}
assert dict(network.nodes(data="score")) == {0: 0.5, 1: 0.25}
assert list(network.edges(data="predicate")) == [(0, 1, "on")]
assert network.graph["image"] == {"path": "photo.jpg", "width": 64, "height": 48}
