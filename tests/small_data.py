"""A data folder of four validation photos, for running the benchmarks.

Its lists and files have the names of the test splits, and hold none of their data. COCO's boxes and captions
are real. The rest is made up: in each photo the person holds the thing, and both are white.
"""

import shutil

from validation_data import copy_coco, listed_ids, photo_of

from scenecaps.formats.common.writing import write_json

# The last photo is not among the training images, so its triplets are unseen.
THINGS = ("tennis racket", "tennis racket", "tennis racket", "umbrella")
RECIPE = """
format = "scenecaps-recipe/1"
part = "relations"
data.train = [{format = "vrd", path = "vrd/annotations_train.json.gz"}]
data.validation = [{format = "vrd", path = "vrd/annotations_test.json.gz", photos = "photos/coco"}]
training = {epochs = 1, batch_size = 1}
"""


def write_small_data(data, out):
    graphs = copy_coco(data, listed_ids(data, "photos/val.txt"), out)
    pairs = {}
    for label in THINGS:
        graph = next(one for one in graphs if one.image.id not in pairs and _pair(one, label))
        pairs[graph.image.id] = graph, *_pair(graph, label)
    for folder in ("photos/coco", "coco/karpathy", "factual", "vrd"):
        (out / folder).mkdir(parents=True)
    for image_id in pairs:
        shutil.copyfile(photo_of(data, image_id), photo_of(out, image_id))
    lists = ["photos/val", "photos/test_captions", "photos/test_interactions", "never_train"]
    for name in (*lists, "coco/karpathy/val", "coco/karpathy/test"):
        (out / f"{name}.txt").write_text("\n".join(pairs))
    for split in ("train", "dev"):
        shutil.copyfile(data / "factual/dev.csv.gz", out / f"factual/{split}.csv.gz")
    (out / "relations.toml").write_text(RECIPE)
    graph, person, thing = next(iter(pairs.values()))
    record = {
        "image": str(photo_of(out, graph.image.id)),
        "objects": [person.model_dump(), thing.model_dump()],
        "relations": [{"subject": person.id, "predicate": "holding", "object": thing.id}],
    }
    write_json(record, out / "records.jsonl")
    for write in (_write_vcoco, _write_vrd, _write_attributes):
        write(list(pairs.values()), out)
    return out


def _pair(graph, label):
    """The person and the thing, if the image has one of each."""
    people, things = ([item for item in graph.objects if item.label == name] for name in ("person", label))
    return (*people, *things) if len(people) == len(things) == 1 else None


def _write_vcoco(pairs, out):
    rows = {
        graph.image.id: [{"person_bbx": person.box, "Verbs": "hold", "object": {"obj_bbx": thing.box}}]
        for graph, person, thing in pairs
    }
    write_json(rows, out / "vcoco/test_annotations.json.gz")
    for split, part in (("train", pairs[:2]), ("val", pairs[2:-1]), ("test", pairs)):
        table = {
            "classes": ["hold obj"],
            "images": [int(graph.image.id) for graph, *_ in part],
            "annotations": [
                {"boxes_h": [person.box], "boxes_o": [thing.box], "actions": [0]} for _, person, thing in part
            ],
        }
        write_json(table, out / f"vcoco/instances_vcoco_{split}.json.gz")


def _write_vrd(pairs, out):
    labels = ["person", *dict.fromkeys(THINGS)]

    def row(subject, predicate, target):
        ends = {
            name: {"category": labels.index(item.label), "bbox": [item.box[place] for place in (1, 3, 0, 2)]}
            for name, item in (("subject", subject), ("object", target))
        }
        return ends | {"predicate": predicate}

    write_json(labels, out / "vrd/objects.json")
    write_json(["holding", "next to"], out / "vrd/predicates.json")
    for split, part in (("train", pairs[:-1]), ("test", pairs)):
        rows = {_name(graph): [row(person, 0, thing), row(thing, 1, person)] for graph, person, thing in part}
        write_json(rows, out / f"vrd/annotations_{split}.json.gz")


def _write_attributes(pairs, out):
    def entry(item):
        x1, y1, x2, y2 = item.box
        box = {"x": x1, "y": y1, "w": x2 - x1, "h": y2 - y1}
        return {"names": [item.label], "bbox": box, "attributes": [{"attribute": "white"}]}

    entries = [
        {"filename": _name(graph), "width": graph.size[0], "height": graph.size[1]}
        | {"objects": list(map(entry, objects))}
        for graph, *objects in pairs
    ]
    write_json(entries, out / "attributes/sg_test_annotations.json.gz")


def _name(graph):
    return f"{graph.image.id:0>12}.jpg"
