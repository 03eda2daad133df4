"""VRD (Lu, Krishna, Bernstein and Fei-Fei, 2016): relations with their boxes inline."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.graph import Relation, SceneGraph, SceneObject
from scenecaps.formats.common.fields import as_dict, four_numbers, name_of, numbered
from scenecaps.formats.common.files import expecting, find_file, read_json, read_lines, require_file
from scenecaps.formats.common.graph_parts import image_info
from scenecaps.formats.common.photo_frames import PhotoFrame, read_frame
from scenecaps.formats.common.tally import reading


def read_vrd(path: Path, photos: Path | None = None) -> Iterator[SceneGraph]:
    """Read annotations_train.json or annotations_test.json.

    objects.json and predicates.json lie beside it. So may sizes.json ({file name: [width, height]}) and
    coco_ids.tsv, whose COCO ids are kept as `image.coco_id`. A photo in `photos` overrules sizes.json,
    which overrules the *_image_metadata.json of the authors' ReferringRelationships.
    """
    with reading(path, "VRD annotations") as tally:
        annotations = read_json(path)
        labels, predicates = (_read_names(path.parent, name) for name in ("objects.json", "predicates.json"))
        sizes = _read_metadata(path.parent) | _read_sizes(find_file(path.parent, "sizes.json"))
        coco_ids = _read_coco_ids(find_file(path.parent, "coco_ids.tsv"))
        for name, rows in tally.entries(annotations, "image"):
            file_name, frame = _find_photo(name, photos)
            size = frame.upright_size if frame else sizes.get(name)
            if size is None:
                tally.count("images without a size, which --photos or sizes.json would give")
            objects: dict[Any, SceneObject] = {}
            relations = [
                Relation(
                    subject=_object_id(row["subject"], labels, frame, objects),
                    predicate=name_of(row["predicate"], predicates, "predicate"),
                    object=_object_id(row["object"], labels, frame, objects),
                )
                for row in tally.each(rows, "relations")
            ]
            entry = {"width": size[0], "height": size[1]} if size else {}
            image = image_info(name, file_name, entry, coco_ids.get(name))
            yield SceneGraph(image=image, objects=list(objects.values()), relations=relations)


def _object_id(
    end: Any, labels: dict[str, str], frame: PhotoFrame | None, objects: dict[Any, SceneObject]
) -> int:
    y1, y2, x1, x2 = four_numbers(end["bbox"])
    if x2 < x1 or y2 < y1:
        raise ValueError(f"a box is [ymin, ymax, xmin, xmax], but this is {end['bbox']}")
    label, box = name_of(end["category"], labels, "category"), (x1, y1, x2, y2)
    # VRD has no object ids: the same class and box in two relations is one object.
    if (label, box) not in objects:
        objects[label, box] = SceneObject(
            id=len(objects), label=label, box=frame.upright(box) if frame else box
        )
    return objects[label, box].id


def _find_photo(name: str, photos: Path | None) -> tuple[str, PhotoFrame | None]:
    if photos:
        # One test photo is listed as .jpg and stored as .gif.
        for file_name in (name, f"{name.removesuffix('.jpg')}.gif"):
            if frame := read_frame(photos / file_name):
                return file_name, frame
    return name, None


def _read_names(folder: Path, name: str) -> dict[str, str]:
    path = require_file(folder, name)
    with expecting("VRD's names", path):
        return numbered(read_json(path), "the file")


def _read_sizes(path: Path | None) -> dict[str, tuple[int, int]]:
    if path is None:
        return {}
    with expecting("a table of [width, height]", path):
        return {
            name: (width, height) for name, (width, height) in as_dict(read_json(path), "the file").items()
        }


def _read_metadata(folder: Path) -> dict[str, tuple[int, int]]:
    sizes = {}
    for path in folder.glob("*_image_metadata.json"):
        with expecting("a table of widths and heights", path):
            for name, entry in as_dict(read_json(path), "the file").items():
                sizes[name.replace(".gif", ".jpg")] = entry["width"], entry["height"]  # see _find_photo
    return sizes


def _read_coco_ids(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    with expecting("a table of vrd_file, split and coco_id", path):
        return {row[0]: row[2] for row in (line.split("\t") for line in read_lines(path)[1:])}
