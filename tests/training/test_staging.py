from pathlib import Path

from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.triplets import triplet_types
from scenecaps.training.data import read_data
from scenecaps.training.recipe import Data
from scenecaps.training.staging import staged, text_triplets


def graph_of(subject, predicate, object_, *others, boxed=False):
    labels = (subject, object_, *others)
    objects = [
        {"label": label} | ({"box": [place, 0, place + 5, 9]} if boxed else {})
        for place, label in enumerate(labels)
    ]
    edge = {"subject": 0, "predicate": predicate, "object": 1}
    return SceneGraph.from_record(
        {"image": {"width": 20, "height": 10}, "objects": objects, "relations": [edge]}
    )


def test_a_text_gives_the_triplets_that_boxes_cannot():
    texts = [
        *[graph_of("girls", "playing", "harps")] * 4,
        graph_of("man", "riding", "horse"),  # COCO has these boxes
        graph_of("otter", "in", "ocean"),  # a place has none
        graph_of("idea", "on", "rock"),
        graph_of("woman", "in", "kimono"),
        graph_of("plate", "with", "rock"),
    ]
    assert text_triplets(texts) == [("person", "playing", "harp")] * 4 + [("person", "wearing", "kimono")]


def test_a_triplet_takes_the_boxes_of_a_like_one():
    stages = [
        graph_of("cat", "on", "couch", boxed=True),
        graph_of("person", "using", "laptop", "cup", boxed=True),
    ]
    triplets = [("person", "playing", "harp"), ("otter", "on", "rock"), ("person", "on", "rock")]
    (first, harp), (second, otter) = staged(triplets, stages)
    assert (first, second) == (1, 0)
    assert [*triplet_types(harp), *triplet_types(otter)] == triplets[:2]
    assert [(one.label, one.box) for one in harp.objects] == [
        ("person", (0, 0, 5, 9)),
        ("harp", (1, 0, 6, 9)),
        ("cup", (2, 0, 7, 9)),
    ]
    assert stages[1].objects[1].label == "laptop"


def test_a_held_out_class_is_in_no_training_triplet(tmp_path):
    files = {
        "boxes.jsonl": [graph_of("person", "wearing", label, boxed=True) for label in ("tie", "coats")],
        "texts.jsonl": [graph_of("man", "wearing", label) for label in ("kimono", "coat", "cowboy hat")],
    }
    for name, graphs in files.items():
        Path(tmp_path, name).write_text("\n".join(map(SceneGraph.to_json, graphs)))
    sources = [{"path": "boxes.jsonl"}, {"path": "texts.jsonl", "staged": True}]
    train, validation = read_data(Data(train=sources, held_out_objects=["coat", "hat"]), tmp_path)
    assert [(one.graph.objects[1].label, one.is_staged) for one in train] == [
        ("tie", False),
        ("kimono", True),
    ]
    assert [one.graph.objects[1].label for one in validation] == ["coats"]
