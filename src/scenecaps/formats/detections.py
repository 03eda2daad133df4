"""Another detector's objects, from a file of records, for SGDet."""

import logging
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, SceneObject
from scenecaps.formats.records import read_records

logger = logging.getLogger(__name__)


class DetectionFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._records: dict[tuple[str, str], SceneGraph] = {}
        self._asked = self._missing = 0
        for number, record in enumerate(read_records(path), 1):
            keys = _keys(record)
            if not keys:
                raise ScenecapsError(f"{path}, record {number}: has neither image.id nor image.path")
            if keys[0] in self._records:
                raise ScenecapsError(f"{path}, record {number}: a second record of image {keys[0][1]}")
            self._records.update(dict.fromkeys(keys, record))

    def objects_of(self, graph: SceneGraph) -> list[SceneObject]:
        """The detections of the graph's image, found by id or else by path, in the graph's pixels."""
        found = next((self._records[key] for key in _keys(graph) if key in self._records), None)
        self._asked += 1
        self._missing += found is None
        return rescaled(found.objects, found.size, graph.size) if found else []

    def warn_of_missing_images(self) -> None:
        if self._missing:
            logger.warning("%s: has no record for %d of %d images", self._path, self._missing, self._asked)


def rescaled(
    objects: list[SceneObject], size: tuple[int, int] | None, new_size: tuple[int, int] | None
) -> list[SceneObject]:
    """Copies of the objects, with their boxes on a resized copy of the photo."""
    across, down = (new_size[0] / size[0], new_size[1] / size[1]) if size and new_size else (1, 1)
    copies = [item.model_copy(deep=True) for item in objects]
    for item in copies:
        if item.box:
            x1, y1, x2, y2 = item.box
            item.box = x1 * across, y1 * down, x2 * across, y2 * down
    return copies


def _keys(graph: SceneGraph) -> list[tuple[str, str]]:
    return [(field, name) for field in ("id", "path") if (name := getattr(graph.image, field, None))]
