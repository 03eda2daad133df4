"""Finding objects in a photo."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
from PIL import Image

from scenecaps.core import boxes
from scenecaps.core.arrays import softmax
from scenecaps.core.graph import SceneObject, confidence, plain_label
from scenecaps.core.installed import require_torch
from scenecaps.formats.common.files import read_json
from scenecaps.language.lexicon import lexicon
from scenecaps.photos.pixels import Photo
from scenecaps.pretrained import hub
from scenecaps.pretrained.devices import Device
from scenecaps.pretrained.networks import load_network, run_by_size
from scenecaps.pretrained.quality import Quality

MIN_SCORE = 0.8
MIN_INDEPENDENT_SCORE = 0.4  # of a model such as RT-DETR, whose classes do not share one probability
_VOC = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}
MAX_OBJECTS = 20
# For SGDet, where a doubtful box costs nothing: it only ranks low.
PROPOSAL_SCORE, MAX_PROPOSALS = 0.3, 80
# Two boxes are one object when they overlap this much.
SAME_LABEL_IOU, ANY_LABEL_IOU = 0.55, 0.85
# A box is a piece of a surer one with its label when it lies this far inside it.
PIECE_INSIDE, PIECE_IOU = 0.9, 0.25
# The processor cannot resize a thinner strip.
MAX_ASPECT = 16


class Detector(Protocol):
    sure_score: float

    def detect(self, photos: Sequence[Photo], min_score: float = MIN_SCORE) -> list[list[SceneObject]]:
        """Each photo's scored objects, with pixel boxes. They may overlap; `distinct_objects` thins them."""


def load_detector(name: str, device: Device, quality: Quality, threads: int | None = None) -> Detector:
    # Only the default detector is known to work well below its own input size, and in 8 bits.
    return Detr(device, quality, threads) if name == hub.DETECTOR else TransformersDetector(name, device)


class Detr:
    """The default detector."""

    sure_score = MIN_SCORE

    def __init__(self, device: Device, quality: Quality, threads: int | None = None) -> None:
        self._network, self._quality = (
            load_network(hub.DETECTOR, device, rounded=quality.rounded, threads=threads),
            quality,
        )
        folder = hub.cached_folder(hub.DETECTOR)
        assert folder
        names = read_json(folder / "config.json")["id2label"]
        self._classes = {int(number): name for number, name in names.items()}

    def detect(self, photos: Sequence[Photo], min_score: float = MIN_SCORE) -> list[list[SceneObject]]:
        resized = [
            photo.image.resize(self._quality.detector_size(photo.size), Image.Resampling.BILINEAR)
            for photo in photos
        ]
        found = []
        for photo, (logits, shapes) in zip(photos, run_by_size(self._network, resized), strict=True):
            chances = softmax(logits)[:, :-1]  # the last class is "no object"
            centres, extents = np.split(shapes, 2, axis=1)
            corners = np.concatenate([centres - extents / 2, centres + extents / 2], axis=1)
            sure = chances.max(axis=1) > min_score
            scores, classes = chances[sure].max(axis=1).tolist(), chances[sure].argmax(axis=1).tolist()
            found.append(_objects(scores, [self._classes[one] for one in classes], corners[sure], photo.size))
        return found


class TransformersDetector:
    """Any Transformers object-detection model, by hub name or folder."""

    def __init__(self, name: str, device: Device) -> None:
        require_torch("another detector")
        from scenecaps.pretrained.in_torch import AnyDetector

        self._model = AnyDetector(name, device)
        self.sure_score = MIN_SCORE if self._model.has_background else MIN_INDEPENDENT_SCORE

    def detect(self, photos: Sequence[Photo], min_score: float = MIN_SCORE) -> list[list[SceneObject]]:
        found = ((photo.size, *self._model(_manageable(photo.image), min_score)) for photo in photos)
        return [_objects(scores, names, corners, size) for size, scores, names, corners in found]


@cache
def _usual_name(name: str) -> str:
    """COCO's, for another data set's spelling such as "tvmonitor" or "sofa"."""
    words, label = lexicon(), plain_label(name)
    classes = {one.replace(" ", ""): entry.word for entry in words.flagged("class") for one in entry.names}
    return _VOC.get(label) or classes.get(label.replace(" ", ""), name)


def _objects(
    scores: Sequence[float], names: Sequence[str], fractions: np.ndarray, size: tuple[int, int]
) -> list[SceneObject]:
    corners = fractions.clip(0, 1) * (size * 2)
    objects: list[SceneObject] = []
    for score, category, box in zip(scores, map(_usual_name, names), corners.tolist(), strict=True):
        x1, y1, x2, y2 = (round(value, 1) for value in box)
        if category != "N/A" and x2 > x1 and y2 > y1:  # "N/A" fills the gaps in COCO's class ids
            objects.append(
                SceneObject(
                    id=len(objects),
                    label=plain_label(category),
                    category=category,
                    box=(x1, y1, x2, y2),
                    score=round(score, 3),
                )
            )
    return objects


def _manageable(photo: Image.Image) -> Image.Image:
    """Shrink a huge photo, and widen a sliver. The model's boxes are relative, so both are safe."""
    scale = min(1.0, 2000 / max(photo.size))
    thinnest = max(max(photo.size) * scale / MAX_ASPECT, 4)
    width, height = (round(max(side * scale, thinnest)) for side in photo.size)
    return photo.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)


def proposals(detector: Detector, photo: Photo, min_score: float = PROPOSAL_SCORE) -> list[SceneObject]:
    """The objects that SGDet scores, surest first."""
    return sorted(detector.detect([photo], min_score)[0], key=confidence, reverse=True)[:MAX_PROPOSALS]


def distinct_objects(objects: list[SceneObject], most: int = MAX_OBJECTS) -> list[SceneObject]:
    """The surest objects, one box each, numbered from 0."""
    kept: list[SceneObject] = []
    for candidate in sorted(objects, key=confidence, reverse=True):
        if not any(_repeats(candidate, surer) for surer in kept):
            kept.append(candidate)
    return [item.model_copy(update={"id": number}) for number, item in enumerate(kept[:most])]


def _repeats(candidate: SceneObject, surer: SceneObject) -> bool:
    assert candidate.box and surer.box
    overlap = boxes.iou(candidate.box, surer.box)
    if candidate.label != surer.label:
        # One of the two must be in doubt: a cat can fill the box of its chair.
        return overlap > ANY_LABEL_IOU and confidence(candidate) < 0.97
    is_piece = overlap > PIECE_IOU and boxes.share_inside(candidate.box, surer.box) > PIECE_INSIDE
    return (overlap > SAME_LABEL_IOU or is_piece) and (
        confidence(candidate) < 0.99 or overlap > ANY_LABEL_IOU
    )
