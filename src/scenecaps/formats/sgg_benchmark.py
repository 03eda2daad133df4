"""SGG-Benchmark's layout (Neau and others): COCO instances with two more lists for relations."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.boxes import area
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.coco import add_annotation, coco_images, coco_names, image_of, is_crowd
from scenecaps.formats.common.export import SIZE, Vocabulary, by_image, exportable, json_object_in
from scenecaps.formats.common.fields import as_dict, extent_of, name_of
from scenecaps.formats.common.files import STANDARD_INPUT, find_file, read_json
from scenecaps.formats.common.graph_parts import is_integer
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.formats.common.writing import write_json

FILE_NAME = "_annotations.coco.json"
_LAYOUT = "SGG-Benchmark annotations"
_NAME_LISTS = ("categories", "rel_categories")


def read_sgg_benchmark(path: Path) -> Iterator[SceneGraph]:
    with reading(path, _LAYOUT) as tally:
        content = as_dict(read_json(path), "the file")
        images = coco_images(content, tally)
        labels, predicates = (coco_names(content[field], field, tally) for field in _NAME_LISTS)
        for item in tally.each(content["annotations"], "annotations"):
            extra = {"crowd": True} if is_crowd(item) else {}  # kept, because relations may name it
            add_annotation(item, item["id"], image_of(item, images), labels, tally, **extra)
        for row in tally.each(content["rel_annotations"], "rel_annotations"):
            predicate = name_of(row["predicate_id"], predicates, "predicate")
            image_of(row, images).add_relation(row["subject_id"], predicate, row["object_id"], tally)
    return (parts.graph() for parts in images.values())


def annotations_file(path: Path) -> Path:
    """The file that a path stands for, which is a split's folder unless it is named like a file."""
    is_file = path == STANDARD_INPUT or path.suffix.lower() in (".json", ".gz") or path.exists()
    return path if is_file and not path.is_dir() else path / FILE_NAME


def write_sgg_benchmark(graphs: Iterable[SceneGraph], path: Path, vocabulary: Path | None = None) -> int:
    """Splits need the same class ids, so `vocabulary` names a split whose ids are kept."""
    tally = Tally(path)
    labels, predicates = _vocabularies(vocabulary)
    carried = (*SIZE, "image.path", "image.coco_id", "objects[].crowd")
    images = by_image(exportable(graphs, carried, tally), tally)
    new = labels.extend(item.label for graph in images.values() for item in graph.objects)
    new += predicates.extend(edge.predicate for graph in images.values() for edge in graph.relations)
    if vocabulary:
        tally.count(f"classes and predicates added after those of {vocabulary}", new)
    keeps_ids = all(map(is_integer, images))
    content: dict[str, list[Any]] = {"images": [], "annotations": [], "rel_annotations": []}
    for number, (name, graph) in enumerate(images.items(), 1):
        image, image_id = graph.image or ImageInfo(), int(name) if keeps_ids else number
        tally.count("image ids replaced by numbers", not keeps_ids and image.id not in (None, image.path))
        content["images"].append(_image_entry(image, image_id, name, tally))
        _add_graph(graph, image_id, labels, predicates, content)
    for field, names in zip(_NAME_LISTS, (labels.names, predicates.names), strict=True):
        content[field] = [{"id": number, "name": name} for number, name in names.items()]
    write_json({"info": {}, "licenses": [], **content}, path)
    tally.report()
    return len(images)


def holds_sgg_benchmark(path: Path, vocabulary: Path | None = None) -> bool:
    return "rel_annotations" in json_object_in(path)


def _vocabularies(path: Path | None) -> list[Vocabulary]:
    if path is None:
        return [Vocabulary(start=1) for _ in _NAME_LISTS]  # the loader takes id 0 for the background
    path = find_file(path, FILE_NAME) or annotations_file(path)
    with reading(path, _LAYOUT) as tally:
        content = as_dict(read_json(path), "the file")
        tables = [coco_names(content[field], field, tally) for field in _NAME_LISTS]
        return [
            Vocabulary({int(key): name for key, name in table.items() if key != "0"}, 1) for table in tables
        ]


def _image_entry(image: ImageInfo, image_id: int, name: str, tally: Tally) -> dict[str, Any]:
    tally.count("images written without a size, which the loader needs", image.size is None)
    tally.count("images without a path, written as ID.jpg", image.path is None)
    fields = image.model_dump(include={"width", "height", "coco_id"}, exclude_none=True)
    return {"id": image_id, "file_name": image.path or f"{name}.jpg", **fields}


def _add_graph(
    graph: SceneGraph,
    image_id: int,
    labels: Vocabulary,
    predicates: Vocabulary,
    content: dict[str, list[Any]],
) -> None:
    annotations, relations = content["annotations"], content["rel_annotations"]
    ids = {item.id: number for number, item in enumerate(graph.objects, len(annotations) + 1)}
    annotations += [
        {
            "id": ids[item.id],
            "image_id": image_id,
            "category_id": labels[item.label],
            "bbox": extent_of(item.box),
            "area": area(item.box),
            "iscrowd": int(bool(getattr(item, "crowd", False))),
        }
        for item in graph.objects
        if item.box
    ]
    relations += [
        {
            "id": number,
            "image_id": image_id,
            "subject_id": ids[edge.subject],
            "object_id": ids[edge.object],
            "predicate_id": predicates[edge.predicate],
        }
        for number, edge in enumerate(graph.relations, len(relations) + 1)
    ]
