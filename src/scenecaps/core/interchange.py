"""Records to and from other libraries' values. SceneGraph's methods are the way in."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from scenecaps.core.errors import ScenecapsError

if TYPE_CHECKING:
    from networkx import MultiDiGraph
    from supervision import Detections

logger = logging.getLogger(__name__)


def network_of_record(record: dict[str, Any]) -> "MultiDiGraph":
    try:
        from networkx import MultiDiGraph
    except ImportError as error:
        raise ScenecapsError("to_networkx needs NetworkX: run pip install networkx") from error
    network = MultiDiGraph()
    network.add_nodes_from((item.pop("id"), item) for item in record.pop("objects"))
    network.add_edges_from(
        (edge.pop("subject"), edge.pop("object"), edge) for edge in record.pop("relations")
    )
    network.graph.update(record)
    return network


def record_of_detections(
    detections: "Detections",
    class_names: Sequence[str] | Mapping[int, str] | None,
    path: str | PathLike[str] | None,
    size: tuple[int, int] | None,
) -> dict[str, Any]:
    if not hasattr(detections, "xyxy"):
        raise ScenecapsError(f"expected a supervision.Detections, not {type(detections).__name__}")
    labels = _labels(detections, class_names)
    columns = {
        "label": labels,
        "category": labels,
        "box": detections.xyxy.tolist(),
        "score": _values(detections.confidence),
        "tracker_id": _values(detections.tracker_id),
    }
    objects = [
        {field: values[row] for field, values in columns.items() if values} for row in range(len(detections))
    ]
    lost = [f"data[{name!r}]" for name in detections.data if name != "class_name"]
    if detections.mask is not None:
        lost.append("masks")
    if labels is None and detections.class_id is not None:
        lost.append("class ids (class_names makes labels of them)")
    if objects and lost:
        logger.warning("%s left out for detections: %d", ", ".join(lost), len(objects))
    image: dict[str, Any] = {"path": fspath(path)} if path else {}
    if size:
        image["width"], image["height"] = size
    return {"image": image or None, "objects": objects}


def _values(array: Any) -> list[Any] | None:
    return None if array is None else array.tolist()


def _labels(detections: "Detections", names: Sequence[str] | Mapping[int, str] | None) -> list[str] | None:
    if names is None or detections.class_id is None:
        given = detections.data.get("class_name")
        return None if given is None else list(map(str, given))
    by_id = names if isinstance(names, Mapping) else dict(enumerate(names))
    try:
        return [by_id[class_id] for class_id in detections.class_id.tolist()]
    except KeyError as error:
        raise ScenecapsError(f"class_names has no name for the class id {error}") from error
