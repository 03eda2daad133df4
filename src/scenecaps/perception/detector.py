"""Finding objects in a photo."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import torch
from PIL import Image
from torch import Tensor

from scenecaps.core import boxes
from scenecaps.core.graph import SceneObject, confidence, plain_label
from scenecaps.formats.common.files import read_json
from scenecaps.perception import hub
from scenecaps.perception.networks import load_network, run_by_size
from scenecaps.perception.photos import Photo
from scenecaps.perception.quality import Quality

MIN_SCORE = 0.8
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
    def detect(self, photos: Sequence[Photo], min_score: float = MIN_SCORE) -> list[list[SceneObject]]:
        """Each photo's scored objects, with pixel boxes. They may overlap; `distinct_objects` thins them."""


def load_detector(name: str, device: torch.device, quality: Quality) -> Detector:
    # Only the default detector is known to work well below its own input size, and in 8 bits.
    return Detr(device, quality) if name == hub.DETECTOR else TransformersDetector(name, device)


class Detr:
    """The default detector. Compiled, it runs without importing Transformers, which takes seconds."""

    def __init__(self, device: torch.device, quality: Quality) -> None:
        self._network, self._quality = load_network(hub.DETECTOR, device, rounded=quality.rounded), quality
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
            scores, classes = logits.softmax(dim=1)[:, :-1].max(dim=1)  # the last class is "no object"
            centres, extents = shapes.chunk(2, dim=1)
            corners = torch.cat([centres - extents / 2, centres + extents / 2], dim=1)
            sure = scores > min_score
            found.append(_objects(scores[sure], classes[sure], corners[sure], self._classes, photo.size))
        return found


class TransformersDetector:
    """Any Transformers object-detection model, by hub name or folder."""

    def __init__(self, name: str, device: torch.device) -> None:
        model, self._processor = hub.load_pretrained(
            name, "AutoModelForObjectDetection", "AutoImageProcessor"
        )
        self._model = model.to(device)
        self._device = device

    def detect(self, photos: Sequence[Photo], min_score: float = MIN_SCORE) -> list[list[SceneObject]]:
        return [self._detect(photo, min_score) for photo in photos]

    @torch.inference_mode()
    def _detect(self, photo: Photo, min_score: float) -> list[SceneObject]:
        inputs = self._processor(images=_manageable(photo.image), return_tensors="pt")
        outputs = self._model(**inputs.to(self._device))
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=min_score, target_sizes=[(1, 1)]
        )
        names = self._model.config.id2label
        return _objects(found["scores"], found["labels"], found["boxes"].cpu(), names, photo.size)


def _objects(
    scores: Tensor, classes: Tensor, fractions: Tensor, names: Mapping[int, str], size: tuple[int, int]
) -> list[SceneObject]:
    corners = fractions.clamp(0, 1) * torch.tensor(size * 2)
    objects: list[SceneObject] = []
    for score, class_id, box in zip(scores.tolist(), classes.tolist(), corners.tolist(), strict=True):
        category = names[class_id]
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
