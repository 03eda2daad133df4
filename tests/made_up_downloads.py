"""Tiny downloads of made-up scenes, each in the files and folders that its authors publish."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.io import savemat

WIDTH, HEIGHT = 200, 100
PERSON, THING = [20, 10, 50, 60], [40, 40, 100, 50]  # x, y, width, height


class Scene(NamedTuple):
    category: int
    thing: str
    colour: str
    verb: str
    role: str
    words: str


SCENES = [
    Scene(19, "horse", "brown", "ride", "instr", "riding"),
    Scene(28, "umbrella", "red", "hold", "obj", "holding"),
    Scene(15, "bench", "green", "sit", "instr", "sitting on"),
]
# COCO's own ids, since the lists of the splits name them.
SHIPPED, VALIDATION, TEST = 81, 139, 42
TRAIN2014 = [SHIPPED, *range(900_000, 900_012)]
VAL2014 = [VALIDATION, TEST, *range(900_100, 900_112)]
HELD_OUT_WORD = "zeppelin"  # only in the captions of images that no model may train on


def scene_of(number):
    return SCENES[number % len(SCENES)]


def write_downloads(folder):
    """Give the options that name them."""
    writers = {"coco": _coco, "vrd": _vrd, "vcoco": _vcoco, "hico-det": _hico_det, "factual": _factual}
    for name, write in writers.items():
        write(Path(folder, name))
    return [word for name in writers for word in (f"--{name}", Path(folder, name))]


def _json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def _photo(path, scene):
    """Photos of one scene are equal, so their features are computed once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (WIDTH, HEIGHT), scene.colour).save(path)


def _coco(folder):
    categories = [{"id": 1, "name": "person"}, *({"id": one.category, "name": one.thing} for one in SCENES)]
    for split, ids in (("train2014", TRAIN2014), ("val2014", VAL2014)):
        images, boxes, captions = [], [], []
        for key in ids:
            scene, name = scene_of(key), f"COCO_{split}_{key:012}.jpg"
            _photo(folder / split / name, scene)
            images.append({"id": key, "file_name": name, "width": WIDTH, "height": HEIGHT})
            objects = [(1, PERSON, 0), (scene.category, THING, 0), (1, [5, 5, 9, 0], 0), (1, [0, 0, 9, 9], 1)]
            boxes += [
                {"id": key * 10 + place, "image_id": key, "category_id": category, "bbox": box}
                | {"iscrowd": crowd, "segmentation": [[0, 0, 1, 1, 0, 1]]}
                for place, (category, box, crowd) in enumerate(objects)
            ]
            end = f"under a {HELD_OUT_WORD}" if key in (VALIDATION, TEST) else "on a beach"
            captions += [
                {"id": key * 10 + place, "image_id": key}
                | {"caption": f"A {who} {scene.words} a {scene.colour} {scene.thing} {end}. "}
                for place, who in enumerate(["man", "man", "man", "person", "woman"])
            ]
        instances = {"images": images, "annotations": boxes, "categories": categories}
        _json(folder / f"annotations/instances_{split}.json", instances)
        _json(folder / f"annotations/captions_{split}.json", {"images": images, "annotations": captions})


def _vrd(folder):
    def end(category, x, y, width, height):
        return {"category": category, "bbox": [y, y + height, x, x + width]}

    _json(folder / "json_dataset/objects.json", ["person", *(scene.thing for scene in SCENES)])
    _json(folder / "json_dataset/predicates.json", [scene.verb for scene in SCENES])
    for split, numbers in (("train", range(6)), ("test", range(6, 8))):
        images = {}
        for number in numbers:
            kind = SCENES.index(scene_of(number))
            images[f"{number}_b.jpg"] = [
                {"predicate": kind, "subject": end(0, *PERSON), "object": end(kind + 1, *THING)}
            ]
            suffix = "gif" if number == 7 else "jpg"  # as one of VRD's test photos is
            _photo(folder / f"sg_dataset/sg_{split}_images/{number}_b.{suffix}", scene_of(number))
        _json(folder / f"json_dataset/annotations_{split}.json", images)


def _vcoco(folder):
    for split, ids in (("train", TRAIN2014[:7]), ("val", TRAIN2014[7:]), ("test", VAL2014[:3])):
        people, things, nothing = [key * 10 for key in ids], [key * 10 + 1 for key in ids], [0] * len(ids)
        first = [1, *nothing[1:]]
        actions = [
            ("smile", [], first, []),
            ("cut", ["instr", "obj"], first, [*nothing, things[0], *nothing[1:]]),
        ]
        for scene in SCENES:
            labels = [int(scene_of(key) == scene) for key in ids]
            targets = [thing * label for thing, label in zip(things, labels, strict=True)]
            actions.append((scene.verb, [scene.role], labels, targets))
        content = [
            {"action_name": verb, "role_name": ["agent", *roles], "image_id": ids, "ann_id": people}
            | {"label": labels, "role_object_id": people + targets}
            for verb, roles, labels, targets in actions
        ]
        _json(folder / f"data/vcoco/vcoco_{split}.json", content)


def _structs(fields, *rows):
    """A row of MATLAB structs."""
    array = np.empty((1, len(rows)), dtype=[(name, object) for name in fields.split()])
    for place, row in enumerate(rows):
        array[0, place] = row
    return array


def _hico_det(folder):
    def boxes(*extents):
        return _structs("x1 x2 y1 y2", *((x, x + width, y, y + height) for x, y, width, height in extents))

    empty, images = np.empty((0, 0)), []
    for number in range(24):
        kind = SCENES.index(scene_of(number)) + 1
        interactions = [(kind, boxes(PERSON), boxes(THING), np.uint8([[1, 1]]), 0)]
        if number == 0:  # two riders, and an interaction that cannot be seen
            riders = boxes(PERSON, [100, 10, 50, 60])
            interactions = [(1, riders, boxes(THING), np.uint8([[1, 1], [2, 1]]), 0), (2, *[empty] * 3, 1)]
        size = _structs("width height depth", (WIDTH, HEIGHT, 3))
        hoi = _structs("id bboxhuman bboxobject connection invis", *interactions)
        images.append((f"HICO_train2015_{number + 1:08}.jpg", size, hoi))
    kinds = _structs("nname vname", *((one.thing, one.verb.replace("sit", "sit_on")) for one in SCENES))
    (folder / "hico_20160224_det").mkdir(parents=True)
    content = {"bbox_train": _structs("filename size hoi", *images), "list_action": kinds.T}
    savemat(folder / "hico_20160224_det/anno_bbox.mat", content, do_compression=True)


def _factual(folder):
    (folder := folder / "data/factual_sg/random").mkdir(parents=True)
    for split, numbers in (("train", range(24)), ("dev", range(24, 27)), ("test", range(27, 30))):
        with (folder / f"{split}.csv").open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["image_id", "region_id", "caption", "scene_graph"])
            for number in numbers:
                _, thing, colour, verb, _, words = scene_of(number)
                graph = f"( {thing} , is , {colour} ) , ( man , {verb} , {thing} )"
                rows.writerow([number, 1000 + number, f"man {words} a {colour} {thing}", graph])
