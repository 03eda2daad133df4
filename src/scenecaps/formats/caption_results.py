"""COCO's caption results: a bare list of `image_id` and `caption`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import Caption, ImageInfo, SceneGraph
from scenecaps.formats.common.fields import as_text, key_of
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.graph_parts import is_integer
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.formats.common.writing import write_json

_COCO_PHOTO = re.compile(r"(?:^|[/\\_])(\d{12})\.\w+$")


def read_caption_results(path: Path) -> Iterator[SceneGraph]:
    with reading(path, "COCO caption results") as tally:
        for item in tally.each(read_json(path), ""):
            yield graph_of_result(item)


def graph_of_result(item: Any) -> SceneGraph:
    text = "" if item["caption"] is None else as_text(item["caption"], "caption")
    return SceneGraph(image=ImageInfo(id=key_of(item["image_id"])), objects=[], caption=Caption(text=text))


def coco_id(image: ImageInfo | None) -> str | None:
    """The image's id in COCO: as the record gives it, or else from a file name such as COCO's."""
    if image is None:
        return None
    in_name = _COCO_PHOTO.search(image.path or "")
    found = getattr(image, "coco_id", None) or image.id or (in_name and in_name[1])
    return (str(int(found)) if str(found).isdecimal() else str(found)) if found else None


def write_caption_results(graphs: Iterable[SceneGraph], path: Path) -> int:
    tally = Tally(path)
    captions: dict[str, str] = {}
    for number, graph in enumerate(graphs, 1):
        with tally.at(f"input record {number}"):
            if not (image_id := coco_id(graph.image)):
                raise ScenecapsError(f"{tally}: needs image.id, or a path with COCO's file name")
            if image_id in captions:
                raise ScenecapsError(
                    f"{tally}: a second record of the image {image_id}; this format holds one"
                )
            tally.count("records without a caption, written with an empty one", graph.caption is None)
            tally.count("graphs left out, since this format holds only captions", bool(graph.objects))
            captions[image_id] = graph.caption.text if graph.caption else ""
    rows = [
        {"image_id": int(key) if is_integer(key) else key, "caption": text} for key, text in captions.items()
    ]
    write_json(rows, path)
    tally.report()
    return len(rows)


def holds_caption_results(path: Path) -> bool:
    try:
        return next(read_caption_results(path), None) is not None
    except ScenecapsError:
        return False
