import pytest

from scenecaps.core.display import triplet_words
from scenecaps.perception.witnesses.sentences import what_can_be_seen


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("A book by Philippa Gregory is on a table.", ["book", "table"]),
        ("A boy in a shirt with a picture of Che Guevara.", ["boy", "shirt", "picture"]),
        ("A Dell laptop is next to a Christmas tree.", ["laptop", "christmas tree"]),
        ("A woman with a McDonald's cup.", ["woman", "cup"]),
        ("A rabbi with dark skin and dementia.", ["person"]),
        ("Dogs are looking at the camera.", ["dog"]),
        ("A woman is holding a camera.", ["woman", "camera"]),
        ("Basketball player number 23 dribbles a ball.", ["basketball player", "ball"]),
    ],
)
def test_the_things_of_a_sentence_that_can_be_seen(describer, text, labels):
    assert [item.label for item in what_can_be_seen(describer.parse(text), text).objects] == labels


@pytest.mark.parametrize("text", ["A black family.", "A white crowd.", "A man with a broken leg."])
def test_people_get_no_look_that_tells_origin_or_health(describer, text):
    objects = what_can_be_seen(describer.parse(text), text).objects
    assert objects and not any(item.attributes for item in objects)


def test_a_number_on_a_thing_is_writing(describer):
    text = "A boy in a jersey with the number 18 on it throws a ball."
    graph = what_can_be_seen(describer.parse(text), text)
    assert triplet_words(graph) == [("boy", "in", "jersey"), ("boy", "throwing", "ball")]
    assert [(one.text, one.object) for one in graph.writing] == [("18", 1)]
