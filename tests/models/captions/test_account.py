"""What a caption tells of a narrated graph, and how it chains several relations."""

import pytest

from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.faithfulness import judge


def narrated(objects, relations, setting=()):
    def part(label, score=0.99, **more):
        return {"label": label, "score": score, "seen_by": ["narrator"], **more}

    edges = [
        {"subject": one, "predicate": words, "object": other, "score": score, "seen_by": ["narrator"]}
        for one, words, other, score in relations
    ]
    things = [part(label, attributes=[part(*look) for look in looks]) for label, *looks in objects]
    return SceneGraph.from_record(
        {"objects": things, "relations": edges, "setting": list(map(part, setting))}
    )


@pytest.fixture
def told(describer):
    return lambda *parts: {one.label for one in describer.caption(narrated(*parts)).caption.told}


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ((0.55, 0.55, 0.55), {"ball"}),
        ((0.55, 0.8, 0.8), {"ball", "beach"}),
        ((0.55, 0.8, 0.95), {"ball", "beach", "boat"}),
    ],
)
def test_each_further_relation_must_be_surer(told, scores, words):
    edges = zip((0, 0, 0), ("kicking", "on", "near"), (1, 2, 3), scores, strict=True)
    assert told([["man"], ["ball"], ["beach"], ["boat"]], edges) & {"ball", "beach", "boat"} == words


def test_clothing_does_not_take_the_place_of_what_happens(told):
    words = told([["man"], ["shirt"], ["kite"]], [(0, "wearing", 1, 0.8), (0, "flying", 2, 0.6)])
    assert words == {"man", "flying", "kite"}


@pytest.mark.parametrize(("score", "is_told"), [(0.8, True), (0.55, False)])
def test_hair_is_told_only_with_its_look(told, score, is_told):
    words = told([["woman"], ["hair", ("red", score)], ["book"]], [(0, "with", 1, 1), (0, "reading", 2, 0.9)])
    assert {"hair", "red"} & words == ({"hair", "red"} if is_told else set())


def test_a_look_of_one_does_not_split_several(describer):
    graph = narrated([["dog", ("black", 0.99)], ["dog"], ["sofa"]], [(0, "on", 2, 0.9), (1, "on", 2, 0.9)])
    assert describer.caption(graph).caption.text.startswith("Two dogs ")


def test_a_second_place_is_left_out(told):
    assert told([["cow"], ["field"]], [(0, "standing in", 1, 0.9)], ["lake"]) == {
        "cow",
        "standing in",
        "field",
    }


def test_a_verb_never_passes_a_living_thing_without_a_joiner(describer):
    relations = [["quokka", "outwitting", "capybara"], ["quokka", "above", "ocarina"]]
    relations += [["quokka", "dismantling", "glassblower"]]
    graph = SceneGraph.from_record(
        {"objects": ["quokka", "capybara", "ocarina", "glassblower"], "relations": relations}
    )
    assert not any(judge(describer.caption(graph)))
