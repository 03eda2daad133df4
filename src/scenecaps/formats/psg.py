"""PSG (Yang and others, 2022): boxes of things and stuff, and relations between their positions."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.coco import is_crowd
from scenecaps.formats.common.fields import (
    as_dict,
    as_list,
    corners_of,
    four_numbers,
    key_of,
    name_of,
    numbered,
)
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.graph_parts import GraphParts, image_info
from scenecaps.formats.common.tally import Tally, reading

logger = logging.getLogger(__name__)

_BOX_MODES = {"0": four_numbers, "1": corners_of}


def read_psg(path: Path, split: str | None = None) -> Iterator[SceneGraph]:
    with reading(path, "PSG annotations") as tally:
        content = as_dict(read_json(path), "the file")
        labels, predicates = psg_names(content)
        test_ids = set(map(key_of, as_list(content["test_image_ids"], "test_image_ids"))) if split else set()
        if split == "val":
            logger.warning("%s: PSG has no validation list, so val is the images of test_image_ids", path)
        for entry in tally.each(content["data"], "data"):
            if split and (key_of(entry["image_id"]) in test_ids) != (split in ("val", "test")):
                continue
            if split and not entry.get("relations"):
                tally.count("images without relations left out, as in the standard split")
            else:
                yield _graph(entry, labels, predicates, tally)


def psg_names(content: dict[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
    """The object classes, things before stuff, and the predicates. Both count from 0."""
    things = numbered(content["thing_classes"], "thing_classes")
    stuff = numbered(content.get("stuff_classes", []), "stuff_classes", start=len(things))
    return things | stuff, numbered(content["predicate_classes"], "predicate_classes")


def _graph(entry: Any, labels: dict[str, str], predicates: dict[str, str], tally: Tally) -> SceneGraph:
    parts = GraphParts(
        image_info(entry["image_id"], entry.get("file_name"), entry, entry.get("coco_image_id"))
    )
    segments = as_list(entry.get("segments_info") or [], "segments_info")
    tally.count("masks left out", len(segments))
    # Crowds stay, because relations name them.
    crowds = {position for position, segment in enumerate(segments) if is_crowd(segment)}
    for position, item in enumerate(tally.each(entry["annotations"], "annotations")):
        label = name_of(item["category_id"], labels, "class")
        mode = key_of(item.get("bbox_mode", 0))
        if mode not in _BOX_MODES:
            raise ValueError(f"bbox_mode is 0 (corners) or 1 (corner and size), not {mode}")
        extra = {"crowd": True} if position in crowds else {}
        parts.add_object(position, label=label, box=_BOX_MODES[mode](item["bbox"]), **extra)
    for row in tally.each(entry.get("relations") or [], "relations"):
        subject, target, predicate = as_list(row, "a relation")
        parts.add_relation(subject, name_of(predicate, predicates, "predicate"), target, tally)
    return parts.graph()
