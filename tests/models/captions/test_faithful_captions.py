"""The shipped captioner keeps to its graph, and follows edits."""

import random
import re

import pytest
import torch

import scenecaps
from scenecaps import SceneGraph
from scenecaps.core.graph import Caption, Tag
from scenecaps.language.finder import coco_nouns
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.captions.openings import left_out, opening
from scenecaps.models.captions.rules import Rules


def caption_of(describer, objects, predicate=None, **fields):
    relations = [{"subject": 0, "predicate": predicate, "object": 1}] if predicate else []
    graph = SceneGraph.from_record({"objects": objects, "relations": relations, **fields})
    return describer.caption(graph).caption.text.lower()


def test_no_caption_names_a_class_that_its_graph_lacks(describer):
    rng, classes = random.Random(0), sorted(set(coco_nouns().kinds.values()))
    graphs = [SceneGraph.from_record({"objects": rng.sample(classes, rng.randint(1, 4))}) for _ in range(200)]
    for graph in describer.caption_all(graphs):
        named = {noun.kind for noun in coco_nouns().find(graph.caption.text)}
        assert named <= {item.label for item in graph.objects}, graph.caption.text


@pytest.mark.parametrize(
    ("count", "pattern"), [(1, r"^a .*giraffe\b"), (2, "^(two|a couple of) giraffes"), (7, "(group|herd) of")]
)
def test_one_two_and_many(describer, count, pattern):
    assert re.search(pattern, caption_of(describer, ["giraffe"] * count))


@pytest.mark.parametrize("predicate", ["riding", "feeding", "standing next to", "grooming"])
@pytest.mark.parametrize("animal", ["horse", "elephant", "llama"])
def test_the_caption_follows_predicate_and_label(describer, predicate, animal):
    assert re.search(f"woman .*{predicate} .*{animal}", caption_of(describer, ["woman", animal], predicate))


@pytest.mark.parametrize("colour", ["red", "blue"])
def test_the_caption_follows_a_colour(describer, colour):
    assert f"{colour} bus" in caption_of(describer, [{"label": "bus", "attributes": [colour]}])


@pytest.mark.parametrize("place", ["beach", "snow", "kitchen"])
def test_the_caption_follows_the_setting(describer, place):
    assert place in caption_of(describer, ["dog"], setting=[place])


def test_neutral_keeps_gender_and_age_out_of_graph_and_caption():
    objects = [{"label": "Young Woman", "attributes": ["old", "smiling"]}, "boy", "surfer", "old bus"]
    graph = scenecaps.load(neutral=True).caption(SceneGraph.from_record({"objects": objects}))
    assert [item.label for item in graph.objects] == ["person", "person", "surfer", "old bus"]
    assert [tag.label for tag in graph.objects[0].attributes] == ["smiling"]
    assert {word for word in words_of(graph.caption.text) if not lexicon().is_neutral(word)} <= {"old"}


def rider_record(label="horse", predicate="riding"):
    """As `describe` writes it, so an edit leaves the scores, the category and the role behind."""
    person = {"label": "man", "category": "person", "box": [210, 40, 380, 330], "score": 0.99}
    mount = {"label": label, "category": "horse", "box": [120, 150, 520, 460], "score": 0.98}
    edge = {"subject": 0, "predicate": predicate, "object": 1, "score": 0.9, "role": "instr"}
    return {"image": {"width": 640, "height": 480}, "objects": [person, mount], "relations": [edge]}


@pytest.mark.parametrize(
    ("edit", "pattern"),
    [
        ({"label": "toaster"}, r"\ba toaster"),
        ({"label": "Öl-Fass"}, r"öl-fass"),
        ({"predicate": "feeding"}, r"man feeding a horse"),
        ({"predicate": "serenading", "label": "skis"}, r"man serenading skis"),
    ],
)
def test_a_word_changed_in_a_saved_record_is_followed(describer, edit, pattern):
    assert re.search(pattern, describer.caption(SceneGraph.from_record(rider_record(**edit))).caption.text)


def test_only_what_a_person_typed_counts_as_left_out():
    graph, silent = SceneGraph.from_record(rider_record()), Caption(text="A field.")
    assert not list(left_out(graph, silent))
    graph.objects[1].attributes = [Tag(label="pink")]
    assert list(left_out(graph, silent)) == [graph.objects[1]]
    assert " ".join(opening(graph, graph.objects[1], {"man": "person"})) == "a person riding a pink horse"


def test_a_relation_to_itself_invents_no_second_object(describer):
    record = {"objects": ["dog"], "relations": [{"subject": 0, "predicate": "licking", "object": 0}]}
    assert describer.caption(SceneGraph.from_record(record)).caption.text == "A dog licking itself."


def test_a_board_needs_one_in_the_graph(describer):
    assert "board" not in caption_of(describer, ["person"], setting=["snow", "slope", "mountain"])


def test_a_lone_object_gets_no_invented_scene(describer):
    assert caption_of(describer, ["oven"]) == "a picture of an oven."


def test_a_synonym_and_a_split_name_are_banned():
    settings = Captioner.load(None, torch.device("cpu")).settings
    rules = Rules(settings)

    def banned_after(text):
        rows = rules.banned(torch.tensor([[rules.rows[word] for word in text.split()]]))
        return {settings.words[row] for row in rows[0]}

    for first, second in [("tv", "television"), ("television", "tv"), ("kid", "toddler")]:
        assert second in banned_after(f"a {first} and a") - banned_after("a dog and a")
    assert "top" in banned_after("a cat on a lap") - banned_after("a lap with a")
