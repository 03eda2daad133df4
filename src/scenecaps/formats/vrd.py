"""VRD (Lu, Krishna, Bernstein and Fei-Fei, 2016): relations with their boxes inline."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.formats.files import expecting, read_json, read_lines
from scenecaps.graph import ImageInfo, Relation, SceneGraph, SceneObject


def read_vrd(path: Path) -> Iterator[SceneGraph]:
    """Read annotations_train.json or annotations_test.json.

    objects.json and predicates.json lie beside it. So may sizes.json ({file name: [width, height]}) and
    coco_ids.tsv, whose COCO ids are kept as `image.coco_id`.
    """
    annotations = read_json(path)
    labels, predicates = (read_json(path.with_name(name)) for name in ("objects.json", "predicates.json"))
    sizes_file = path.with_name("sizes.json")
    sizes = read_json(sizes_file) if sizes_file.exists() else {}
    coco_ids = _read_coco_ids(path.with_name("coco_ids.tsv"))
    with expecting("VRD annotations", path):
        images = annotations.items()
    for name, rows in images:
        with expecting("VRD annotations", f"{path}, image {name}"):
            width, height = sizes.get(name, (None, None))
            extra: dict[str, Any] = {"coco_id": coco_ids[name]} if name in coco_ids else {}
            image = ImageInfo(path=name, id=name, width=width, height=height, **extra)
            graph = _graph(image, rows, dict(enumerate(labels)), dict(enumerate(predicates)))
        yield graph


def _graph(image: ImageInfo, rows: Any, labels: dict[int, str], predicates: dict[int, str]) -> SceneGraph:
    # VRD has no object ids: the same class and box in two relations is one object.
    ids: dict[tuple[str, tuple[float, float, float, float]], int] = {}

    def object_id(end: Any) -> int:
        y1, y2, x1, x2 = end["bbox"]
        return ids.setdefault((labels[end["category"]], (x1, y1, x2, y2)), len(ids))

    relations = [
        Relation(
            subject=object_id(row["subject"]),
            predicate=predicates[row["predicate"]],
            object=object_id(row["object"]),
        )
        for row in rows
    ]
    objects = [SceneObject(id=number, label=label, box=box) for (label, box), number in ids.items()]
    return SceneGraph(image=image, objects=objects, relations=relations)


def _read_coco_ids(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    with expecting("a table of vrd_file, split and coco_id", path):
        return {row[0]: row[2] for row in (line.split("\t") for line in read_lines(path)[1:])}
