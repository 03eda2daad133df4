"""Any file of true or written captions, known by its content, for `evaluate captions`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.caption_results import graph_of_result
from scenecaps.formats.coco import coco_graphs
from scenecaps.formats.common.files import expecting, open_text
from scenecaps.formats.common.json_stream import json_values
from scenecaps.formats.karpathy import karpathy_graphs

MAX_DOCUMENT = 500_000_000  # characters; COCO's and Karpathy's files are one value each
_RECORD_FIELDS = SceneGraph.model_fields.keys()


def scan_captions(path: Path) -> Iterator[tuple[str, SceneGraph]]:
    """Each image's place in the file, and its graph."""
    with open_text(path) as text:
        for position, value in json_values(text, MAX_DOCUMENT):
            place = f"{path}, {position}"
            if isinstance(value, ScenecapsError):
                raise ScenecapsError(f"{place}: {value}")
            with expecting("a record, COCO's captions or results, or Karpathy's captions", place):
                yield from ((place, graph) for graph in _graphs(value, path))


def _graphs(value: Any, path: Path) -> Iterator[SceneGraph]:
    if not isinstance(value, dict):
        raise TypeError("it is no JSON object")
    if "annotations" in value:
        yield from coco_graphs(value, path)
    elif "images" in value:
        yield from karpathy_graphs(value, path)
    elif "image_id" in value:
        yield graph_of_result(value)
    elif value.keys() & _RECORD_FIELDS:
        yield SceneGraph.model_validate({"objects": []} | value)  # scoring a caption takes no graph
    else:
        for image_id, captions in value.items():  # the layout of pycocoevalcap's scorers
            yield SceneGraph(image=ImageInfo(id=image_id), objects=[], references=captions)
