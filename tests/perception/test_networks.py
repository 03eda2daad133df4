"""The fast paths, against Transformers' own."""

import pytest
import torch
from transformers import pipeline

from scenecaps.core.boxes import iou
from scenecaps.example import EXAMPLE
from scenecaps.perception import hub
from scenecaps.perception.detector import Detr, TransformersDetector
from scenecaps.perception.features import VisualEncoder
from scenecaps.perception.photos import open_photo
from scenecaps.perception.quality import QUALITIES

PHOTO = open_photo(EXAMPLE, None)
DEVICES = [torch.device("cpu"), *filter(None, [torch.accelerator.current_accelerator(check_available=True)])]


@pytest.fixture(scope="module")
def stock():
    hub.download(hub.DETECTOR)
    found = pipeline("object-detection", str(hub.cached_folder(hub.DETECTOR)), device="cpu")(PHOTO.image)
    return [item for item in found if item["score"] > 0.97]


def assert_finds(detector, stock, least_iou):
    found = detector.detect([PHOTO])[0]
    assert len(stock) >= 2
    for item in stock:
        overlaps = (iou(one.box, tuple(item["box"].values())) for one in found if one.label == item["label"])
        assert max(overlaps) > least_iou


@pytest.mark.parametrize("device", DEVICES, ids=str)
@pytest.mark.parametrize(("quality", "least_iou"), [("best", 0.98), ("balanced", 0.85)])
def test_the_detector_finds_what_the_stock_pipeline_finds(stock, device, quality, least_iou):
    assert_finds(Detr(device, QUALITIES[quality]), stock, least_iou)


def test_a_detector_from_a_folder(stock):
    assert_finds(TransformersDetector(str(hub.cached_folder(hub.DETECTOR)), DEVICES[0]), stock, 0.98)


@pytest.mark.parametrize("device", DEVICES, ids=str)
def test_rounded_features_are_close_to_transformers_at_any_shape(device):
    photos = [PHOTO.image, PHOTO.image.rotate(90, expand=True), PHOTO.image.crop((0, 100, 600, 200))]
    rounded = VisualEncoder(hub.VISUAL_ENCODER, device).encode_all(photos)
    exact = VisualEncoder(str(hub.cached_folder(hub.VISUAL_ENCODER)), DEVICES[0]).encode_all(photos)
    for ours, theirs in zip(rounded, exact, strict=True):
        assert torch.cosine_similarity(ours, theirs, dim=2).mean() > 0.97
