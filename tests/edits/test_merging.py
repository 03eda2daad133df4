"""The models' counts, writing and objects without a box, and a person's edits to them, through a merge."""

import base64
import json
import zlib
from itertools import permutations

import pytest

from scenecaps import SceneGraph
from scenecaps.edits.merging import merged
from scenecaps.edits.neutral import make_guesses_neutral
from scenecaps.edits.original import with_original
from scenecaps.edits.work import marked, without_guesses, work_of

SEEN = {"score": 0.8, "seen_by": ["narrator"]}


def thing(label, *attributes, **fields):
    return {"label": label, "attributes": [{"label": one} | SEEN for one in attributes]} | SEEN | fields


def line(text, top, **fields):
    return {"text": text, "box": [10, top, 50, top + 10], "score": 0.8, "seen_by": ["reader"]} | fields


def described(*objects, size=100, **fields):
    image = {"path": "a.jpg", "width": size, "height": size, "stamp": "1"}
    return with_original(SceneGraph.from_record({"image": image, "objects": list(objects), **fields}))


def edited(graph, change):
    change(record := json.loads(graph.to_json()))
    return SceneGraph.from_record(record)


def updated(graph, *descriptions, **options):
    for fresh in descriptions:
        graph = SceneGraph.from_record(json.loads(merged(graph, fresh, **options).to_json()))
    return graph


def texts(graph):
    return [(one.text, one.score and one.seen_by) for one in graph.writing or ()]


SIGN = thing("sign", box=[0, 0, 60, 60])
LINES = [line("ST0P", 0, object=0), line("EXIT", 20), line("EXIT", 40)]
OLD = described(SIGN, thing("sheep", count=3), writing=LINES)
REREAD = [line("5TOP", 1, object=1), line("EXIT", 21), line("EXIT", 41), line("NEW", 70)]
NEW = described(thing("sheep", count=5), SIGN, writing=REREAD)
READ = ["reader"]


def test_the_models_counts_and_writing_are_no_work_and_are_replaced():
    assert not work_of(OLD) and marked(OLD) == OLD
    graph = updated(OLD, NEW)
    assert not work_of(graph) and [(one.id, one.count) for one in graph.objects] == [(1, 5), (0, None)]
    assert [(one.text, one.object) for one in graph.writing[::3]] == [("5TOP", 0), ("NEW", None)]
    assert updated(OLD, described(SIGN)).writing is None


@pytest.mark.parametrize(("place", "count"), [(1, 5), (1, "many"), (1, None), (0, 2)])
def test_a_changed_deleted_or_added_count_stays_even_after_a_model_agrees(place, count):
    graph = edited(OLD, lambda record: record["objects"][place].update(count=count))
    for result in (marked(graph), updated(graph, NEW, described(), OLD)):
        (item,) = (one for one in result.objects if one.id == place)
        assert (item.count, item.score, item.seen_by, len(result.objects)) == (count, None, None, 2)


WRITING_EDITS = {
    "changed": (
        lambda record: record["writing"][0].update(text="STOP"),
        [("STOP", None), ("EXIT", READ), ("EXIT", READ), ("NEW", READ)],
    ),
    "one of two deleted": (
        lambda record: record["writing"].pop(1),
        [("5TOP", READ), ("EXIT", READ), ("NEW", READ)],
    ),
    "all deleted": (lambda record: record.pop("writing"), [("NEW", READ)]),
    "added": (
        lambda record: record["writing"].extend(["new", "mine"]),
        [("5TOP", READ), ("EXIT", READ), ("EXIT", READ), ("new", None), ("mine", None)],
    ),
    "given a field": (
        lambda record: record["writing"][0].update(language="en"),
        [("ST0P", READ), ("EXIT", READ), ("EXIT", READ), ("NEW", READ)],
    ),
}


@pytest.mark.parametrize("name", WRITING_EDITS)
def test_an_edit_of_the_writing_outlives_relate_and_any_reading(name):
    change, expected = WRITING_EDITS[name]
    graph = edited(OLD, change)
    related = merged(graph, without_guesses(graph), same_objects=True)
    assert related.writing == marked(graph).writing and related.objects == OLD.objects
    assert set(work_of(related).items()) == set(work_of(graph).items()) != set()
    assert sorted(texts(updated(related, described(), NEW, NEW))) == sorted(expected)
    assert texts(updated(graph, NEW)) == expected


def test_a_line_that_is_read_in_two_pieces_stays_out_and_its_slanted_neighbour_stays_in():
    old = described(writing=[line("BAD WORDS", 0), line("GOOD", 3)])
    pieces = [line("BAD", 0, box=[10, 0, 25, 10]), line("WORDS", 0, box=[28, 0, 50, 10]), line("GOOD", 4)]
    graph = updated(edited(old, lambda record: record["writing"].pop(0)), described(writing=pieces))
    assert texts(graph) == [("GOOD", READ)]


def test_writing_on_a_deleted_object_stays_the_models():
    graph = edited(OLD, lambda record: (record["objects"].pop(0), record["writing"][0].pop("object")))
    assert marked(graph).writing == graph.writing
    first = updated(graph, NEW, NEW).writing[0]
    assert (first.text, first.object, first.score) == ("5TOP", None, 0.8)


def test_a_crop_moves_what_was_typed_and_what_was_deleted():
    def change(record):
        record["writing"][0]["language"], record["writing"][1]["text"] = "en", "EXIT 2"
        del record["writing"][2]

    def doubled(box):
        return tuple(min(2 * share, 1) for share in box)

    lines = [line("?", top, box=[40, top, 200, top + 40]) for top in (0, 80, 160)]
    fresh = described(size=200, writing=[*lines, line("NEW", 41)])
    graph = updated(updated(edited(OLD, change), fresh, retouched=doubled), fresh)
    found = [(one.text, one.box[1], one.score) for one in graph.writing]
    assert found == [("ST0P", 0, 0.8), ("EXIT 2", 80, None), ("NEW", 41, 0.8)]


def test_objects_without_a_box_are_known_by_what_is_said_of_them():
    def scene(*order):
        things = {"black": thing("dog", "black"), "chasing": thing("dog"), "plain": thing("dog")}
        edge = {"subject": order.index("chasing"), "predicate": "chasing", "object": 3} | SEEN
        return described(*map(things.get, order), thing("ball"), relations=[edge])

    def change(record):
        record["objects"][1]["name"] = "Rex"
        del record["objects"][0]

    graph = edited(scene("black", "chasing", "plain"), change)
    for order in permutations(["plain", "black", "chasing"]):
        graph = updated(graph, scene(*order))
        assert {one.id: one.name for one in graph.objects} == {1: "Rex", 2: None, 3: None}
        assert [edge.subject for edge in graph.relations] == [1]
        later = updated(graph, described(), scene(*order))
        assert [one.attributes for one in later.objects] == [[], [], []]


def test_of_two_alike_the_one_that_was_kept_is_the_one_that_is_found_again():
    graph = edited(described(thing("dog"), thing("dog")), lambda record: record["objects"].pop())
    assert [one.id for one in updated(graph, described(thing("dog"))).objects] == [0]


@pytest.mark.parametrize(
    ("change", "counts"),
    [(lambda objects: objects.pop(), []), (lambda objects: objects[1].update(count=2), [2])],
    ids=["deleted", "counted"],
)
def test_a_group_does_not_come_back_as_its_members(change, counts):
    members = described(SIGN, *(thing("sheep", box=[at, 70, at + 9, 80]) for at in (0, 20, 40)), thing("cow"))
    graph = updated(edited(OLD, lambda record: change(record["objects"])), members, members)
    assert [one.count for one in graph.objects if one.label == "sheep"] == counts
    assert "cow" in [one.label for one in graph.objects]


def test_a_changed_part_loses_its_witnesses_and_the_others_keep_theirs():
    old = described(SIGN, thing("dog", "black", "small"), setting=[{"label": "park"} | SEEN])

    def change(record):
        record["objects"][0]["label"], record["objects"][1]["attributes"][0]["label"] = "poster", "white"
        del record["setting"][0]["score"]

    graph = edited(old, change)
    for result in (marked(graph), updated(graph, old)):
        parts = [*result.objects, *result.objects[1].attributes, *result.setting]
        assert [part.label for part in parts if part.seen_by] == ["dog", "small"]


def test_neutral_words_for_a_counted_group_are_no_edit():
    graph = described(thing("woman", count=3), writing=[line("LADIES", 0, object=0)])
    make_guesses_neutral(graph)
    assert (graph.objects[0].label, graph.objects[0].count, bool(work_of(graph))) == ("person", 3, False)
    graph = edited(described(thing("woman", count=3)), lambda record: record["objects"][0].update(count=4))
    make_guesses_neutral(graph)
    assert [(one.label, one.count) for one in work_of(graph).objects.values()] == [("person", 4)]


@pytest.mark.parametrize("has_original", [True, False])
def test_counts_and_writing_in_a_record_from_before_the_witnesses_are_a_persons(has_original):
    sheep = {"id": 0, "label": "sheep", "box": [0, 0, 9, 9], "score": 0.9}
    record = {"objects": [sheep | {"count": 4}], "writing": [{"text": "MY OCR", "score": 0.5}]}
    if has_original:
        stored = zlib.compress(b'{"objects":{"0":["sheep",[0,0,9,9]]},"facts":[]}', wbits=-15)
        record["as_described"] = f"1:abc:{base64.b64encode(stored).decode()}"
    fresh = described(sheep | SEEN)
    graph = updated(SceneGraph.from_record(record), fresh, fresh)
    assert ([one.count for one in graph.objects], texts(graph)) == ([4], [("MY OCR", None)])
