"""COCO's boxes and captions as JSON Lines, one image a line. docs/data.md gives the layout."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject
from scenecaps.formats.common.fields import as_list, four_numbers, key_of, name_of, numbered
from scenecaps.formats.common.files import expecting, open_text, read_lines, require_file
from scenecaps.formats.common.json_stream import parse_line


class BoxLines(Mapping[str, SceneGraph]):
    """A file of boxes by image id. Most readers want few of its images, so a graph is built on request."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._classes = numbered(read_lines(require_file(path.parent, "classes.txt")), "classes")
        self._rows = dict(_rows(path))

    def __getitem__(self, image_id: str) -> SceneGraph:
        row = self._rows[image_id]
        with expecting("COCO boxes", f"{self._path}, image {image_id}"):
            return _graph(image_id, row, self._classes)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def read_coco_lines(path: Path) -> Iterator[SceneGraph]:
    """Read a file of captions, with the boxes of boxes.jsonl.gz and the names of classes.txt beside it.

    The file of boxes itself reads as graphs without captions.
    """
    boxes_file = require_file(path.parent, "boxes.jsonl.gz", "boxes.jsonl")
    boxes = BoxLines(boxes_file)
    if path == boxes_file:
        yield from boxes.values()
        return
    for image_id, row in _rows(path):
        # An image without an object has no line.
        graph = boxes.get(image_id) or SceneGraph(image=ImageInfo(id=image_id), objects=[])
        with expecting("COCO captions", f"{path}, image {image_id}"):
            graph.references = [caption.strip() for caption in as_list(row["captions"], "captions")]
        yield graph


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if line.strip():
                if isinstance(row := parse_line(line), ScenecapsError):
                    raise ScenecapsError(f"{path}, line {number}: {row}")
                with expecting("a COCO image's line", f"{path}, line {number}"):
                    image_id = key_of(row["id"])
                yield image_id, row


def _graph(image_id: str, row: Any, classes: dict[str, str]) -> SceneGraph:
    width, height = (int(key_of(side)) for side in row["size"])
    image = ImageInfo(id=image_id, width=width, height=height)
    objects = []
    for number, (category, *extent) in enumerate(row["boxes"]):
        cx, cy, w, h = four_numbers(extent)
        box = (cx - w / 2) * width, (cy - h / 2) * height, (cx + w / 2) * width, (cy + h / 2) * height
        objects.append(SceneObject(id=number, label=name_of(category, classes, "class"), box=box))
    return SceneGraph(image=image, objects=objects)
