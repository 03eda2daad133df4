"""HICO-DET (Chao and others, 2018), in the instance-level file that HAKE publishes."""

from collections.abc import Iterator
from pathlib import Path

from scenecaps.core import boxes
from scenecaps.core.graph import ImageInfo, Relation, SceneGraph, SceneObject, plain_label
from scenecaps.formats.common.fields import four_numbers
from scenecaps.formats.common.files import read_json, read_lines, require_file
from scenecaps.formats.common.tally import reading
from scenecaps.language.inflection import progressive

SAME_OBJECT_IOU = 0.6  # each interaction has its own boxes, drawn anew around the same things


def read_hico_det(path: Path) -> Iterator[SceneGraph]:
    """hico_hoi_list.txt, beside the file, names each interaction's object and verb."""
    rows = (line.split() for line in read_lines(require_file(path.parent, "hico_hoi_list.txt")))
    kinds = {int(row[0]): row[1:] for row in rows if len(row) == 3 and row[0].isdecimal()}
    with reading(path, "HICO-DET") as tally:
        for name, entry in read_json(path).items():
            with tally.at(f"image {name}"):
                size = {side: pair[side] for pair in entry["labels"] for side in ("width", "height")}
                graph = SceneGraph(image=ImageInfo(path=name, **size), objects=[])
                for pair in entry["labels"]:
                    label, verb = map(plain_label, kinds[int(pair["hoi_id"])])
                    person = _object(graph, "person", four_numbers(pair["human_bbox"]))
                    target = _object(graph, label, four_numbers(pair["object_bbox"]))
                    edge = Relation(subject=person, predicate=progressive(verb), object=target)
                    if verb != "no interaction" and person != target and edge not in graph.relations:
                        graph.relations.append(edge)
                yield graph


def _object(graph: SceneGraph, label: str, box: boxes.Corners) -> int:
    for item in graph.objects:
        if item.label == label and item.box and boxes.iou(item.box, box) >= SAME_OBJECT_IOU:
            return item.id
    graph.objects.append(SceneObject(id=len(graph.objects), label=label, box=box))
    return graph.objects[-1].id
