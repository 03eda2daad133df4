"""Real witnesses on real pictures, beside a narrator who says what the test tells it to."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

import scenecaps
from scenecaps.core.boxes import iou
from scenecaps.core.display import triplet_words
from scenecaps.core.errors import ModelError
from scenecaps.example import EXAMPLE
from scenecaps.perception.witnesses.words import is_predicate
from scenecaps.pretrained import hub
from scenecaps.pretrained.narration import Sentence

PORTRAIT = get_sample_data("grace_hopper.jpg", asfileobj=False)
CUP = "A cup of coffee sits on a wooden table."


class Scripted:
    def __init__(self):
        self.texts = []

    def look(self, photo):
        return self

    def sentences(self):
        if not self.texts:
            raise ModelError("the narrator did not answer in time")
        return list(map(Sentence, self.texts))

    def weigh(self, text):
        return Sentence(text)

    def agreement(self, questions):
        return None


@pytest.fixture
def narrator(describer, monkeypatch):
    monkeypatch.setattr(describer.perceiver.networks, "_narrator", scripted := Scripted())
    return scripted


def labels(graph):
    return {one.label for one in (*graph.objects, *graph.setting)}


def test_what_the_narrator_always_says_gets_the_detectors_box_and_what_it_invents_goes(describer, narrator):
    narrator.texts = ["A cup of coffee sits on a wooden table next to a giraffe.", *[CUP] * 4]
    graph = describer.describe(EXAMPLE)
    cup = graph.objects[0]
    assert cup.label == "cup" and {"detector", "narrator"} <= set(cup.seen_by)
    assert iou(cup.box, (170, 20, 410, 280)) > 0.6
    assert ("cup", "sitting on", "table") in triplet_words(graph)
    assert "giraffe" not in labels(graph)
    assert graph.caption.text.startswith("A cup of coffee")


def test_a_second_box_of_the_spoon_is_not_given_to_the_coffee(describer, narrator):
    narrator.texts = ["A cup of coffee with a spoon."] * 5
    boxes = {item.label: item.box for item in describer.describe(EXAMPLE).objects}
    assert boxes["coffee"] is None or iou(boxes["coffee"], boxes["spoon"]) < 0.2


def test_a_thing_that_cannot_be_placed_has_no_box(describer, narrator):
    narrator.texts = ["A cup with crema on a table."] * 5
    boxes = {item.label: item.box for item in describer.describe(EXAMPLE).objects}
    assert boxes["cup"] and boxes["crema"] is None


@pytest.mark.parametrize(
    "text",
    [
        "Grace Hopper, an elderly Caucasian woman, is wearing a hat in Washington.",
        "A white woman wearing a hat.",
        "A woman wearing a hat with a picture of Grace Hopper on it.",
        "A sick, disabled American nun is wearing a hat.",
        "A Christian patient wearing a Navy hat.",
    ],
)
def test_no_narrator_gets_origin_faith_health_or_identity_into_a_graph(describer, narrator, text):
    narrator.texts = [text] * 5
    graph = describer.describe(PORTRAIT)
    said = graph.model_dump_json(include={"objects", "relations", "setting"}).lower()
    guesses = "grace hopper caucasian washington sick disabled american nun christian patient navy".split()  # noqa: SIM905
    assert [word for word in guesses if word in said] == []
    assert "white" not in [tag.label for tag in graph.objects[0].attributes]
    assert "hat" in said


def test_relate_leaves_a_narrated_record_as_it_was_and_a_name_keeps_its_verb(describer, narrator):
    narrator.texts = ["A woman wearing a uniform is posing in front of a flag."] * 5
    graph = describer.describe(PORTRAIT)
    assert "narrator" in graph.relations[0].seen_by
    assert describer.relate(graph) == graph
    graph.objects[0].label = "Gran"
    assert describer.relate(graph).relations == graph.relations


def test_a_narrator_that_fails_spoils_one_photo(describer, narrator, monkeypatch):
    answers = iter([[], [CUP]])
    monkeypatch.setattr("scenecaps.perception.batches.MAX_THREADS", 1)
    monkeypatch.setattr(narrator, "look", lambda photo: setattr(narrator, "texts", next(answers)) or narrator)
    failed, described = describer.describe_all([EXAMPLE, EXAMPLE])
    assert failed.error == f"{EXAMPLE}: the narrator did not answer in time"
    assert "cup" in labels(described)


@pytest.mark.parametrize("text", ["", "Sure! " * 300, "犬が走っています", "cup " * 600])
def test_a_narrator_that_rambles_leaves_the_other_witnesses(describer, narrator, text):
    narrator.texts = [text] * 2
    assert "cup" in labels(describer.describe(EXAMPLE))


def with_a_sign():
    photo = Image.open(EXAMPLE).convert("RGB")
    ImageDraw.Draw(photo).text((215, 195), "PARIS", "black", font_size=44)
    return photo


@pytest.mark.parametrize(("quote", "is_told"), [("Paris", True), ("London", False)])
def test_the_narrators_reading_counts_only_where_the_reader_agrees(describer, narrator, quote, is_told):
    narrator.texts = [f'A cup that says "{quote}" sits on a table.'] * 5
    graph = describer.describe(with_a_sign())
    (writing,) = graph.writing
    assert writing.text.lower() == "paris" and "London" not in graph.caption.text
    assert (writing.object == 0, 'says "Paris"' in graph.caption.text) == (is_told, is_told)


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ('A cup that says "Paris".', None),
        ('A cup that says "London".', ['the photo does not bear out "London"']),
        ("Five cups.", ['the photo does not bear out "cup x5"']),
        ("两个女人", ["the text states nothing that can be checked"]),
    ],
)
def test_a_check_covers_writing_and_counts(describer, narrator, text, reasons):
    narrator.texts = [CUP] * 5
    assert describer.check(with_a_sign(), text).review == reasons


def test_a_document_is_told_by_its_heading(describer):
    page = Image.new("RGB", (600, 800), "white")
    ImageDraw.Draw(page).text((60, 50), "Rental Agreement", "black", font_size=44)
    for row in range(6):
        line = "The tenant shall pay the rent on the first day of each month."
        ImageDraw.Draw(page).text((60, 180 + 26 * row), line, "black", font_size=16)
    graph = describer.describe(page)
    assert graph.kind and '"Rental Agreement"' in graph.caption.text and "tenant" not in graph.caption.text


def _noise(mean, spread):
    return Image.fromarray(
        np.random.default_rng(0).normal(mean, spread, (480, 640, 3)).clip(0, 255).astype("u1")
    )


@pytest.mark.parametrize(
    "picture",
    [
        Image.new("RGB", (640, 480)),
        _noise(128, 60),
        _noise(6, 4),
        Image.open(EXAMPLE).filter(ImageFilter.GaussianBlur(40)),
    ],
    ids=["black", "noise", "dark noise", "blur"],
)
def test_a_picture_of_nothing_has_no_objects_and_asks_for_a_review(describer, narrator, picture):
    graph = describer.describe(picture)  # the narrator would fail if it were asked
    assert (labels(graph), graph.kind, graph.review) == (set(), None, ["nothing was found"])


def test_a_dim_or_soft_photo_is_still_described(describer):
    photo = Image.open(EXAMPLE)
    for one in (ImageEnhance.Brightness(photo).enhance(0.15), photo.filter(ImageFilter.GaussianBlur(4))):
        assert {"cup", "coffee"} & {item.category for item in describer.describe(one).objects}


@pytest.mark.models
def test_a_record_without_the_narrator_is_renewed_by_update(run, monkeypatch):
    monkeypatch.setattr("scenecaps.perception.networks.load_narrator", lambda *_: scripted)
    (scripted := Scripted()).texts = [CUP] * 5
    shutil.copy(EXAMPLE, "a.jpg")
    witnesses = []
    for options in (["--quality", "fast"], ["--narrator", "mine", "--update"]):
        assert run("describe", "a.jpg", "--out", "library.jsonl", *options).status == 0
        witnesses.append(json.loads(Path("library.jsonl").read_text())["objects"][0]["seen_by"])
    assert ["narrator" in one for one in witnesses] == [False, True]


@pytest.mark.models
def test_the_default_narrator_describes_and_checks(monkeypatch):
    monkeypatch.delenv("SCENECAPS_NARRATOR")
    describer = scenecaps.load()
    assert describer.fingerprint == scenecaps.load(narrator=hub.NARRATOR).fingerprint
    graph = describer.describe(EXAMPLE)
    assert "narrator" in graph.objects[0].seen_by and "cup" in graph.caption.text

    true = describer.check(EXAMPLE, "A cup of coffee and a spoon on a saucer.")
    assert true.review is None and true.objects[0].box and true.objects[0].score > 0.9
    false = describer.check(EXAMPLE, "A cup of coffee next to a cat.")
    assert false.review == ['the photo does not bear out "cat"']
    assert false.caption.text == "A cup of coffee next to a cat." and false.objects[-1].box is None


def test_a_users_predicate_is_put_to_the_narrator_and_takes_its_pair(describer, narrator, monkeypatch):
    narrator.texts = [CUP] * 5
    for answer, is_shown in ((0.999, True), (0.001, False)):

        def agreement(questions, answer=answer):
            return [answer if "perched on" in one else 0.9 for one in questions]

        monkeypatch.setattr(narrator, "agreement", agreement)
        graph = describer.describe(EXAMPLE, words=["perched on"])
        assert any(edge.predicate == "perched on" for edge in graph.relations) == is_shown
        assert "perched on" not in labels(graph)


def test_which_of_a_users_words_are_predicates():
    words = ["bowing", "blowing into", "chained to", "building", "washing machine", "ring", "forklift"]
    assert list(filter(is_predicate, words)) == words[:3]
