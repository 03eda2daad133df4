"""Retyping a caption, with graphs that are written out here in place of the parser's."""

import pytest

from scenecaps import SceneGraph
from scenecaps.edits.original import with_original
from scenecaps.edits.retyping import retyped
from scenecaps.edits.work import work_of


def thing(label, *attributes, **fields):
    return {"label": label, "attributes": list(attributes), **fields}


def said(*objects, relations=(), **fields):
    return SceneGraph.from_record({"objects": list(objects), "relations": list(relations), **fields})


def seen(text, told, *objects, relations=(), setting=(), **fields):
    """A model's record, whose caption mentions the objects of `told`, by id, in these words."""
    boxed = [
        (thing(one) if isinstance(one, str) else one) | {"score": 0.9, "box": [50 * at, 0, 50 * at + 40, 40]}
        for at, one in enumerate(objects)
    ]
    mentions = [
        {"start": text.index(words), "end": text.index(words) + len(words), "object": number}
        for number, words in told.items()
    ]
    edges = [dict(zip(("subject", "predicate", "object"), one, strict=True), score=0.8) for one in relations]
    caption = {"text": text, "mentions": mentions, "source": "rules"}
    tags = [{"label": label, "score": 0.7} for label in setting]
    return with_original(said(*boxed, relations=edges, setting=tags, caption=caption, **fields))


def retype(record, before, text, after):
    graph, changes = retyped(record, text, {record.caption.text: before, text: after}.__getitem__)
    assert (graph.caption.text, graph.caption.source) == (text, "person")
    return SceneGraph.from_record(graph), [f"{kind} {words}" for kind, words in changes]


RIDER = seen(
    "A man riding a brown horse on a beach.",
    {0: "man", 1: "horse"},
    "man",
    thing("horse", {"label": "brown", "score": 0.6}),
    "hat",
    relations=[(0, "riding", 1), (0, "wearing", 2)],
    setting=["beach", "sunset"],
)


def riding(man="man", horse=None, verb="riding", place="beach", *more, relations=(), **fields):
    edges = [[0, verb, 1], *([[0, "on", 2]] if place else []), *relations]
    return said(
        man, horse or thing("horse", "brown"), *filter(None, [place]), *more, relations=edges, **fields
    )


RETYPED = {
    "A guy rides the brown horse on the shore!": (riding("guy", verb="rides", place="shore"), []),
    "A woman riding a brown horse on a beach.": (riding("woman"), ["changed man → woman"]),
    "A man riding a brown camel on a beach.": (
        riding(horse=thing("camel", "brown")),
        ["changed horse → camel"],
    ),
    "Anna riding a brown horse on a beach.": (
        riding(thing("person", name="Anna")),
        ["changed man → Anna (man)"],
    ),
    "A man riding Star on a beach.": (
        riding(horse=thing("someone", name="Star")),
        ["changed horse → Star (horse)", "removed horse: brown"],
    ),
    "A man feeding a black horse on a beach.": (
        riding(horse=thing("horse", "black"), verb="feeding"),
        ["changed man riding horse → man feeding horse", "changed horse: brown → black"],
    ),
    "A man riding a brown horse.": (riding(place=None), ["removed setting: beach"]),
    "A man riding a brown horse in a field.": (riding(place="field"), ["changed setting: beach → field"]),
    "A man with a hat riding a brown horse on a beach at sunset.": (
        riding("man", None, "riding", "beach", "hat", relations=[[0, "with", 3]], setting=["at sunset"]),
        [],
    ),
    "A man riding a brown horse on a beach next to two dogs at night.": (
        riding(
            "man",
            None,
            "riding",
            "beach",
            thing("dog", count=2),
            relations=[[0, "next to", 3]],
            setting=["night"],
        ),
        ["added dog x2", "added man next to dog x2", "added setting: night"],
    ),
    "A man in a hat riding a brown horse on a beach.": (
        riding("man", None, "riding", "beach", "hat", relations=[[0, "in", 3]]),
        [],
    ),
    "A man running on a beach.": (
        said("man", "beach", relations=[[0, "running on", 1]]),
        ["added man: running", "removed horse", "removed man riding horse"],
    ),
    "A man holding a kite on a beach.": (
        riding(horse="kite", verb="holding"),
        ["added kite", "added man holding kite", "removed horse", "removed man riding horse"],
    ),
    "A brown horse riding a man on a beach.": (
        said(thing("horse", "brown"), "man", "beach", relations=[[0, "riding", 1], [0, "on", 2]]),
        ["changed man riding horse → horse riding man"],
    ),
    "A man riding a brown horse on a beach, or so the parser cannot say.": (riding(place=None), []),
    "A man riding a brown horse, not on a beach.": (riding(place=None), ["removed setting: beach"]),
}


@pytest.mark.parametrize("text", RETYPED)
def test_the_graph_follows_the_words_and_keeps_what_was_never_told(text):
    after, expected = RETYPED[text]
    graph, changes = retype(RIDER, riding(), text, after)
    assert changes == expected
    assert all(item.box == RIDER.objects[item.id].box for item in graph.objects if item.id < 3)
    assert RIDER.objects[2] in graph.objects and RIDER.relations[1] in graph.relations
    assert RIDER.setting[1] in graph.setting
    assert (graph.model_copy(update={"caption": RIDER.caption}).to_json() == RIDER.to_json()) == (
        not expected
    )


def test_only_what_changes_becomes_the_persons():
    after = riding(thing("person", name="Anna"), verb="leading")
    graph, _ = retype(RIDER, riding(), "Anna leading a brown horse on a beach.", after)
    assert [(item.label, item.name, item.score) for item in graph.objects[:2]] == [
        ("man", "Anna", None),
        ("horse", None, 0.9),
    ]
    assert [edge.score for edge in graph.relations] == [None, 0.8]
    assert work_of(graph).deleted == {("relation", 0, "riding", 1)}


def test_a_phrase_that_the_parser_misreads_in_both_captions_changes_nothing():
    def misread(man):
        return said(man, thing("horse", "riding"), "brown", "beach", relations=[[1, "on", 2]])

    text = "A boy riding a brown horse on a beach."
    assert retype(RIDER, misread("man"), text, misread("boy"))[1] == ["changed man → boy"]


def test_a_second_retyping_starts_from_the_persons_words():
    anna, ben = (riding(thing("someone", name=name)) for name in ("Anna", "Ben"))
    graph, _ = retype(RIDER, riding(), "Anna riding a brown horse on a beach.", anna)
    graph, changes = retype(graph, anna, "Ben riding a brown horse on a beach.", ben)
    assert changes == ["changed Anna (man) → Ben (man)"] and len(graph.objects) == 3


def test_a_new_object_never_takes_a_deleted_ones_id():
    record = RIDER.model_copy(update={"objects": RIDER.objects[:2], "relations": RIDER.relations[:1]})
    after = riding("man", None, "riding", "beach", "gull")
    graph, _ = retype(record, riding(), "A man riding a brown horse on a beach, and a gull.", after)
    assert [(item.id, item.box) for item in graph.objects[2:]] == [(3, None)]


DOGS = seen("Three dogs.", dict.fromkeys(range(3), "dogs"), "dog", "dog", "dog", "dog")
REX = thing("someone", name="Rex")


@pytest.mark.parametrize(
    ("text", "after", "expected"),
    [
        ("Dogs.", said(thing("dog", count="many")), []),
        ("A group of dogs.", said(thing("dog", "group of", count="many")), []),
        ("Four dogs.", said(thing("dog", count=4)), []),
        ("Six dogs.", said(thing("dog", count=6)), ["changed dog 4 → dog 4 x3"]),
        ("Two dogs.", said(thing("dog", count=2)), ["removed dog 3"]),
        ("Three cats.", said(thing("cat", count=3)), [f"changed dog {at} → cat" for at in (1, 2, 3)]),
        ("Three animals.", said(thing("animal", count=3)), []),
        ("Rex and two dogs.", said(REX, thing("dog", count=2)), ["changed dog 3 → Rex (dog)"]),
        (
            "Three dogs, one of them jumping.",
            said(thing("dog", count=3), thing("dog", "jumping"), relations=[[1, "one of", 0]]),
            ["added dog 1: jumping"],
        ),
    ],
)
def test_a_plural_means_several_boxes(text, after, expected):
    graph, changes = retype(DOGS, said(thing("dog", count=3)), text, after)
    assert changes == expected and all(item.box for item in graph.objects)


def test_of_two_alike_the_one_that_is_still_described_stays():
    text = "A man holding a bat and a man wearing a cap."
    told, relations = {0: "man", 1: "bat", 2: "man", 3: "cap"}, [[0, "holding", 1], [2, "wearing", 3]]
    record = seen(text, told, "man", "bat", "man", "cap", relations=relations)
    before, after = said(*told.values(), relations=relations), said("man", "cap", relations=[[0, "wears", 1]])
    assert [item.id for item in retype(record, before, "A man wears a cap.", after)[0].objects] == [2, 3]


def test_writing_keeps_its_box_and_outlives_its_object():
    writing = [{"text": "ST0P", "box": [1, 1, 9, 9], "score": 0.5, "object": 0}, {"text": "4", "object": 1}]
    record = seen('A sign saying "ST0P" and a bus.', {0: "sign", 1: "bus"}, "sign", "bus", writing=writing)
    before = said("sign", "bus", writing=[{"text": "ST0P", "object": 0}])
    after = said("sign", writing=[{"text": "STOP", "object": 0}])
    graph, changes = retype(record, before, 'A sign saying "STOP".', after)
    assert changes == ["changed writing: “ST0P” → “STOP”", "removed bus"]
    assert [one.model_dump(exclude_none=True) for one in graph.writing] == [
        {"text": "STOP", "box": (1, 1, 9, 9), "object": 0},
        {"text": "4"},
    ]


def test_a_noun_that_never_had_an_object_does_not_take_a_dropped_ones():
    record = seen("A view, and a dog.", {0: "dog"}, "dog")
    assert retype(record, said("view", "dog"), "A view.", said("view"))[1] == ["removed dog"]


def test_a_name_that_was_turned_down_is_not_offered_again():
    record, anna = said("girl", caption="Anna."), thing("someone", name="Anna")
    assert retype(record, said(anna), "Anna, smiling.", said(anna | {"attributes": ["smiling"]}))[1] == [
        "added girl: smiling"
    ]


def test_a_noun_is_swapped_along_with_its_verb():
    record = seen(
        "A cat laying on a couch.", {0: "cat", 1: "couch"}, "cat", "couch", relations=[(0, "laying on", 1)]
    )
    before, after = (
        said("cat", noun, relations=[[0, verb, 1]])
        for verb, noun in (("laying on", "couch"), ("sits on", "bed"))
    )
    graph, _ = retype(record, before, "A cat sits on a bed.", after)
    assert (graph.objects[1].label, graph.objects[1].box) == ("bed", record.objects[1].box)
