"""What sgbench (Lorenz and others, 2024) scores: ground truth in PSG's layout, and predictions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import Relation, SceneGraph, SceneObject
from scenecaps.formats.common.export import SIZE, Vocabulary, by_image, exportable, json_object_in
from scenecaps.formats.common.fields import as_dict, as_list, key_of
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.formats.common.writing import write_json
from scenecaps.formats.psg import psg_names

_PSG_IMAGE_FIELDS = {"path": "file_name", "width": "width", "height": "height", "coco_id": "coco_image_id"}


def write_sgbench(graphs: Iterable[SceneGraph], path: Path, truth: Path | None = None) -> int:
    """Write ground truth or, given the `truth` file whose ids they must share, predictions."""
    tally = Tally(path)
    content, written = _predictions(graphs, truth, tally) if truth else _truth(graphs, tally)
    write_json(content, path)
    tally.report()
    return written


def holds_sgbench(path: Path, truth: Path | None = None) -> bool:
    content = json_object_in(path)
    if truth:
        return content.keys() == {"version", "images"}
    return content.get("stuff_classes") == []  # PSG itself has stuff, and masks that would be lost


def _truth(graphs: Iterable[SceneGraph], tally: Tally) -> tuple[dict[str, Any], int]:
    images = by_image(exportable(graphs, (*SIZE, "image.path", "image.coco_id"), tally), tally)
    labels, predicates = Vocabulary(), Vocabulary()
    labels.extend(item.label for graph in images.values() for item in graph.objects)
    predicates.extend(edge.predicate for graph in images.values() for edge in graph.relations)
    data = []
    for name, graph in images.items():
        scored = sum(edge.score is not None for edge in graph.relations)
        tally.count("scored relations written as ground truth; --truth writes predictions", scored)
        image = graph.image.model_dump(exclude_none=True) if graph.image else {}
        entry = {theirs: image[ours] for ours, theirs in _PSG_IMAGE_FIELDS.items() if ours in image}
        entry["annotations"] = [
            {"bbox": item.box, "bbox_mode": 0, "category_id": labels[item.label]} for item in graph.objects
        ]
        data.append({"image_id": name, **entry, "relations": _triplets(graph, graph.relations, predicates)})
    content = {
        "thing_classes": list(labels.names.values()),
        "stuff_classes": [],
        "predicate_classes": list(predicates.names.values()),
        "test_image_ids": list(images),
        "data": data,
    }
    return content, len(data)


def _predictions(graphs: Iterable[SceneGraph], truth: Path, tally: Tally) -> tuple[dict[str, Any], int]:
    with reading(truth, "sgbench ground truth, which --to sgbench writes") as truth_tally:
        content = as_dict(read_json(truth), "the file")
        labels, predicates = (
            Vocabulary({int(key): name for key, name in names.items()}) for names in psg_names(content)
        )
        test_ids = set(map(key_of, as_list(content["test_image_ids"], "test_image_ids")))
        entries = {key_of(entry["image_id"]): entry for entry in truth_tally.each(content["data"], "data")}
        ids_by_path = {entry.get("file_name"): key for key, entry in entries.items()}
    # Scores live on as the order of the triplets.
    carried = (*SIZE, "image.path", "objects[].category", "objects[].score", "relations[].score")
    matched = {}
    for name, graph in by_image(exportable(graphs, carried, tally), tally).items():
        key = name if name in entries else ids_by_path.get((graph.image and graph.image.path) or name)
        if key is None or key in matched:
            tally.count(f"images left out, since {truth} lacks them or they repeat")
        else:
            matched[key] = graph
    if not matched:
        raise ScenecapsError(f"{truth}: has none of the predicted images, by id or by path")
    # sgbench leaves an absent image out of mean recall, which would flatter the predictions.
    absent = [key for key in entries if key in test_ids and key not in matched]
    tally.count("test images without a prediction, written as empty", len(absent))
    matched |= {key: SceneGraph(objects=[]) for key in absent}
    # An unknown predicate is a miss that keeps its rank, so it gets an id that the truth never uses.
    unknown = predicates.extend(edge.predicate for graph in matched.values() for edge in graph.relations)
    tally.count(f"predicates that {truth} lacks, which cannot match", unknown)
    images = [
        {"id": entries[key]["image_id"], **_prediction(graph, labels, predicates, tally)}
        for key, graph in matched.items()
    ]
    return {"version": 1, "images": images}, len(images)


def _prediction(
    graph: SceneGraph, labels: Vocabulary, predicates: Vocabulary, tally: Tally
) -> dict[str, Any]:
    annotation = [{"bbox": item.box, "category": _class_id(item, labels, tally)} for item in graph.objects]
    ranked = _triplets(graph, graph.ranked_relations(), predicates)
    best: dict[tuple[int, int], list[int]] = {}
    for triplet in ranked:
        best.setdefault((triplet[0], triplet[1]), triplet)
    tally.count("further predicates of a pair, written to ng_triplets only", len(ranked) - len(best))
    # sgbench fails on an image without a box, so that gets one which matches nothing.
    nothing = {"bbox": [0, 0, 1, 1], "category": len(labels.names)}
    return {"annotation": annotation or [nothing], "triplets": list(best.values()), "ng_triplets": ranked}


def _class_id(item: SceneObject, labels: Vocabulary, tally: Tally) -> int:
    for name in (item.label, item.category):  # "child" may be known to the truth only as "person"
        if name and name in labels:
            return labels[name]
    tally.count("objects of a class that the truth lacks, which cannot match")
    return len(labels.names)


def _triplets(graph: SceneGraph, relations: list[Relation], predicates: Vocabulary) -> list[list[int]]:
    positions = {item.id: position for position, item in enumerate(graph.objects)}
    return [
        [positions[edge.subject], positions[edge.object], predicates[edge.predicate]] for edge in relations
    ]
