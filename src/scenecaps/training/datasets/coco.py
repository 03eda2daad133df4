"""COCO 2014's boxes, captions and photos, in the layout that the format coco-lines reads."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from scenecaps.core.boxes import Corners
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.coco import coco_graphs
from scenecaps.formats.coco_results import COCO_CLASSES
from scenecaps.formats.common.files import expecting, read_json
from scenecaps.training.datasets.downloads import locate, locate_folder
from scenecaps.training.datasets.id_lists import karpathy_split
from scenecaps.training.datasets.plan import Plan

logger = logging.getLogger(__name__)

_CAPTION_FILES = {"train2014": "coco/captions_train2014.jsonl.gz", "val2014": "coco/captions.jsonl.gz"}
_CLASS_LINES = {name: line for line, name in enumerate(COCO_CLASSES.values())}


def add_coco(plan: Plan, download: Path, subset: set[int] | None) -> dict[int, Corners]:
    """Give the box of each annotation id. `subset` limits the photos, and train2014's captions."""
    files = {
        split: [locate(download, f"annotations/{kind}_{split}.json") for kind in ("instances", "captions")]
        for split in _CAPTION_FILES
    }
    boxes: dict[int, Corners] = {}
    rows: list[dict[str, Any]] = []
    for split, (instances, captions) in files.items():
        images, before = [], len(rows)
        for image_id, graph in _graphs(instances):
            images.append(image_id)
            boxes |= {item.id: item.box for item in graph.objects if item.box}
            with expecting("COCO's instances", f"{instances}, image {image_id}"):
                if graph.size is None:
                    raise ValueError("it has no width and height")
                if fractions := _fractions(graph, *graph.size):
                    rows.append({"id": image_id, "size": graph.size, "boxes": fractions})
        if len(rows) == before:
            raise ScenecapsError(f"{instances}: holds no box")
        texts = {image_id: graph.references for image_id, graph in _graphs(captions) if graph.references}
        if not texts:
            raise ScenecapsError(f"{captions}: holds no caption")
        if subset and split == "train2014":
            texts = {image_id: texts[image_id][:1] for image_id in texts.keys() & subset}
        _add_captions(plan, _CAPTION_FILES[split], texts, texts.keys())
        if split == "val2014":  # it holds both, and `convert` cannot pick images by a list
            for name in ("val", "test"):
                ids = texts.keys() & karpathy_split(name)
                _add_captions(plan, f"coco/captions_karpathy_{name}.jsonl.gz", texts, ids)
        _add_photos(plan, download, split, images, subset)
    plan.add_json("coco/boxes.jsonl.gz", *sorted(rows, key=lambda row: row["id"]))
    plan.add_lines("coco/classes.txt", _CLASS_LINES)
    return boxes


def _add_captions(plan: Plan, name: str, texts: Mapping[int, list[str]], ids: Iterable[int]) -> None:
    plan.add_json(name, *({"id": key, "captions": texts[key]} for key in sorted(ids)))


def _graphs(path: Path) -> Iterator[tuple[int, SceneGraph]]:
    logger.info("Reading %s", path)
    content = read_json(path)
    with expecting("COCO annotations", path):
        for annotation in content["annotations"]:
            annotation.pop("segmentation", None)  # most of the memory, and no recipe reads masks
        for graph in coco_graphs(content, path):
            assert graph.image and graph.image.id is not None
            yield int(graph.image.id), graph


def _fractions(graph: SceneGraph, width: int, height: int) -> list[list[float]]:
    rows = []
    for item in graph.objects:
        if item.box is None or item.label not in _CLASS_LINES:
            raise ValueError(f"COCO has no class {item.label!r}")
        x1, y1, x2, y2 = item.box
        if x1 < x2 and y1 < y2:  # a few of COCO's boxes have no area
            box = (x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height
            rows.append([_CLASS_LINES[item.label], *(round(value, 4) for value in box)])
    return rows


def _add_photos(plan: Plan, download: Path, split: str, images: list[int], subset: set[int] | None) -> None:
    folder = locate_folder(download, f"images/{split}") or download / split
    missing = 0
    for image_id in images:
        name = f"{image_id:012}.jpg"
        photo = folder / f"COCO_{split}_{name}"
        if subset and image_id not in subset:
            plan.unwanted_photos[name] = photo
        elif photo.is_file():
            plan.photos[name] = photo
        else:
            missing += 1
    if missing:
        logger.warning("%s: photos that it lacks, which training goes without: %s", folder, f"{missing:,}")
