"""The shipped models, through the Python interface."""

import random
import re

import pytest
from PIL import Image

import scenecaps
from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.faithfulness import judge
from scenecaps.evaluation.predictions import Switches, benchmark_record
from scenecaps.example import EXAMPLE

RIDER = {
    "image": {"width": 640, "height": 480},
    "objects": [
        {"label": "person", "box": [250, 40, 380, 330]},
        {"label": "horse", "box": [120, 150, 520, 460]},
    ],
}
LABELS = [
    "person",
    "dog",
    "toilet",
    "sink",
    "pizza",
    "Dining_Table",
    "kite",
    "bus",
    "puppy",
    "zxqv",
    "猫",
    "?",
]


def triplets(graph):
    labels = {item.id: item.label for item in graph.objects}
    return [(labels[edge.subject], edge.predicate, labels[edge.object]) for edge in graph.ranked_relations()]


def random_graph(rng):
    objects = []
    for _ in range(rng.choice([1, 2, 3, 8, 30])):
        x, y = rng.uniform(0, 500), rng.uniform(0, 400)
        box = [x, y, x + rng.uniform(0, 300), y + rng.uniform(0, 300)] if rng.random() < 0.8 else None
        objects.append({"label": rng.choice(LABELS), "box": box, "attributes": ["red"] * rng.randrange(2)})
    relations = [
        {
            "subject": rng.randrange(len(objects)),
            "predicate": rng.choice(["on", "riding", "rides", "blorps"]),
            "object": rng.randrange(len(objects)),
        }
        for _ in range(rng.randrange(5))
    ]
    return SceneGraph.from_record({"image": RIDER["image"], "objects": objects, "relations": relations})


def test_the_example(describer):
    graph = describer.describe(EXAMPLE)
    assert ("cup", "on", "dining table") in triplets(graph)
    assert re.search("cup|coffee", graph.caption.text)


def test_a_saved_graph_gives_the_same_caption_without_its_photo(describer):
    graph = describer.describe(EXAMPLE.read_bytes())
    saved = graph.model_copy(update={"caption": None}).to_json()
    assert describer.caption(SceneGraph.model_validate_json(saved)) == graph


def test_boxes_are_in_the_upright_photo(describer, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(EXAMPLE).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    turned, upright = describer.describe(tmp_path / "turned.png"), describer.describe(EXAMPLE)
    assert upright.objects
    assert (turned.size, turned.objects, turned.caption) == (upright.size, upright.objects, upright.caption)


@pytest.mark.parametrize("size", [(400, 300), (1, 1), (3000, 2)])
def test_a_blank_picture_is_a_normal_result(describer, size):
    graph = describer.describe(Image.new("RGB", size, "white"))
    assert (graph.objects, graph.caption.text) == ([], "No objects were found.")


def test_boxes_decide_the_relation(describer):
    edges = describer.relate(SceneGraph.from_record(RIDER)).relations
    assert [(edge.subject, edge.source) for edge in edges if edge.predicate == "riding"] == [
        (0, "interaction")
    ]
    apart = [{"label": "person", "box": [20, 100, 120, 460]}, {"label": "horse", "box": [200, 150, 600, 460]}]
    found = triplets(describer.relate(SceneGraph.from_record(RIDER | {"objects": apart})))
    assert not {predicate for _, predicate, _ in found} & {"on", "riding"}


def test_relate_keeps_what_has_no_score_and_predicts_the_rest_afresh(describer):
    relations = [
        {"subject": 0, "predicate": "grooming", "object": 1},
        {"subject": 1, "predicate": "stale", "object": 0, "score": 0.9},
    ]
    graph = SceneGraph.from_record(RIDER | {"relations": relations})
    assert triplets(describer.relate(graph)) == [("person", "grooming", "horse")]
    assert len(graph.relations) == 2


def test_a_box_without_a_label_gets_one_from_the_photo(describer):
    (cup,) = [item for item in describer.describe(EXAMPLE).objects if item.label == "cup"]
    (labelled,) = describer.relate(SceneGraph.from_record({"objects": [{"box": cup.box}]}), EXAMPLE).objects
    assert labelled.label == "cup"
    assert 0 < labelled.score < 1


def test_top_gives_one_predicate_a_pair_unless_that_is_lifted(describer):
    graph = SceneGraph.from_record(RIDER)
    assert len(benchmark_record(describer, graph, Switches(top=10)).relations) == 2
    ranked = benchmark_record(describer, graph, Switches(top=10, all_predicates=True))
    scores = [edge.score for edge in ranked.relations]
    assert len(scores) == 10
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(("label", "word"), [("giraffe", "giraffe"), ("puppy", "puppy"), ("zxqv", "zxqv")])
def test_a_label_alone_is_captioned(describer, label, word):
    assert word in describer.caption(SceneGraph.from_record({"objects": [label]})).caption.text.lower()


@pytest.mark.parametrize("beam_size", [1, 3])
@pytest.mark.models
def test_any_graph_gets_a_finished_sentence_that_does_not_depend_on_its_batch(beam_size):
    describer, rng = scenecaps.load(beam_size=beam_size), random.Random(0)
    graphs = [describer.relate(random_graph(rng)) for _ in range(60)]
    captions = [graph.caption.text for graph in describer.caption_all(graphs)]
    assert captions == [describer.caption(graph).caption.text for graph in graphs]
    for caption in captions:
        words = caption.lower().split()
        assert re.fullmatch(r"[A-Z0-9?][^<>]*(\.| \?)", caption)  # the label "?" takes no full stop
        assert words[-1] not in ("a.", "the.", "with.", "and.", "of.", "on.")
    assert not any(judge(graph).added for graph in describer.caption_all(graphs))


def test_a_caption_invents_no_colour(describer):
    """People mostly give these things a colour."""
    labels = ["fire hydrant", "toilet", "sink", "vase", "cow", "dog", "bear", "airplane", "orange"]
    records = [
        {"objects": [label], "setting": ["street"]} if other is None else {"objects": [label, other]}
        for label in labels
        for other in (None, "car", "bench")
    ]
    graphs = describer.caption_all(list(map(SceneGraph.from_record, records)))
    text = " ".join(graph.caption.text for graph in graphs).lower()
    assert not re.findall(r"\b(?:black|blue|brown|gray|green|red|white|yellow)\b", text)
    assert "orange" in text  # the fruit


def test_mentions_point_at_the_words_of_their_objects(describer):
    graph = describer.caption(describer.relate(SceneGraph.from_record(RIDER)))
    named = {one.object: graph.caption.text[one.start : one.end] for one in graph.caption.mentions}
    assert named[1] == "horse"
    assert named[0] in ("man", "woman", "person")


def test_all_interactions_gives_each_verb_once_with_no_threshold(describer):
    graph = benchmark_record(describer, SceneGraph.from_record(RIDER), Switches(all_interactions=True))
    verbs = [edge.predicate for edge in graph.relations]
    assert verbs[0] == "riding"
    assert len(verbs) == len(set(verbs)) >= 24
    assert {edge.source for edge in graph.relations} == {"interaction"}


def test_photos_side_by_side_get_the_records_that_they_get_alone(describer, monkeypatch, remembered_outputs):
    with Image.open(EXAMPLE) as example:
        photos = [example.crop((0, 0, example.width - cut, example.height)) for cut in (0, 90, 180)]
    alone = [describer.describe(photo).to_json() for photo in photos]
    remembered_outputs.clear()
    monkeypatch.setenv("OMP_NUM_THREADS", "3")  # whatever this machine has
    assert [graph.to_json() for graph in describer.describe_all(photos)] == alone
