"""COCO's boxes and captions as JSON Lines, one image a line. docs/training.md gives the layout."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.formats.fields import as_list
from scenecaps.formats.files import expecting, open_text, read_lines, require_file
from scenecaps.graph import ImageInfo, SceneGraph, SceneObject


def read_coco_lines(path: Path) -> Iterator[SceneGraph]:
    """Read a file of captions, with the boxes of boxes.jsonl.gz and the names of classes.txt beside it.

    The file of boxes itself reads as graphs without captions.
    """
    classes = dict(enumerate(read_lines(require_file(path.parent, "classes.txt"))))
    boxes_file = require_file(path.parent, "boxes.jsonl.gz", "boxes.jsonl")
    boxes = dict(_rows(boxes_file))
    for image_id, row in _rows(path):
        with expecting("COCO boxes", f"{boxes_file}, image {image_id}"):
            graph = _graph(image_id, boxes.get(image_id), classes)
        if path != boxes_file:
            with expecting("COCO captions", f"{path}, image {image_id}"):
                graph.references = [caption.strip() for caption in as_list(row["captions"], "captions")]
        yield graph


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if line.strip():
                with expecting("a COCO image's line", f"{path}, line {number}"):
                    row = json.loads(line)
                    image_id = str(row["id"])
                yield image_id, row


def _graph(image_id: str, row: Any, classes: dict[int, str]) -> SceneGraph:
    if row is None:  # an image without an object has no line
        return SceneGraph(image=ImageInfo(id=image_id), objects=[])
    width, height = row["size"]
    objects = []
    for number, (category, cx, cy, w, h) in enumerate(row["boxes"]):
        box = (cx - w / 2) * width, (cy - h / 2) * height, (cx + w / 2) * width, (cy + h / 2) * height
        objects.append(SceneObject(id=number, label=classes[category], box=box))
    return SceneGraph(image=ImageInfo(id=image_id, width=width, height=height), objects=objects)
