"""HICO-DET's training pairs, from the authors' MATLAB file to the layout that the format hico-det reads."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.formats.common.files import open_bytes
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.training.datasets.downloads import locate
from scenecaps.training.datasets.plan import Plan

logger = logging.getLogger(__name__)


def add_hico_det(plan: Plan, download: Path) -> None:
    path = locate(download, "hico_20160224_det/anno_bbox.mat")
    content = _read_mat(path)
    with reading(path, "HICO-DET's boxes") as tally:
        kinds = [f"{kind.nname} {kind.vname}" for kind in np.atleast_1d(content["list_action"])]
        images = {}
        for image in np.atleast_1d(content["bbox_train"]):
            with tally.at(f"image {image.filename}"):
                images[image.filename] = {"labels": list(_pairs(image, len(kinds), tally))}
        plan.add_json("hico_det/hico-det-training-set-instance-level.json.gz", images)
    plan.add_lines("hico_det/hico_hoi_list.txt.gz", (f"{key:03} {kind}" for key, kind in enumerate(kinds, 1)))


def _read_mat(path: Path) -> dict[str, Any]:
    """A list of one item reads as that item, so every list goes through np.atleast_1d."""
    from scipy.io import loadmat

    logger.info("Reading %s", path)
    names = ["bbox_train", "list_action"]
    with open_bytes(path) as data:
        try:
            return loadmat(data, variable_names=names, squeeze_me=True, struct_as_record=False)
        except Exception as error:  # SciPy has no one exception for a damaged file
            raise ScenecapsError(f"{path}: not a whole MATLAB file: {explain(error)}") from error


def _pairs(image: Any, kinds: int, tally: Tally) -> Iterator[dict[str, Any]]:
    size = {"width": int(image.size.width), "height": int(image.size.height)}
    for interaction in np.atleast_1d(image.hoi):
        if not 1 <= interaction.id <= kinds:
            raise ValueError(f"no interaction has the id {interaction.id}")
        if interaction.invis:
            continue
        for person, thing in np.reshape(interaction.connection, (-1, 2)):
            boxes = _box(interaction.bboxhuman, int(person)), _box(interaction.bboxobject, int(thing))
            if all(x1 < x2 and y1 < y2 for x1, y1, x2, y2 in boxes):
                yield {"hoi_id": int(interaction.id), "human_bbox": boxes[0], "object_bbox": boxes[1], **size}
            else:
                tally.count("pairs left out, since a box has no area")


def _box(boxes: Any, number: int) -> list[int]:
    if not 1 <= number <= np.atleast_1d(boxes).size:
        raise ValueError(f"no box has the number {number}")
    box = np.atleast_1d(boxes)[number - 1]
    return [int(box.x1), int(box.y1), int(box.x2), int(box.y2)]
