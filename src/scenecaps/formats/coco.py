"""COCO's annotation files (Lin and others, 2014): instances or captions."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.fields import as_dict, corners_of, key_of, name_of
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.graph_parts import GraphParts, image_info
from scenecaps.formats.common.tally import Tally, reading


def read_coco(path: Path) -> Iterator[SceneGraph]:
    return coco_graphs(read_json(path), path)


def coco_graphs(content: Any, path: Path) -> Iterator[SceneGraph]:
    with reading(path, "COCO annotations") as tally:
        as_dict(content, "the file")
        images, labels = (
            coco_images(content, tally),
            coco_names(content.get("categories", []), "categories", tally),
        )
        captions = defaultdict(list)
        for item in tally.each(content["annotations"], "annotations"):
            if "caption" in item and "bbox" not in item:
                captions[image_of(item, images).image.id].append(item["caption"].strip())
            elif is_crowd(item):
                tally.count("crowd boxes left out")
            else:
                add_annotation(item, item["id"], image_of(item, images), labels, tally)
        tally.count(
            "relations left out, which --from sgg-benchmark reads", len(content.get("rel_annotations", []))
        )
        for image_id, parts in images.items():
            yield parts.graph(references=captions.get(image_id))


def coco_images(content: dict[str, Any], tally: Tally) -> dict[str, GraphParts]:
    images = {}
    for entry in tally.each(content["images"], "images"):
        if (image_id := key_of(as_dict(entry, "an image")["id"])) in images:
            raise ValueError(f"two images have the id {image_id}")
        images[image_id] = GraphParts(
            image_info(image_id, entry.get("file_name"), entry, entry.get("coco_id"))
        )
    return images


def coco_names(entries: Any, field: str, tally: Tally) -> dict[str, str]:
    """A list of ids and names as a table. Bare names count from 1."""
    names: dict[str, str] = {}
    for number, entry in enumerate(tally.each(entries, field), 1):
        key, name = (str(number), entry) if isinstance(entry, str) else (key_of(entry["id"]), entry["name"])
        if names.setdefault(key, name) != name:
            raise ValueError(f"two names have the id {key}")
    return names


def image_of(item: Any, images: dict[str, GraphParts]) -> GraphParts:
    if (image_id := key_of(item["image_id"])) not in images:
        raise ValueError(f"no image has the id {image_id}")
    return images[image_id]


def add_annotation(
    item: Any, object_id: Any, parts: GraphParts, labels: dict[str, str], tally: Tally, **extra: Any
) -> None:
    label = name_of(item["category_id"], labels, "category")
    parts.add_object(object_id, label=label, box=corners_of(item["bbox"]), score=item.get("score"), **extra)
    tally.count("masks left out", bool(item.get("segmentation")))
    for field in ("keypoints", "attributes"):
        tally.count(f"objects' {field} left out", bool(item.get(field)))


def is_crowd(item: Any) -> bool:
    return bool(int(item.get("iscrowd") or 0))
