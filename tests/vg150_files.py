"""A small seeded data set in VG150's layout, since the real h5 file cannot be a fixture."""

import json
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

LABELS = ("dog", "hat", "horse", "man", "table", "woman")
PREDICATES = ("near", "on", "riding", "wearing")
ATTRIBUTES = ("brown", "small", "white")
SIZES = ((64, 48), (48, 64), (64, 64))
CORRUPT_IDS = (1592, 1722, 4616, 4617)


def write_vg150(folder, *, train=30, test=10, without_relations=2, photos=False, seed=0):
    """Write the h5 file, the dictionaries and image_data.json, and return the h5 file's path.

    `train` (validation included) and `test` count images with relations. Before them come `without_relations`
    training images that have none; the first of those has no boxes either. Ids count from 1590, past the
    corrupt images that only image_data.json lists, and even ids have a `coco_id` of 900,000 more.
    A predicate follows from its subject's label, so there is something to learn.
    With `photos`, tiny JPEG files go to folder/VG_100K.
    """
    folder, random = Path(folder), np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    marks = [0] * (without_relations + train) + [2] * test
    entries = _image_data(len(marks))
    tables = {name: [] for name in ("boxes_1024", "labels", "attributes", "relationships", "predicates")}
    ranges = {f"img_to_{end}_{kind}": [] for end in ("first", "last") for kind in ("box", "rel")}
    for row, entry in enumerate(entry for entry in entries if entry["image_id"] not in CORRUPT_IDS):
        empty = row < without_relations
        boxes = 0 if empty and row == 0 else int(random.integers(2, 6))
        relations = 0 if empty else int(random.integers(1, 4))
        first_box = len(tables["labels"])
        for kind, first, count in (("box", first_box, boxes), ("rel", len(tables["predicates"]), relations)):
            ranges[f"img_to_first_{kind}"].append(first if count else -1)
            ranges[f"img_to_last_{kind}"].append(first + count - 1 if count else -1)
        for _ in range(boxes):
            tables["boxes_1024"].append([*random.integers(200, 560, 2), *random.integers(80, 400, 2)])
            tables["labels"].append([random.integers(len(LABELS)) + 1])
            tables["attributes"].append([random.integers(len(ATTRIBUTES) + 1)] + [0] * 9)
        for _ in range(relations):
            pair = first_box + random.choice(boxes, 2, replace=False)
            tables["relationships"].append(pair)
            tables["predicates"].append([tables["labels"][pair[0]][0] % len(PREDICATES) + 1])
        if photos:
            _write_photo(folder / "VG_100K", entry, np.random.default_rng([seed, row]))

    path = folder / "VG-SGG-with-attri.h5"
    with h5py.File(path, "w") as file:
        for name, rows in {"split": marks, **ranges, **tables}.items():
            file[name] = np.array(rows, dtype=np.int32)
        file["boxes_512"] = file["boxes_1024"][:] // 2
    (folder / "image_data.json").write_text(json.dumps(entries))
    (folder / "VG-SGG-dicts-with-attri.json").write_text(json.dumps(_dictionaries()))
    return path


def _image_data(images):
    entries, image_id = [], 1590
    while images:
        width, height = SIZES[image_id % len(SIZES)]
        coco_id = None if image_id % 2 else 900_000 + image_id
        entries.append({"image_id": image_id, "width": width, "height": height, "coco_id": coco_id})
        images -= image_id not in CORRUPT_IDS
        image_id += 1
    return entries


def _dictionaries():
    content = {}
    for kind, names in (("label", LABELS), ("predicate", PREDICATES), ("attribute", ATTRIBUTES)):
        content[f"{kind}_to_idx"] = {name: index for index, name in enumerate(names, 1)}
        content[f"idx_to_{kind}"] = dict(enumerate(names, 1))
    return content


def _write_photo(folder, entry, random):
    folder.mkdir(exist_ok=True)
    pixels = random.integers(256, size=(entry["height"], entry["width"], 3), dtype=np.uint8)
    Image.fromarray(pixels).save(folder / f"{entry['image_id']}.jpg")
