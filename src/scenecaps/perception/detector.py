"""Finding objects in a photo."""

from typing import Protocol

import torch
from PIL import Image

from scenecaps import boxes
from scenecaps.graph import SceneObject, confidence, plain_label
from scenecaps.perception import hub

MIN_SCORE = 0.8
MAX_OBJECTS = 20
# For SGDet, where a doubtful box costs nothing: it only ranks low.
PROPOSAL_SCORE, MAX_PROPOSALS = 0.3, 80
SHORT_SIDE, LONG_SIDE = 480, 800
# Two boxes are one object when they overlap this much.
SAME_LABEL_IOU, ANY_LABEL_IOU = 0.55, 0.85
# A box is a piece of a surer one with its label when it lies this far inside it.
PIECE_INSIDE, PIECE_IOU = 0.9, 0.25
# The processor cannot resize a thinner strip.
MAX_ASPECT = 16


class Detector(Protocol):
    def detect(self, photo: Image.Image, min_score: float = MIN_SCORE) -> list[SceneObject]:
        """Scored objects with pixel boxes. They may overlap; `distinct_objects` thins them."""


class TransformersDetector:
    """Any Transformers object-detection model, by hub name or folder."""

    def __init__(self, name: str, device: torch.device) -> None:
        model, self._processor = hub.load_pretrained(
            name, "AutoModelForObjectDetection", "AutoImageProcessor"
        )
        self._model = model.to(device, memory_format=torch.channels_last)
        self._device = device
        # Only the default detector is known to work well below its own input size.
        size = {"shortest_edge": SHORT_SIDE, "longest_edge": LONG_SIDE}
        self._resizing = {"size": size} if name == hub.DETECTOR else {}

    @torch.inference_mode()
    def detect(self, photo: Image.Image, min_score: float = MIN_SCORE) -> list[SceneObject]:
        width, height = photo.size
        inputs = self._processor(images=_manageable(photo), return_tensors="pt", **self._resizing)
        outputs = self._model(**inputs.to(self._device))
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=min_score, target_sizes=[(height, width)]
        )
        corners = found["boxes"].cpu().clamp(min=0).minimum(torch.tensor([width, height] * 2))
        objects: list[SceneObject] = []
        for score, class_id, box in zip(
            found["scores"].tolist(), found["labels"].tolist(), corners.tolist(), strict=True
        ):
            category = self._model.config.id2label[class_id]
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


def proposals(detector: Detector, photo: Image.Image) -> list[SceneObject]:
    """The objects that SGDet scores, surest first."""
    return sorted(detector.detect(photo, PROPOSAL_SCORE), key=confidence, reverse=True)[:MAX_PROPOSALS]


def distinct_objects(objects: list[SceneObject]) -> list[SceneObject]:
    """The surest objects, one box each, numbered from 0."""
    kept: list[SceneObject] = []
    for candidate in sorted(objects, key=confidence, reverse=True):
        if not any(_repeats(candidate, surer) for surer in kept):
            kept.append(candidate)
    return [item.model_copy(update={"id": number}) for number, item in enumerate(kept[:MAX_OBJECTS])]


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
