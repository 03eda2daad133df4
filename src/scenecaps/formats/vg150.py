"""VG150 (Xu, Zhu, Choy and Fei-Fei, 2017), read as Scene-Graph-Benchmark's loader reads it."""

import io
import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.core.installed import require_extra
from scenecaps.formats.common.fields import as_dict, name_of
from scenecaps.formats.common.files import expecting, open_bytes, read_json, require_file
from scenecaps.formats.common.graph_parts import GraphParts
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.formats.visual_genome import read_image_data, with_true_size

logger = logging.getLogger(__name__)

_VALIDATION_IMAGES = 5000
_CORRUPT_IMAGES = ("1592", "1722", "4616", "4617")  # in image_data.json, with no row in the h5 file
_TRAIN, _TEST = 0, 2
_LONG_SIDE = 1024
_RANGES = ("img_to_first_box", "img_to_last_box", "img_to_first_rel", "img_to_last_rel")
_REQUIRED = ("split", *_RANGES, "labels", "relationships", "predicates")

_Tables = dict[str, np.ndarray]


def read_vg150(path: Path, split: str | None = None, photos: Path | None = None) -> Iterator[SceneGraph]:
    """Read the h5 file, with its dictionaries and image_data.json beside it."""
    tables = _read_tables(path)
    names = _read_names(path.parent, "attributes" in tables)
    data_file = require_file(path.parent, "image_data.json")
    images = [image for image in read_image_data(data_file) if image.id not in _CORRUPT_IMAGES]
    with reading(path, "VG150") as tally:
        if len(images) != len(tables["split"]):
            raise ScenecapsError(
                f"{data_file}: lists {len(images):,} images, but {path.name} has {len(tables['split']):,}"
            )
        for row in _rows(tables, split, tally):
            with tally.at(f"row {row} (image {images[row].id})"):
                image = with_true_size(images[row], photos or path.parent, tally)
                if image.size is None:
                    raise ScenecapsError(f"{data_file}, image {image.id}: has no width or height")
                yield _graph(row, image, tables, names, tally)


def _read_tables(path: Path) -> _Tables:
    require_extra("reading VG150", "vg150", "h5py")
    import h5py

    with open_bytes(path) as data:
        content = io.BytesIO(data.read())  # HDF5 seeks backwards, which is slow in a gzipped file
    try:
        with h5py.File(content) as file, expecting("VG150", path):
            if missing := [name for name in _REQUIRED if name not in file]:
                raise KeyError(missing[0])
            # A name gives the long side to which its boxes are scaled. Users' own files may have other ones.
            sides = [
                int(name.removeprefix("boxes_")) for name in file if re.fullmatch(r"boxes_[1-9]\d*", name)
            ]
            side = _LONG_SIDE if _LONG_SIDE in sides else max(sides, default=_LONG_SIDE)
            if side not in sides:
                raise KeyError(f"boxes_{side}")
            tables = {name: file[name][:] for name in (*_REQUIRED, "attributes") if name in file}
            return tables | {"boxes": file[f"boxes_{side}"][:], "long side": np.array(side)}
    except (OSError, RuntimeError) as error:
        raise ScenecapsError(f"{path}: damaged, or not an HDF5 file: {explain(error)}") from error


def _read_names(folder: Path, with_attributes: bool) -> dict[str, dict[str, str]]:
    files = ["VG-SGG-dicts-with-attri.json", "VG-SGG-dicts.json"]
    path = require_file(folder, *(files if with_attributes else reversed(files)))
    with expecting("VG150's dictionaries", path):
        content = as_dict(read_json(path), "the file")
        kinds = ["label", "predicate", *(["attribute"] if with_attributes else [])]
        return {kind: as_dict(content[f"idx_to_{kind}"], f"idx_to_{kind}") for kind in kinds}


def _rows(tables: _Tables, split: str | None, tally: Tally) -> list[int]:
    marks = tables["split"]
    if split is None:
        logger.warning("%s: no split is chosen, so training and test images are read together", tally)
        return list(range(len(marks)))
    tally.count(
        "images left out, since they are marked neither train nor test",
        int((~np.isin(marks, (_TRAIN, _TEST))).sum()),
    )
    marked = marks == (_TEST if split == "test" else _TRAIN)
    usable = marked & (tables["img_to_first_box"] >= 0) & (tables["img_to_first_rel"] >= 0)
    tally.count("images without relations left out, as in the standard split", int((marked & ~usable).sum()))
    rows = np.flatnonzero(usable).tolist()
    if split in ("test", "trainval"):
        return rows
    held_out = _VALIDATION_IMAGES
    if len(rows) <= held_out:
        held_out = max(len(rows) // 10, 1) if len(rows) > 1 else 0
        logger.warning(
            "%s: has only %s training images, so validation is the first %d, not the standard 5,000",
            tally,
            f"{len(rows):,}",
            held_out,
        )
    return rows[:held_out] if split == "val" else rows[held_out:]


def _graph(
    row: int, image: ImageInfo, tables: _Tables, names: dict[str, dict[str, str]], tally: Tally
) -> SceneGraph:
    parts = GraphParts(image)
    boxes = _span(tables, "box", row, len(tables["labels"]))
    labels = tables["labels"][boxes].ravel().tolist()
    attributes = tables["attributes"][boxes].tolist() if "attributes" in tables else [[]] * len(labels)
    corners = _corners(tables["boxes"][boxes], int(tables["long side"]), image, tally)
    for number, (label, box, indices) in enumerate(zip(labels, corners, attributes, strict=True)):
        words = [name_of(index, names["attribute"], "attribute") for index in indices if index]
        parts.add_object(number, label=name_of(label, names["label"], "label"), box=box, attributes=words)
    edges = _span(tables, "rel", row, len(tables["predicates"]))
    pairs, predicates = tables["relationships"][edges].tolist(), tables["predicates"][edges].ravel().tolist()
    for (subject, target), index in zip(pairs, predicates, strict=True):
        predicate = name_of(index, names["predicate"], "predicate")
        parts.add_relation(subject - boxes.start, predicate, target - boxes.start, tally)
    return parts.graph()


def _span(tables: _Tables, kind: str, row: int, length: int) -> slice:
    first, last = (int(tables[f"img_to_{end}_{kind}"][row]) for end in ("first", "last"))
    if first < 0:
        return slice(0, 0)
    if not first - 1 <= last < length:
        raise ValueError(f"its {kind} rows are {first} to {last}, in a table of {length}")
    return slice(first, last + 1)


def _corners(centres: np.ndarray, long_side: int, image: ImageInfo, tally: Tally) -> list[list[float]]:
    if (centres[:, 2:] < 0).any():
        raise ValueError("a box has a negative width or height")
    size = np.array([image.width, image.height] * 2)
    # The standard loader halves in integers and clips to the last pixel; published scores rest on both.
    top_left = np.trunc(centres[:, :2] - centres[:, 2:] / 2)
    corners = np.hstack([top_left, top_left + centres[:, 2:]]) * size.max() / long_side
    is_outside = (corners[:, :2] >= size[:2]).any()
    tally.count("images with a box wholly outside their size, which --photos would correct", bool(is_outside))
    return corners.clip(0, size - 1).tolist()
