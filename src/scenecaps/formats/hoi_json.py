"""The interaction files of PPDM (Liao and others, 2020) and QPIC (Tamura and others, 2021)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject, plain_label
from scenecaps.formats.caption_results import coco_id
from scenecaps.formats.coco_results import COCO_CLASSES
from scenecaps.formats.common.actions import add_action, mark_unlabelled
from scenecaps.formats.common.fields import as_list, as_text, four_numbers, key_of, name_of
from scenecaps.formats.common.files import read_json, read_lines
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.language.actions import NO_ROLE, VCOCO

Verbs = dict[str, tuple[str, str | None]]  # each id's words and role
_NO_OBJECT = "-1"


def read_hoi_json(path: Path, verbs: Path | None = None) -> Iterator[SceneGraph]:
    """The verbs are V-COCO's, from 0, unless `verbs` lists others."""
    table: Verbs = {str(number): (words, role) for number, ((_, role), words) in enumerate(VCOCO.items())}
    table = _read_verbs(verbs) if verbs else table
    with reading(path, "PPDM's or QPIC's interactions") as tally:
        for entry in tally.each(read_json(path), ""):
            image = ImageInfo(path=as_text(entry["file_name"], "file_name"))
            if not verbs and "HICO" in entry["file_name"]:
                raise ScenecapsError(f"{tally}: HICO-DET's verb ids are not V-COCO's; list them with --verbs")
            image.id = coco_id(image)
            yield _graph(entry, image, table, tally)


def _graph(entry: Any, image: ImageInfo, verbs: Verbs, tally: Tally) -> SceneGraph:
    objects = [
        SceneObject(
            id=number,
            label=name_of(item["category_id"], COCO_CLASSES, "COCO class"),
            box=four_numbers(item["bbox"]),
        )
        for number, item in enumerate(as_list(entry["annotations"], "annotations"))
    ]
    graph = SceneGraph(image=image, objects=objects)
    by_position = {str(item.id): item for item in objects}
    labelled = set()
    for row in tally.each(entry["hoi_annotation"], "hoi_annotation"):
        subject, target, verb = (key_of(row[name]) for name in ("subject_id", "object_id", "category_id"))
        if verb not in verbs:
            raise ValueError(f"no verb has the id {verb}")
        if subject not in by_position or target not in (*by_position, _NO_OBJECT):
            tally.count("interactions left out, since an end is not among the boxes")
            continue
        words, role = verbs[verb]
        labelled.add(int(subject))
        if words != "no interaction":  # that labels the person, and is no edge
            role = role or (NO_ROLE if target == _NO_OBJECT else None)
            add_action(graph, by_position[subject], words, role, by_position.get(target))
    mark_unlabelled(graph, labelled)
    return graph


def _read_verbs(path: Path) -> Verbs:
    """A verb a line, from 1, or each after its id. The heading of HICO-DET's list is skipped."""
    lines = read_lines(path)
    with_ids = [row for line in lines if (row := re.fullmatch(r"(\d+)[\s,]+(.+)", line))]
    names = [(int(row[1]), row[2]) for row in with_ids] or list(enumerate(lines, 1))
    return {str(number): (plain_label(name), None) for number, name in names}
