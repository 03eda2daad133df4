"""The labels, noise and edits of the graphs that the shipped parts learn from."""

import random
from types import SimpleNamespace

import pytest

from scenecaps import SceneGraph
from scenecaps.language.parsing.labels import with_labels
from scenecaps.models.captions.assembly import CaptionGraph, Node
from scenecaps.training.captions import explaining
from scenecaps.training.captions import graphs as caption_graphs
from scenecaps.training.captions.graph_noise import with_detector_mistakes
from scenecaps.training.captions.label_edits import Editor
from scenecaps.training.data import Sample
from scenecaps.training.holdout import fold_of
from scenecaps.training.predicates import unify_predicates
from scenecaps.training.recipe import DetectorNoise


def graph_of(objects, relations=(), **fields):
    edges = [{"subject": a, "predicate": words, "object": b} for a, words, b in relations]
    return SceneGraph.from_record({"objects": objects, "relations": edges, **fields})


def boxed(label, side):
    return {"label": label, "box": [0, 0, side, side]}


def test_captions_give_names_attributes_relations_and_a_setting():
    texts = ["A kid rides a brown horse on the shore.", "A child and dogs at a beach in the snow."]
    graph = graph_of(
        [boxed("person", 5), boxed("horse", 9), boxed("dog", 3), boxed("dog", 3)], references=texts
    )
    parsed = [
        graph_of(
            ["kid", {"label": "horse", "attributes": ["brown"]}, "shore"], [(0, "riding", 1), (1, "on", 2)]
        ),
        graph_of(["child", {"label": "dogs", "attributes": ["wet"]}], [(0, "with", 1)]),
    ]
    found = with_labels(graph, parsed)
    assert [item.label for item in found.objects] == ["child", "horse", "dog", "dog"]
    assert [[tag.label for tag in item.attributes] for item in found.objects] == [[], ["brown"], [], []]
    assert [(edge.subject, edge.predicate, edge.object) for edge in found.relations] == [(0, "riding", 1)]
    assert {tag.label: tag.score for tag in found.setting} == {"beach": 1, "snow": 0.5}


def test_data_sets_share_one_vocabulary():
    said = ["sit on", "Sits_On", "beside", "next to", "juggling"]
    graph = graph_of(["a", "b"], [(0, words, 1) for words in said])
    unify_predicates([graph], {"sitting on": [], "next to": ["beside"]})
    assert [edge.predicate for edge in graph.relations] == ["sitting on", "next to"]


def test_an_image_has_one_fold_in_every_data_set():
    def folds(image):
        return [fold_of(graph_of([], image=image(number))) for number in range(1, 201)]

    plain = folds(lambda number: {"id": number})
    assert plain == folds(lambda number: {"id": "vrd", "coco_id": f"{number:012}"})
    assert 80 < sum(plain) < 120


def test_detector_mistakes_come_at_their_rates():
    image = {"width": 100, "height": 100}
    graphs = [graph_of([boxed("bed", 90), boxed(small, 5)], image=image) for small in ("cat", "dog") * 1000]
    noise = DetectorNoise(areas=[0.1], found=[0.3, 1], false_share=0.2, extra_share=0, clean_share=0)
    noisy = with_detector_mistakes(graphs, noise)[::2]
    shares = [
        sum(item.label == name for one in noisy for item in one.objects) / 1000
        for name in ("bed", "cat", "dog")
    ]
    assert shares == pytest.approx([1, 0.3, 0.2], abs=0.05)


def test_a_graph_never_borrows_from_a_caption_that_it_is_trained_on():
    places = ["beach", "snow", "kitchen", "street", "night"]
    graphs = [graph_of([boxed("dog", 9)], references=[f"A dog, {place}." for place in places])] * 30
    examples = [caption_graphs.Example(graph, None, [graph_of(["dog"])] * 5) for graph in graphs]
    model = SimpleNamespace(settings=SimpleNamespace(names=[], attributes=[]))
    made = [one.graph for one in caption_graphs._borrowing(list(map(Sample, graphs)), examples, 1.0, model)]
    assert sum(len(graph.references) for graph in made) == 5 * 30
    assert {tag.label for graph in made for tag in graph.setting} == set(places)
    assert not any(tag.label in text for graph in made for tag in graph.setting for text in graph.references)


def test_an_edit_changes_graph_and_caption_alike():
    labels = {"objects": ["dog", "owl", "bed"], "predicates": ["on", "under"], "attributes": ["red", "old"]}
    editor = Editor(SimpleNamespace(words=[word for words in labels.values() for word in words], **labels))
    graph = CaptionGraph((Node("dog", None, ()), Node("bed", None, ("red",))), ((0, "on", 1),))
    captions = set()
    for seed in range(100):
        edited, (words,) = editor.edited(graph, [["a", "dog", "on", "a", "red", "bed"]], random.Random(seed))
        (first, second), ((_, predicate, _),) = edited.nodes, edited.edges
        assert [words[1], words[2], *words[4:]] == [first.label, predicate, *second.attributes, second.label]
        captions.add(" ".join(words))
    assert {"an owl on a red bed", "a dog under a red bed", "a dog on an old bed"} <= captions


def test_a_parsed_graph_takes_the_photos_boxes_and_keeps_its_other_objects():
    parsed = graph_of(
        [{"label": "man", "count": 2}, "horse", "beach"], [(0, "feeding", 1), (1, "standing on", 2)]
    )
    seen = graph_of(
        [boxed("person", 5), boxed("person", 4), boxed("horse", 9), boxed("kite", 2)], setting=["sky"]
    )
    joined = explaining.joined(parsed, seen, random.Random(0))
    assert [(item.label, item.box[2]) for item in joined.objects] == [
        ("man", 5),
        ("man", 4),
        ("horse", 9),
        ("kite", 2),
    ]
    assert [(edge.subject, edge.predicate, edge.object) for edge in joined.relations] == [
        (0, "feeding", 2),
        (1, "feeding", 2),
    ]
    assert [tag.label for tag in (*joined.objects[2].attributes, *joined.setting)] == [
        "standing",
        "beach",
        "sky",
    ]
