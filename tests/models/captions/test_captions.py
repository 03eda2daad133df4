"""The shipped captioner says its graph, and nothing else."""

import json
import random
import re
from pathlib import Path

import pytest

import scenecaps
from benchmarks.faithfulness import is_said_whole
from benchmarks.typed_graphs import EVERYDAY, typed_graph
from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.faithfulness import judge


def graph_of(objects, *relations, **fields):
    edges = [{"subject": a, "predicate": words, "object": b} for a, words, b in relations]
    return SceneGraph.from_record({"objects": objects, "relations": edges, **fields})


def having(label, *attributes):
    return {"label": label, "attributes": list(attributes)}


@pytest.mark.parametrize(
    ("graph", "text"),
    [
        (graph_of([]), "No objects were found."),
        (graph_of(["oven"]), "An oven."),
        (graph_of(["hay bales"]), "Hay bales."),
        (graph_of([having("rice", "white")]), "White rice."),
        (graph_of(["sheep"] * 3), "Three sheep."),
        (graph_of(["Dining_Table"]), "A dining table."),
        (graph_of([having("dog", "2")]), "Two dogs."),
        (graph_of([having("cat", "white", "old", "black")]), "An old white and black cat."),
        (graph_of([having("house", "on fire")]), {"A house on fire.", "A house is on fire."}),
        (graph_of([having("my car", "red")]), "My red car."),
        (graph_of([], setting=["beach"]), "A beach."),
        (graph_of(["dog"], setting=["night"]), "A dog at night."),
        (graph_of(["dog"], setting=["Paris"]), "A dog in Paris."),
        (graph_of(["dog"], setting=["fence"]), "A dog and a fence."),
        (graph_of(["boy", "tortoise"], (0, "washing", 1)), "A boy washing a tortoise."),
        (graph_of(["boy", "tortoise"], (1, "wash", 0)), "A tortoise washing a boy."),
        (graph_of(["Rex", "Anna"], (0, "licking", 1)), "Rex licking Anna."),
        (graph_of(["children", "kite"], (0, "owns", 1)), "Children own a kite."),
        (graph_of(["girl", "boy"], (0, "taller than", 1)), "A girl is taller than a boy."),
        (graph_of(["dog"], (0, "licking", 0)), "A dog licking itself."),
        (graph_of(["dog", "dog"], (0, "chasing", 1)), "A dog chasing another dog."),
        (graph_of(["dog", "cat", "mat"], (1, "on", 2), (0, "watching", 1)), "A dog watching a cat on a mat."),
        (
            graph_of(["dog", "cat"], (0, "chasing", 1), (1, "biting", 0)),
            {"A dog chasing a cat biting the dog.", "A cat biting a dog chasing the cat."},
        ),
        (
            graph_of(["man", "cup", "pen"], (0, "holding", 1), (0, "holding", 2)),
            {"A man holding a cup and a pen.", "A man holding a pen and a cup."},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_typed_graph(describer, graph, text):
    told = re.sub(
        r" (is|are)(?= \w+ing\b)", "", describer.caption(graph).caption.text
    )  # the network's choice
    assert told in {
        re.sub(r" (is|are)(?= \w+ing\b)", "", one) for one in ([text] if isinstance(text, str) else text)
    }


@pytest.mark.parametrize("detail", ["brief", "full"])
def test_random_typed_graphs_are_said_whole_and_every_part_is_pointed_at(describer, detail):
    rng = random.Random(7)
    graphs = describer.caption_all([typed_graph(EVERYDAY, rng) for _ in range(200)], detail=detail)
    for graph in graphs:
        caption = graph.caption
        assert not any(judge(graph)), caption.text
        assert {one.object for one in caption.mentions} == {item.id for item in graph.objects}
        assert {one.relation for one in caption.told} - {None} == set(range(len(graph.relations)))
        assert {one.setting for one in caption.told} - {None} == set(range(len(graph.setting)))
        for one in caption.told:
            words = caption.text[one.start : one.end].lower()
            assert words[:2] in one.label.lower() or words in ("it", "him", "her", "them"), caption.text
    assert detail == "full" or sum(graph.caption.source == "rules" for graph in graphs) < 30


def rider():
    def seen(label, box, score, *attributes):
        return {
            "label": label,
            "box": box,
            "score": score,
            "attributes": [{"label": word, "score": 0.9} for word in attributes],
        }

    objects = [
        seen("person", [210, 40, 380, 330], 0.99, "smiling"),
        seen("horse", [120, 150, 520, 460], 0.98, "brown"),
        seen("dog", [500, 350, 620, 460], 0.95),
        seen("kite", [5, 5, 20, 20], 0.81),
    ]
    edges = [{"subject": 0, "predicate": "riding", "object": 1, "score": 0.9}]
    setting = [{"label": "beach", "score": 0.95}, {"label": "sky", "score": 0.41}]
    image = {"width": 640, "height": 480}
    return SceneGraph.from_record(
        {"image": image, "objects": objects, "relations": edges, "setting": setting}
    )


def test_a_person_is_no_man_and_a_doubtful_speck_goes_unsaid(describer):
    text = describer.caption(rider()).caption.text
    assert re.search("person (is )?riding", text) and "beach" in text
    assert "man" not in text and "kite" not in text


@pytest.mark.parametrize(
    ("part", "field", "old", "new"),
    [
        (lambda graph: graph.objects[0], "label", "person", "beagle"),
        (lambda graph: graph.objects[1], "label", "horse", "camel"),
        (lambda graph: graph.relations[0], "predicate", "riding", "grooming"),
        (lambda graph: graph.setting[0], "label", "beach", "farm"),
    ],
)
def test_an_edit_that_keeps_its_score_changes_its_word_and_no_other(describer, part, field, old, new):
    graph = describer.caption(rider())
    before = graph.caption.text.replace("riding on", "riding")
    setattr(part(graph), field, new)
    edited = describer.caption(graph)
    assert edited.caption.text.replace("riding on", "riding").replace(" the ", " a ") == before.replace(
        old, new
    ).replace(" the ", " a ")
    assert describer.caption(edited) == edited


def test_deleting_a_told_word_is_not_taken_for_an_edit_of_the_next(describer):
    graph = describer.caption(rider())
    del graph.setting[0]
    assert (
        describer.caption(graph).caption
        == describer.caption(graph.model_copy(update={"caption": None})).caption
    )


def test_an_edit_counts_in_a_record_that_has_only_mentions(describer):
    record = rider().model_dump() | {
        "caption": {"text": "A kite.", "mentions": [{"start": 2, "end": 6, "object": 3}]}
    }
    record["objects"][3]["label"] = "drone"
    assert "drone" in describer.caption(SceneGraph.from_record(record)).caption.text


def test_an_edit_counts_for_an_object_that_the_caption_left_out(describer):
    graph = rider()
    graph.objects[3].category = "kite"
    graph = describer.caption(graph)
    assert "kite" not in graph.caption.text and describer.caption(graph) == graph
    graph.objects[3].label = "drone"
    edited = describer.caption(graph)
    assert "drone" in edited.caption.text and describer.caption(edited) == edited


def test_whatever_lost_its_score_is_told(describer):
    graph = rider()
    graph.objects[3].score = graph.objects[1].attributes[0].score = graph.setting[1].score = None
    text = describer.caption(graph).caption.text
    assert all(word in text for word in ("kite", "brown horse", "sky"))


def test_the_full_description(describer):
    graph = describer.caption(rider(), detail="full")
    assert graph.caption.text == (
        "A smiling person is riding a brown horse on a beach. On the left is a kite. On the right is a dog. "
        "There is also the sky."
    )
    assert is_said_whole(graph)
    assert describer.relate(graph).caption.detail == "full"
    with pytest.raises(scenecaps.ScenecapsError, match="brief or full"):
        describer.caption(graph, detail="long")


def test_of_is_never_the_verb_of_a_sentence(describer):
    labels = ["cup", "coffee", "spoon", "table", "saucer"]
    edges = (0, "of", 1), (2, "sitting on", 3), (0, "with", 2), (0, "on", 3), (2, "sitting on", 4)
    graph = describer.caption(graph_of(labels, *edges), detail="full")
    assert graph.caption.text.startswith("A cup of coffee") and is_said_whole(graph)


def test_more_than_a_sentence_holds_is_told_by_rules(describer):
    graph = graph_of([f"thing {number}" for number in range(300)], *((n, "near", n + 1) for n in range(299)))
    graph = describer.caption(graph)
    assert graph.caption.source == "rules" and not judge(graph).left_out


@pytest.mark.parametrize("command", ["caption", "relate"])
@pytest.mark.parametrize(
    "fields",
    [
        {"caption": {"text": "Our Rex.", "source": "person"}},
        {"caption": "Our Rex.", "references": ["Our Rex."]},
    ],
    ids=["source", "as the first release's page saved it"],
)
def test_a_persons_caption_stays_unless_it_is_to_be_rewritten(run, command, fields):
    Path("graph.json").write_text(json.dumps({"objects": ["dog"], **fields}))
    kept, rewritten = (
        json.loads(run(command, "graph.json", "--json", *flag).out) for flag in ([], ["--rewrite"])
    )
    assert kept["caption"]["text"] == "Our Rex."
    assert rewritten["caption"]["text"].startswith("A dog") and "source" not in rewritten["caption"]


def seen(label, category, **fields):
    return {"label": label, "category": category, "box": [0, 0, 50, 50], "score": 0.9, **fields}


def action(word):
    return {"label": word, "score": 0.9, "role": "agent"}


def said(describer, graph, **options):
    """But for the words that claim nothing, which the network chooses."""
    words = describer.caption(graph, **options).caption.text.removesuffix(".").split()
    return " ".join(word for word in words if word.lower() not in ("a", "an", "the", "is", "are"))


@pytest.mark.parametrize(
    ("objects", "predicate", "words"),
    [
        ([seen("Lily", "person"), seen("Daisy", "dog")], "walking", "Lily walking Daisy"),
        ([seen("Sarah Wood", "person"), seen("Bear", "dog")], "holding", "Sarah Wood holding Bear"),
        ([seen("Mum", "person"), seen("book", "book")], "reading", "Mum reading book"),
        (["Lily", "book"], "reading", "Lily reading book"),
        (
            [
                seen("woman", "person", name="Anna", attributes=[{"label": "smiling", "score": 0.9}]),
                seen(
                    "dog",
                    "dog",
                    name="Rex",
                    attributes=[{"label": "white", "score": 0.9}, action("standing")],
                ),
            ],
            "standing with",
            "Anna standing with Rex",
        ),
        (
            ["girl", {"label": "dog", "name": "Rex", "attributes": ["white"]}],
            "hugging",
            "girl hugging Rex, white dog",
        ),
    ],
)
def test_a_name_is_said_as_a_name(describer, objects, predicate, words):
    assert said(describer, graph_of(objects, (0, predicate, 1))) == words


@pytest.mark.parametrize(
    ("word", "ending"),
    {
        "sunny": "on a sunny day",
        "overcast": "on an overcast day",
        "raining": "in the rain",
        "at home": "at home",
        "Under the bridge": "under the bridge",
        "Monday": "on Monday",
        "july": "in July",
        "3 May 2021": "on 3 May 2021",
        "2019": "in 2019",
        "5 pm": "at 5 pm",
        "Christmas": "at Christmas",
        "Christmas Eve": "on Christmas Eve",
        "Anna's birthday": "on Anna's birthday",
        "holiday": "on holiday",
        "Cornwall": "in Cornwall",
        "New York": "in New York",
        "outdoors": "outdoors",
        "abroad": "abroad",
        "happily": "happily",
        "festive": "in a festive setting",
    }.items(),
)
def test_any_word_of_the_setting(describer, word, ending):
    assert describer.caption(graph_of(["dog"], setting=[word])).caption.text.endswith(f"dog {ending}.")


def test_one_place_is_told_once(describer):
    setting = [{"label": word, "score": 0.95} for word in ("beach", "sand")]
    for detail in ("brief", "full"):
        words = said(describer, graph_of([seen("dog", "dog")], setting=setting), detail=detail).split()
        assert sum(word in ("on", "in") for word in words) == 1


def test_a_colour_on_one_of_many_keeps_the_others(describer):
    cows = [seen("cow", "cow", attributes=["brown"] * (number == 5)) for number in range(14)]
    assert said(describer, graph_of(cows)) == "brown cow and thirteen other cows"


@pytest.mark.parametrize(
    ("first", "second"), [("plate", "dining table"), ("laptop", "chair"), ("cup", "bus")]
)
def test_with_joins_only_what_people_join_so(describer, first, second):
    objects = [seen(label, label, score=None if label == second else 0.99) for label in (first, second)]
    assert f"{first} with" not in said(describer, graph_of(objects))


def test_a_caption_is_the_same_after_the_full_description_and_back(describer):
    graph = describer.caption(rider())
    for label in ("horse", "camel"):
        graph.objects[1].label = label
        graph = describer.caption(graph)
        stored = SceneGraph.from_record(json.loads(describer.caption(graph, detail="full").to_json()))
        assert describer.caption(stored).caption == graph.caption


@pytest.mark.models
def test_neutral_keeps_gender_and_age_out_of_graph_and_caption():
    objects = [having("Young Woman", "old", "smiling"), "boy", "surfer", "old bus"]
    graph = scenecaps.load(neutral=True).caption(graph_of(objects))
    assert [item.label for item in graph.objects] == ["person", "person", "surfer", "old bus"]
    assert [tag.label for tag in graph.objects[0].attributes] == ["smiling"]
    assert not any(judge(graph))
