"""COCO's box AP, by its reference code."""

import contextlib
import io
from collections.abc import Sequence

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.speed.rows import Detection
from scenecaps.core.boxes import Corners, area
from scenecaps.core.graph import SceneGraph
from scenecaps.language.finder import coco_nouns


def box_ap(truth: Sequence[SceneGraph], detections: Sequence[Sequence[Detection]]) -> float:
    """The data folder has no crowd regions, so a detection in one counts as false."""
    classes = sorted(set(coco_nouns().kinds.values()))

    def entry(image: int, label: str, box: Corners) -> dict:
        extent = [box[0], box[1], box[2] - box[0], box[3] - box[1]]
        return {"image_id": image, "category_id": classes.index(label), "bbox": extent, "area": area(box)}

    true = [entry(image, item.label, item.box) for image, graph in enumerate(truth) for item in graph.objects]
    found = [
        entry(image, label, box) | {"score": score}
        for image, rows in enumerate(detections)
        for label, score, box in rows
        if label in classes
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        reference = COCO()
        reference.dataset = {
            "info": {},
            "images": [{"id": number} for number in range(len(truth))],
            "categories": [{"id": number} for number in range(len(classes))],
            "annotations": [one | {"id": number, "iscrowd": 0} for number, one in enumerate(true, 1)],
        }
        reference.createIndex()
        scorer = COCOeval(reference, reference.loadRes(found), "bbox")
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return 100 * scorer.stats[0]
