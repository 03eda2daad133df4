"""The fast paths, against Transformers' own."""

import errno
import json
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from transformers import pipeline

from scenecaps import ScenecapsError
from scenecaps.core.arrays import unit
from scenecaps.core.boxes import iou
from scenecaps.example import EXAMPLE
from scenecaps.photos.pixels import open_photo
from scenecaps.pretrained import hub, networks, sessions
from scenecaps.pretrained.detector import Detr, TransformersDetector
from scenecaps.pretrained.devices import on_device
from scenecaps.pretrained.encoders import VisualEncoder
from scenecaps.pretrained.quality import QUALITIES

PHOTO = open_photo(EXAMPLE, None)
DEVICES = ["cpu", "cpu:0", *filter(None, [torch.accelerator.current_accelerator(check_available=True)])]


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


def test_the_reduced_range_of_a_cpu_without_vnni_finds_the_same(stock, monkeypatch):
    monkeypatch.setattr(networks, "safe_levels", lambda: sessions.REDUCED_RANGE)
    assert_finds(Detr("cpu", QUALITIES["balanced"]), stock, 0.85)


def test_a_cpu_whose_sums_saturate_gets_the_reduced_range(monkeypatch):
    def clipping(inputs):
        """As AVX2 does: two products at a time, in 16 bits."""
        products = inputs["values"].astype(int)[:, :, None] * inputs["weights"]
        return [(products[:, ::2] + products[:, 1::2]).clip(max=2**15 - 1).sum(axis=1)]

    monkeypatch.setattr(sessions, "open_session", lambda *_, **__: clipping)
    assert sessions.safe_levels.__wrapped__() == sessions.REDUCED_RANGE


@pytest.mark.parametrize(("name", "least"), [(hub.VISUAL_ENCODER, 0.97), (hub.IMAGE_ENCODER, 0.85)])
def test_features_are_those_of_transformers_at_any_shape(name, least):
    photos = [PHOTO.image, PHOTO.image.crop((100, 0, 200, 400))]
    expected = VisualEncoder(name, "cpu:0").encode_all(photos)
    for rounded, cosine in ((True, least), (False, 0.9999)):
        for ours, theirs in zip(
            VisualEncoder(name, "cpu", rounded=rounded).encode_all(photos), expected, strict=True
        ):
            assert (unit(ours) * unit(theirs)).sum(axis=2).mean() > cosine


TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
TINY_DETR = dict.fromkeys(("encoder_layers", "decoder_layers"), 1) | {
    "encoder_ffn_dim": 16,
    "decoder_ffn_dim": 16,
}


def test_a_plain_vit_is_an_encoder(tmp_path):
    transformers.ViTModel(transformers.ViTConfig(**TINY)).save_pretrained(tmp_path)
    transformers.ViTImageProcessor().save_pretrained(tmp_path)
    assert VisualEncoder(str(tmp_path), "cpu").encode_all([PHOTO.image])[0].shape == (15, 22, 16)


def saved_detector(folder, kind, precision=torch.float32, **config):
    """It takes every box for its first class, with a logit of 0.5 beside -9."""
    names = dict(enumerate(["aeroplane", "tvmonitor", "diningtable"]))
    settings = getattr(transformers, f"{kind}Config")(id2label=names, **config)
    model = getattr(transformers, f"{kind}ForObjectDetection")(settings)
    head = model.class_labels_classifier
    head = head.layers[-1] if kind == "Yolos" else head
    head.weight.data.zero_()
    head.bias.data.fill_(-9)[0] = 0.5
    model.to(precision).save_pretrained(folder)
    getattr(transformers, f"{kind}ImageProcessor")(
        size={"shortest_edge": 64, "longest_edge": 96}
    ).save_pretrained(folder)
    return TransformersDetector(str(folder), "cpu")


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16], ids=str)
def test_a_detector_in_half_precision_with_vocs_spellings(tmp_path, precision):
    detector = saved_detector(tmp_path, "Yolos", precision, **TINY)
    assert ({item.label for item in detector.detect([PHOTO])[0]}, detector.sure_score) == ({"airplane"}, 0.8)


def test_a_detector_without_a_background_class_has_a_lower_threshold(tmp_path):
    backbone = transformers.ResNetConfig(
        depths=[1] * 4, hidden_sizes=[8] * 4, embedding_size=8, out_indices=[4]
    )
    detector = saved_detector(tmp_path, "ConditionalDetr", backbone_config=backbone, **TINY_DETR)
    assert {item.score for item in detector.detect([PHOTO], detector.sure_score)[0]} == {0.622}


def test_a_config_with_backbone_kwargs_needs_no_network(tmp_path, stock):
    folder = shutil.copytree(hub.cached_folder(hub.DETECTOR), tmp_path / "detector")
    config = json.loads((folder / "config.json").read_text())
    config |= {"use_timm_backbone": True, "use_pretrained_backbone": True, "backbone_config": None}
    config["backbone_kwargs"] = {"in_chans": 3, "out_indices": [1, 2, 3, 4]}
    (folder / "config.json").write_text(json.dumps(config))
    asked = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", lambda *address, **_: asked.append(address) or 1 / 0)
        assert_finds(TransformersDetector(str(folder), "cpu"), stock, 0.98)
    assert asked == []


def test_one_thread_makes_all_calls_to_a_gpu():
    with ThreadPoolExecutor(4) as pool:
        threads = set(pool.map(lambda _: on_device("mps", threading.get_ident), range(20)))
    assert len(threads) == 1 and on_device("cpu", threading.get_ident) == threading.get_ident()


def test_a_full_disk_is_named_as_that(tmp_path, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fill_the_disk)
    with pytest.raises(ScenecapsError, match=f"{tmp_path}: no space left"):
        hub.download(hub.DETECTOR)
