from pathlib import Path

from scenecaps import SceneGraph
from scenecaps.models.captions.assembly import AND, assemble
from scenecaps.training.recipe import read_recipe

PAPER = read_recipe(Path(__file__).parents[3] / "recipes/sg2caps-paper.toml").assembly
TAGS = [{"label": "tall", "score": 0.92}, {"label": "old", "score": 0.95}]
STANDING = {"label": "standing", "score": 0.6, "role": "agent"}
NOISY = {
    "image": {"width": 100, "height": 100},
    "objects": [
        {"label": "person", "box": [0, 0, 50, 100], "score": 0.9, "attributes": [*TAGS, STANDING]},
        {"label": "person", "box": [20, 0, 70, 100], "score": 0.8},  # IoU 3/7
        {
            "label": "potted plant",
            "box": [0, 0, 50, 60],
            "score": 0.3,
            "attributes": [{"label": "red", "score": 0.8}],
        },
        {"label": "cat", "box": [0, 0, 9, 9], "score": 0.2},
    ],
    "relations": [
        {"subject": 0, "predicate": "near", "object": 2, "score": 0.31, "source": "relation"},
        {"subject": 2, "predicate": "on", "object": 0, "score": 0.29, "source": "relation"},
        {"subject": 0, "predicate": "holding", "object": 2, "score": 0.2, "source": "interaction"},
        {"subject": 0, "predicate": "feeding", "object": 3, "score": 0.9, "source": "interaction"},
    ],
}


def assembled(record, **changes):
    return assemble(SceneGraph.from_record(record), PAPER.model_copy(update=changes))


def test_the_papers_thresholds_and_union():
    graph = assembled(NOISY)
    assert [(node.label, node.attributes) for node in graph.nodes] == [
        ("person", ("standing", "old")),
        ("plant", ()),
    ]
    assert graph.edges == ((0, "near", 1), (0, "holding", 1))


def test_the_and_edge_stands_in_for_interactions():
    graph = assembled(NOISY, interactions=False, boxes=False)
    assert graph.edges == ((0, "near", 1), (0, AND, 1))
    assert (graph.nodes[0].attributes, graph.nodes[0].box) == (("old",), None)


def test_what_a_person_put_there_passes_every_threshold():
    objects = [{"label": "dog", "box": [0, 0, 9, 9], "attributes": ["wet", "small"]}] * 2
    graph = assembled({"objects": objects, "relations": [{"subject": 0, "predicate": "on", "object": 1}]})
    assert [node.attributes for node in graph.nodes] == [("wet", "small")] * 2
    assert (0, "on", 1) in graph.edges
