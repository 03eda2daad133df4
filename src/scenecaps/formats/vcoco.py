"""V-COCO (Gupta and Malik, 2015): as published, as VSGNet keeps it, and as Frederic Zhang converted it."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scenecaps.core.boxes import Corners, iou
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject
from scenecaps.formats.common.actions import add_action, mark_unlabelled
from scenecaps.formats.common.fields import as_list, four_numbers, key_of, name_of, numbered
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.instances import InstanceFile
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.language.actions import NO_ROLE, VCOCO

logger = logging.getLogger(__name__)

SAME_BOX_IOU = 0.7  # the files round COCO's boxes differently, which shows on tiny ones
_BY_NAME = {
    **{action: (action, role) for action, role in VCOCO},
    **{f"{action}_{role}": (action, role) for action, role in VCOCO},
}


class _End(NamedTuple):
    """A COCO annotation, by id or by box."""

    id: int | None = None
    box: Corners | None = None
    label: str | None = None


class _Row(NamedTuple):
    person: _End
    action: tuple[str, str] | None  # None: the person is labelled, and does not do this row's action
    target: _End | None


def read_vcoco(path: Path, instances: Path | None = None) -> Iterator[SceneGraph]:
    content = read_json(path)
    if isinstance(content, list) and not (instances and ".jsonl" not in instances.suffixes):
        raise ScenecapsError(f"{path}: holds only ids, so it needs --instances with COCO's 2014 instances")
    known = InstanceFile(instances).graphs if instances else {}
    if not instances:
        logger.warning(
            "%s: without --instances, sizes, other objects and unlabelled people are missing", path
        )
    with reading(path, "V-COCO") as tally:
        layout = _published if isinstance(content, list) else _zhang if "annotations" in content else _vsgnet
        for image_id, rows in layout(content, tally):
            if instances and image_id not in known:
                raise ValueError(f"{instances} has no image with the id {image_id}")
            graph = known.get(image_id) or SceneGraph(image=ImageInfo(id=image_id), objects=[])
            labelled = set()
            for row in dict.fromkeys(rows):
                person = _object(graph, row.person)
                labelled.add(person.id)
                if row.action:
                    target = _object(graph, row.target) if row.target else None
                    add_action(graph, person, VCOCO[row.action], row.action[1], target)
            mark_unlabelled(graph, labelled)
            yield graph


def in_vsgnet_layout(path: Path, boxes: Mapping[int, Corners]) -> dict[str, list[dict[str, Any]]]:
    """A file as published, with the boxes of COCO's annotations in place of their ids."""

    def box_of(end: _End | None) -> list[float]:
        if end is None or end.id is None:
            return []
        if end.id not in boxes:
            raise ValueError(f"COCO's 2014 instances have no annotation with the id {end.id}")
        return list(boxes[end.id])

    roles = Counter(action for action, _ in VCOCO)
    images = defaultdict(list)
    with reading(path, "V-COCO") as tally:
        for image_id, rows in _published(read_json(path), tally):
            for person, action, target in rows:
                # Of an action with two roles, this layout keeps only those that have a box.
                if action and (target or roles[action[0]] == 1):
                    verb = action[0] if roles[action[0]] == 1 else "_".join(action)
                    images[image_id].append(
                        {"person_bbx": box_of(person), "Verbs": verb, "object": {"obj_bbx": box_of(target)}}
                    )
    return images


def _published(actions: list[Any], tally: Tally) -> Iterator[tuple[str, list[_Row]]]:
    images = defaultdict(list)
    for action in tally.each(actions, ""):
        people, roles = len(action["ann_id"]), as_list(action["role_name"], "role_name")
        if len(action["role_object_id"]) != people * len(roles):
            raise ValueError(f"role_object_id should have {people} ids for each of {len(roles)} roles")
        for number, (image_id, person, done) in enumerate(
            zip(action["image_id"], action["ann_id"], map(int, action["label"]), strict=True)
        ):
            for role in range(1, len(roles)) or [0]:
                target = role and int(action["role_object_id"][role * people + number])
                name = _action(f"{action['action_name']}_{roles[role] if role else NO_ROLE}")
                row = _Row(
                    _End(int(person)), name if done else None, _End(target) if done and target else None
                )
                images[key_of(image_id)].append(row)
    yield from images.items()


def _vsgnet(images: Any, tally: Tally) -> Iterator[tuple[str, list[_Row]]]:
    for image_id, rows in tally.entries(images, "image"):
        yield (
            image_id,
            [
                _Row(
                    _End(box=four_numbers(row["person_bbx"]), label="person"),
                    _action(row["Verbs"]),
                    _End(box=four_numbers(box)) if (box := row["object"]["obj_bbx"]) else None,
                )
                for row in as_list(rows, "an image's actions")
            ],
        )


def _zhang(content: Any, tally: Tally) -> Iterator[tuple[str, list[_Row]]]:
    actions, labels = numbered(content["classes"], "classes"), numbered(content["objects"], "objects")
    for image_id, pairs in zip(
        content["images"], tally.each(content["annotations"], "annotations"), strict=True
    ):
        columns = (pairs[name] for name in ("boxes_h", "actions", "boxes_o", "objects"))
        yield (
            key_of(image_id),
            [
                _Row(
                    _End(box=four_numbers(person), label="person"),
                    _action(name_of(action, actions, "action").replace(" ", "_")),
                    _End(box=four_numbers(box), label=name_of(label, labels, "object class")),
                )
                for person, action, box, label in zip(*columns, strict=True)
            ],
        )


def _action(name: str) -> tuple[str, str]:
    if name not in _BY_NAME:
        raise ValueError(f"V-COCO has no action {name!r}")
    return _BY_NAME[name]


def _object(graph: SceneGraph, end: _End) -> SceneObject:
    """The graph's object for this end; a box that it lacks is added."""
    if end.box is None:
        if found := next((item for item in graph.objects if item.id == end.id), None):
            return found
        raise ValueError(f"the instances have no annotation with the id {end.id}")
    overlaps = [
        (iou(item.box, end.box), item)
        for item in graph.objects
        if item.box and (end.label is None or item.label in (None, end.label))
    ]
    overlap, best = max(overlaps, key=lambda pair: pair[0], default=(0.0, None))
    # Among boxes that came from this file, only an equal one is the same object.
    if best is None or overlap < (SAME_BOX_IOU if graph.size else 0.999):
        best = SceneObject(id=max((item.id for item in graph.objects), default=-1) + 1, box=end.box)
        graph.objects.append(best)
    best.label = best.label or end.label
    return best
