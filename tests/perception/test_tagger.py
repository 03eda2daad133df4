import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from matplotlib.figure import Figure
from publishers import text_vectors

import scenecaps
from scenecaps import SceneGraph, SceneObject
from scenecaps.example import EXAMPLE
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.witnesses.words import Words
from scenecaps.pretrained import hub
from scenecaps.pretrained.in_torch import load_pretrained
from scenecaps.pretrained.prompts import prompt_of
from scenecaps.pretrained.siglip import Pooler
from scenecaps.pretrained.text_tower import stored_vectors


def test_the_words_are_many_and_none_is_about_a_persons_origin_faith_or_health():
    words = list(stored_vectors("pictures"))
    assert words == [entry.word for entry in lexicon().flagged("seen")], "run python -m recipes.word_vectors"
    assert len(words) >= 3000
    assert [word for word in words if any(map(lexicon().is_sensitive, word.split()))] == ["japanese garden"]
    assert sum(map(lexicon().is_person, words)) < 40  # few enough to read


def test_a_stored_vector_is_the_text_towers():
    (vector,) = text_vectors([prompt_of("harp")])
    assert vector @ stored_vectors("pictures")["harp"] == pytest.approx(1, abs=1e-3)


@torch.no_grad()
def test_pooling_under_a_box_equals_the_models_own_head_on_those_patches():
    model, _ = load_pretrained(hub.IMAGE_ENCODER, "SiglipVisionModel", "AutoImageProcessor")
    (head,) = (module for name, module in model.named_modules() if name.endswith("head"))
    patches = torch.randn(196, 768, generator=torch.Generator().manual_seed(0))
    shares = (torch.arange(196) < 50).float()[None] / 50
    expected = torch.nn.functional.normalize(head(patches[None, :50]), dim=1)
    np.testing.assert_allclose(Pooler()(patches.numpy(), shares.numpy()), expected.numpy(), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("chances", "name"),
    [
        ({"heron": 0.7, "stork": 0.2}, "heron"),
        ({"heron": 0.35, "stork": 0.3, "ibis": 0.3}, "bird"),
        ({"corn snake": 0.55, "viper": 0.45}, "snake"),
        ({"otter": 0.55, "beaver": 0.45}, "otter"),  # "animal" would say too little
    ],
)
def test_doubt_between_siblings_gives_the_broader_word(chances, name):
    words = Words()
    assert words.name(np.array([chances.get(word, 0.0) for word in words.words]), 0.5).word == name


def test_the_example_has_no_soup(describer):
    graph = describer.describe(EXAMPLE)
    words = {one.label for one in (*graph.objects, *graph.setting)}
    assert "soup" not in words and words & {"coffee", "espresso"}
    assert graph.kind is None


def named(describer, objects, monkeypatch, photo=EXAMPLE):
    """The photo's objects, had the detector found these."""
    monkeypatch.setattr(describer.perceiver.networks.detector, "detect", lambda *_: [objects])
    return describer.describe(photo).objects


def test_a_wrong_class_is_replaced(describer, monkeypatch):
    photo = skimage.data.chelsea()
    (cat,) = (item for item in describer.describe(photo).objects if item.category == "cat")
    found = named(describer, [cat.model_copy(update={"label": "giraffe", "score": 0.9})], monkeypatch, photo)
    assert [item.category for item in found if item.box == cat.box] == ["cat"]


def test_a_small_false_detection_goes_unless_another_detector_scored_it(describer, monkeypatch):
    toilet = SceneObject(id=0, label="toilet", box=(5, 5, 35, 35), score=0.85)
    assert "toilet" not in [item.label for item in named(describer, [toilet], monkeypatch)]
    monkeypatch.setattr(describer.perceiver, "_is_detr", False)
    found = named(describer, [toilet], monkeypatch)
    assert [(item.box, item.score) for item in found if item.label == "toilet"] == [(toilet.box, 0.85)]


def test_a_chart_is_called_that_and_holds_no_objects(describer, tmp_path, monkeypatch):
    figure = Figure()
    figure.subplots().bar(list("abcde"), np.arange(1, 6))
    figure.savefig(tmp_path / "chart.png")
    graph = describer.describe(tmp_path / "chart.png")
    assert (graph.kind.label, graph.objects, graph.setting, graph.caption.text) == (
        "chart",
        [],
        [],
        "A chart.",
    )
    assert graph.caption.told[0].kind
    with describer.perceiver._at_work, ThreadPoolExecutor(1) as beside:  # as among other photos
        monkeypatch.setattr(
            describer.perceiver.networks.detector, "_network", None
        )  # so it would fail if it ran
        assert beside.submit(describer.describe, tmp_path / "chart.png").result() == graph


def test_a_drawing_says_so(describer):
    graph = SceneGraph.from_record({"objects": [{"label": "cat", "score": 0.9}], "kind": "drawing"})
    assert describer.caption(graph).caption.text in ("A drawing of a cat.", "A cat in a drawing.")


def test_a_users_own_word_is_found(run, describer):
    Path("words.txt").write_text("Espresso Cup\n\nforklift\n")
    record = json.loads(run("describe", "--example", "--words", "words.txt", "--json").out)
    labels = [item["label"] for item in record["objects"]]
    assert "espresso cup" in labels and "forklift" not in labels
    assert record["model"] != describer.fingerprint


@pytest.mark.parametrize(("text", "cause"), [("\n", "no word"), ("x" * 101, "at most")])
def test_a_bad_file_of_words_is_refused(run, text, cause):
    Path("words.txt").write_text(text)
    run("describe", "--example", "--words", "words.txt").assert_refused("words.txt", cause)


def test_too_many_words_are_refused_in_python():
    with pytest.raises(scenecaps.ScenecapsError, match="at most 500"):
        scenecaps.load(words=map(str, range(501)))
