"""Our graphs of the pretrained networks: against Transformers in 32 bits, and by their results in 8."""

import errno
import json
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from publishers import text_vectors
from skimage import data
from transformers import pipeline

from scenecaps import ScenecapsError
from scenecaps.core.arrays import softmax, unit
from scenecaps.core.boxes import iou
from scenecaps.example import EXAMPLE
from scenecaps.photos.pixels import open_photo
from scenecaps.pretrained import hub, networks, sessions, text_tower
from scenecaps.pretrained.detector import Detr, TransformersDetector
from scenecaps.pretrained.devices import on_device
from scenecaps.pretrained.encoders import VisualEncoder
from scenecaps.pretrained.quality import QUALITIES
from scenecaps.pretrained.siglip import pooler

PHOTO = open_photo(EXAMPLE, None)
SHOWN = {"espresso": PHOTO} | {
    word: open_photo(photo(), None)
    for word, photo in {"tabby cat": data.chelsea, "astronaut": data.astronaut, "rocket": data.rocket}.items()
}
TEXTS = ["a photo of a person riding a horse.", "Léo's forklift"]
SURE = 0.97
DEVICES = ["cpu", "cpu:0", *filter(None, [torch.accelerator.current_accelerator(check_available=True)])]


@pytest.fixture(scope="module")
def stock():
    hub.download(hub.DETECTOR)
    found = pipeline("object-detection", str(hub.cached_folder(hub.DETECTOR)), device="cpu")(PHOTO.image)
    return [item for item in found if item["score"] > SURE]


def assert_finds(detector, stock):
    """The stock pipeline cuts its corners to whole pixels."""
    found = detector.detect([PHOTO], SURE)[0]
    assert [one.label for one in found] == [item["label"] for item in stock] and len(stock) >= 2
    for one, item in zip(found, stock, strict=True):
        assert one.box == pytest.approx(np.clip([*item["box"].values()], 0, PHOTO.size * 2), abs=1.2)
        assert one.score == pytest.approx(item["score"], abs=0.002)


@pytest.mark.parametrize("device", DEVICES, ids=str)
def test_the_detector_finds_what_the_stock_pipeline_finds(stock, device):
    assert_finds(Detr(device, QUALITIES["best"]), stock)


@pytest.mark.parametrize("name", networks.GRAPH_NAMES)
def test_in_32_bits_every_output_is_that_of_transformers(name):
    sizes = [(224, 224)] if name == hub.IMAGE_ENCODER else [(252, 168), (70, 294)]
    ours, theirs = (networks.load_network(name, device, rounded=False) for device in ("cpu", "cpu:0"))
    for pixels in (np.array(PHOTO.image.resize(size))[None] for size in sizes):
        for one, other in zip(ours(pixels), theirs(pixels), strict=True):
            np.testing.assert_allclose(one, other, atol=2e-3, rtol=0)  # of values that reach 15 to 45


def test_in_32_bits_the_text_tower_is_that_of_transformers():
    for text, expected in zip(TEXTS, text_vectors(TEXTS), strict=True):
        np.testing.assert_allclose(text_tower.text_vector(text, exact=True), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("has_vnni", [True, False], ids=["this CPU", "a CPU without VNNI"])
def test_in_8_bits_the_detector_finds_the_same_objects(monkeypatch, has_vnni):
    if not has_vnni:
        monkeypatch.setattr(networks, "safe_levels", lambda: sessions.REDUCED_RANGE)
    rounded, photos = QUALITIES["balanced"], [SHOWN[name] for name in ("espresso", "tabby cat", "astronaut")]
    ours, exact = (
        [one for found in Detr("cpu", quality).detect(photos) for one in found]
        for quality in (rounded, rounded._replace(rounded=False))
    )
    assert [one.label for one in ours] == [one.label for one in exact]
    assert {one.label for one in ours} == {"cup", "spoon", "dining table", "cat", "person"}
    for one, other in zip(ours, exact, strict=True):
        assert iou(one.box, other.box) > 0.95 and one.score == pytest.approx(other.score, abs=0.01)


def patches_of(name, rounded):
    grids = VisualEncoder(name, "cpu", rounded=rounded).encode_all([one.image for one in SHOWN.values()])
    return [grid.reshape(-1, grid.shape[2]) for grid in grids]


def likeliest_words(patches):
    """The chances of some thousands of words."""
    (vector,) = pooler()(patches, np.ones((1, len(patches)), np.float32))
    return softmax(text_tower.SHARPNESS * text_tower.stored_table("pictures")[1] @ vector)


def test_in_8_bits_siglip_names_the_same_thing_as_surely():
    rows, _ = text_tower.stored_table("pictures")
    ours, exact = (map(likeliest_words, patches_of(hub.IMAGE_ENCODER, one)) for one in (True, False))
    for word, chances, expected in zip(SHOWN, ours, exact, strict=True):
        assert chances.argmax() == rows[word], word
        assert np.abs(chances - expected).max() < 0.08, word


@pytest.mark.parametrize(("name", "least"), [(hub.VISUAL_ENCODER, 0.97), (hub.IMAGE_ENCODER, 0.92)])
def test_in_8_bits_a_patch_still_finds_its_own_place_among_all_photos(name, least):
    ours, exact = (unit(np.concatenate(patches_of(name, rounded))) for rounded in (True, False))
    assert np.mean((ours @ exact.T).argmax(axis=1) == np.arange(len(ours))) > least


def test_in_8_bits_a_text_finds_the_same_words():
    table = text_tower.stored_table("pictures")[1]
    for text in TEXTS:
        ours, exact = (text_tower.text_vector(text, exact=one) for one in (False, True))
        assert (table @ ours).argmax() == (table @ exact).argmax() and ours @ exact > 0.995


def test_a_detector_from_a_folder(stock):
    assert_finds(TransformersDetector(str(hub.cached_folder(hub.DETECTOR)), DEVICES[0]), stock)


def test_a_cpu_whose_sums_saturate_gets_the_reduced_range(monkeypatch):
    def clipping(inputs):
        """As AVX2 does: two products at a time, in 16 bits."""
        products = inputs["values"].astype(int)[:, :, None] * inputs["weights"]
        return [(products[:, ::2] + products[:, 1::2]).clip(max=2**15 - 1).sum(axis=1)]

    monkeypatch.setattr(sessions, "open_session", lambda *_, **__: clipping)
    assert sessions.safe_levels.__wrapped__() == sessions.REDUCED_RANGE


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
        assert_finds(TransformersDetector(str(folder), "cpu"), stock)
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
