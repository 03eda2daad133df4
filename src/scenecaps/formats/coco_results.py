"""COCO's box results: a detector's bare list of boxes, with ids for images and classes."""

import logging
from collections.abc import Iterator
from pathlib import Path

from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.coco import add_annotation, coco_images, coco_names, image_of
from scenecaps.formats.common.fields import as_dict, key_of, name_of
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.graph_parts import GraphParts
from scenecaps.formats.common.tally import reading

logger = logging.getLogger(__name__)

_CLASSES = (
    "person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, "
    "stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, "
    "backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, "
    "baseball bat, baseball glove, skateboard, surfboard, tennis racket, bottle, wine glass, cup, fork, "
    "knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, "
    "chair, couch, potted plant, bed, dining table, toilet, tv, laptop, mouse, remote, keyboard, "
    "cell phone, microwave, oven, toaster, sink, refrigerator, book, clock, vase, scissors, teddy bear, "
    "hair drier, toothbrush"
)
_UNUSED_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
_IDS = (str(number) for number in range(1, 91) if number not in _UNUSED_IDS)
COCO_CLASSES = dict(zip(_IDS, _CLASSES.split(", "), strict=True))


def read_coco_results(path: Path, instances: Path | None = None) -> Iterator[SceneGraph]:
    """With `instances`, a COCO file that names the classes, each of its images gets a graph."""
    results = read_json(path)
    if instances:
        with reading(instances, "COCO instances") as tally:
            content = as_dict(read_json(instances), "the file")
            images, labels = (
                coco_images(content, tally),
                coco_names(content["categories"], "categories", tally),
            )
    else:
        logger.warning(
            "%s: without --instances, the classes are taken to be COCO's and images have no size", path
        )
        images, labels = {}, COCO_CLASSES
    with reading(path, "COCO box results") as tally:
        for item in tally.each(results, ""):
            if not instances and (image_id := key_of(item["image_id"])) not in images:
                images[image_id] = GraphParts(ImageInfo(id=image_id))
            parts = image_of(item, images)
            category = name_of(item["category_id"], labels, "category")
            add_annotation(item, len(parts.objects), parts, labels, tally, category=category)
    return (parts.graph() for parts in images.values())
