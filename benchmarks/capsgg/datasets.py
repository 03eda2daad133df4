"""The three data sets of the experiments, each written once as train.jsonl and test.jsonl."""

import json
from collections.abc import Iterator
from pathlib import Path

from scenecaps.core.boxes import iou
from scenecaps.core.graph import Relation, SceneGraph
from scenecaps.evaluation.metrics.triplets import triplet_types
from scenecaps.formats.common.files import open_text, read_json, read_lines
from scenecaps.formats.common.writing import replacing
from scenecaps.training.data import read_source
from scenecaps.training.holdout import held_out_types
from scenecaps.training.recipe import Source

# V-COCO's test split has hardly a triplet that its training split lacks, so some are taken out.
VCOCO_HELD_OUT = 0.25
SUBSET = 500  # photos of the V-COCO models that compare training on detections with training on true boxes


def prepare(data: Path, folder: Path) -> None:
    if (folder / "subset.txt").exists():
        return
    for split in ("train", "test"):
        source = Source(format="vrd", path=f"vrd/annotations_{split}.json.gz", photos="photos/coco")
        samples = read_source(source, data)
        _write(folder / f"vrd/{split}.jsonl", [sample.graph for sample in samples])
        _write(folder / f"vrd-photos/{split}.jsonl", [sample.graph for sample in samples if sample.photo])

    with open_text(data / "coco/boxes.jsonl.gz") as text:
        coco = {row["id"]: row for row in map(json.loads, text)}
    train = [graph for split in ("train", "val") for graph in _vcoco(data, split, coco)]
    unseen = held_out_types(train, VCOCO_HELD_OUT)
    train = [graph for graph in train if unseen.isdisjoint(triplet_types(graph))]
    test_ids = {str(int(line)) for line in read_lines(data / "photos/test_interactions.txt")}
    _write(folder / "vcoco/train.jsonl", train)
    _write(
        folder / "vcoco/test.jsonl", [one for one in _vcoco(data, "test", coco) if one.image.id in test_ids]
    )
    with replacing(folder / "subset.txt") as scratch:
        scratch.write_text("\n".join(graph.image.id for graph in train[:SUBSET]))


def _vcoco(data: Path, split: str, coco: dict[int, dict]) -> Iterator[SceneGraph]:
    """The images with a photo and a pair: all their COCO boxes, and each action on an object."""
    table = read_json(data / f"vcoco/instances_vcoco_{split}.json.gz")
    classes = read_lines(data / "coco/classes.txt")
    for image_id, pairs in zip(table["images"], table["annotations"], strict=True):
        if not pairs["actions"] or not (data / f"photos/coco/{image_id:012}.jpg").exists():
            continue
        width, height = coco[image_id]["size"]
        objects = [
            {
                "label": classes[category],
                "box": ((x - w / 2) * width, (y - h / 2) * height, (x + w / 2) * width, (y + h / 2) * height),
            }
            for category, x, y, w, h in coco[image_id]["boxes"]
        ]
        image = {"id": image_id, "path": f"{image_id:012}.jpg", "width": width, "height": height}
        graph = SceneGraph.from_record({"image": image, "objects": objects})
        for person, thing, action in zip(pairs["boxes_h"], pairs["boxes_o"], pairs["actions"], strict=True):
            subject, object_ = _object_at(graph, person), _object_at(graph, thing)
            graph.relations.append(
                Relation(subject=subject, predicate=table["classes"][action], object=object_)
            )
        yield graph


def _object_at(graph: SceneGraph, box: list[float]) -> int:
    return max(graph.objects, key=lambda item: iou(item.box, box)).id


def _write(path: Path, graphs: list[SceneGraph]) -> None:
    with replacing(path) as scratch:
        scratch.write_text("".join(f"{graph.to_json()}\n" for graph in graphs), encoding="utf-8")
