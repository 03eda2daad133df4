"""The page's three-way merge of two sets of edits to one record. It runs in a browser."""

import pytest

GIRL = {"id": 0, "label": "girl", "box": [0, 0, 10, 10], "score": 0.9, "attributes": []}
HORSE = {"id": 1, "label": "horse", "box": [20, 0, 40, 20], "score": 0.9, "attributes": [{"label": "red"}]}
RIDING = {"subject": 0, "predicate": "riding", "object": 1, "score": 0.9}
BASE = {"objects": [GIRL, HORSE], "relations": [RIDING], "setting": [], "review": ["ask Gran"], "album": "a"}
MERGE = """async ([sides, winner]) => {
  const [{ merged }, { contentOf }] = [await import("./merging.js"), await import("./records.js")];
  const { content, conflicts } = merged(...sides.map(contentOf), winner);
  return [JSON.parse(JSON.stringify(content)), conflicts];
}"""


def horse(**changes):
    typed = {name: value for name, value in HORSE.items() if name != "score"}
    return {"objects": [GIRL, typed | changes]}


def edge(predicate, object_=1):
    return {"subject": 0, "predicate": predicate, "object": object_}


def new(label, id_=2):
    return {"id": id_, "label": label, "box": [50, 50, 60, 60 + len(label)], "attributes": []}


def adding(label):
    return {"objects": [GIRL, HORSE, new(label)], "relations": [RIDING, edge("near", 2)]}


def caption(text):
    return {"caption": {"text": text, "source": "person"}}


def written(text, **fields):
    return {"writing": [{"text": text, **fields}]}


NO_HORSE = {"objects": [GIRL], "relations": []}
MOVED = [21, 0, 40, 20]
APART = {
    "two fields of an object": (horse(label="pony"), horse(box=MOVED), horse(label="pony", box=MOVED)),
    "one id for two new objects": (
        adding("hat"),
        adding("fence"),
        {
            "objects": [GIRL, HORSE, new("fence"), new("hat", 3)],
            "relations": [RIDING, edge("near", 2), edge("near", 3)],
        },
    ),
    "a name and a count": (horse(name="Star"), horse(count=2), horse(name="Star", count=2)),
    "writing on a new object that gets another id": (
        adding("hat") | written("NY", object=2),
        adding("fence") | written("KEEP OUT", object=2),
        {
            "objects": [GIRL, HORSE, new("fence"), new("hat", 3)],
            "relations": [RIDING, edge("near", 2), edge("near", 3)],
            "writing": [{"text": "KEEP OUT", "object": 2}, {"text": "NY", "object": 3}],
        },
    ),
    "a model's writing on a deleted object": (
        NO_HORSE,
        written("7", object=1, score=0.5),
        NO_HORSE | written("7", score=0.5),
    ),
    "the same new object": (adding("hat"), adding("hat"), adding("hat")),
    "notes and unknown fields": (
        {"review": [], "stars": 5},
        {"review": ["ask Gran", "when?"], "album": "b", "as_described": "new"},
        {"review": ["when?"], "album": "b", "stars": 5, "as_described": "new"},
    ),
    "a deletion and a model's new box": (NO_HORSE, {"objects": [GIRL, HORSE | {"box": MOVED}]}, NO_HORSE),
    "a person's label and a model's": (
        horse(label="pony"),
        {"objects": [GIRL, HORSE | {"label": "mule"}]},
        horse(label="pony"),
    ),
    "objects that a command renumbered": (
        horse(label="pony"),
        {"objects": [HORSE | {"id": 0}, GIRL | {"id": 1}], "relations": []},
        {"objects": [horse(id=0, label="pony")["objects"][1], GIRL | {"id": 1}], "relations": []},
    ),
}
CONFLICTS = {
    "The label of the horse: yours is “pony”, theirs is “mule”": (horse(label="pony"), horse(label="mule")),
    "The name of the horse: yours is “Star”, theirs is “Bo”": (horse(name="Star"), horse(name="Bo")),
    "The horse: you deleted it, and they changed it": (NO_HORSE, horse(label="mule")),
    "The horse: you changed it, and they deleted it": ({"relations": [RIDING, edge("feeding")]}, NO_HORSE),
    "The relation “girl riding horse”: yours is “girl feeding horse”, theirs is “girl leading horse”": (
        {"relations": [edge("feeding")]},
        {"relations": [edge("leading")]},
    ),
    "The horse's attribute “red”: yours is “bay”, theirs is “grey”": (
        horse(attributes=[{"label": "bay"}]),
        horse(attributes=[{"label": "grey"}]),
    ),
    "The caption: yours is “Mine.”, theirs is “Theirs.”": (caption("Mine."), caption("Theirs.")),
}


@pytest.fixture
def merge(visit):
    page = visit()

    def merged(mine, theirs, winner="mine"):
        content, conflicts = page.evaluate(MERGE, [[BASE, BASE | mine, BASE | theirs], winner])
        return content["record"] | (
            caption(content["ownCaption"]) if content["ownCaption"] else {}
        ), conflicts

    return merged


def test_edits_to_different_parts_are_all_kept_without_a_question(merge):
    found = {name: merge(mine, theirs) for name, (mine, theirs, _) in APART.items()}
    assert found == {name: (BASE | both, []) for name, (*_, both) in APART.items()}


def test_a_persons_count_and_writing_outrank_a_models_new_ones(visit):
    def line(text, top, **fields):
        return {"text": text, "box": [0, top, 50, top + 10], **fields}

    def record(sheep, *writing):
        objects = [{"id": 0, "label": "sheep", "attributes": []} | sheep]
        return {"objects": objects, "relations": [], "setting": [], "writing": list(writing)}

    seen = {"score": 0.8, "seen_by": ["narrator", "reader"]}
    base = record(
        {"count": 3} | seen, line("ST0P", 0, **seen), line("xx", 20, **seen), line("EXIT", 40, **seen)
    )
    mine = record({"count": 4}, line("STOP", 0), line("EXIT", 40, **seen))
    reread = [
        line("NEW", 60, **seen),
        line("5TOP", 1, **seen),
        line("x x", 21, **seen),
        line("EXIT", 41, **seen),
    ]
    content, conflicts = visit().evaluate(
        MERGE, [[base, mine, record({"count": 5} | seen, *reread)], "theirs"]
    )
    assert (content["record"], conflicts) == (record({"count": 4}, reread[0], reread[3], line("STOP", 0)), [])


def test_a_conflict_is_named_and_either_choice_keeps_the_other_edits(merge):
    others = {"setting": [{"label": "night"}]}, {"album": "b"}
    for words, (mine, theirs) in CONFLICTS.items():
        for winner, side in (("mine", mine), ("theirs", theirs)):
            found = merge(mine | others[0], theirs | others[1], winner)
            assert found == (BASE | side | others[0] | others[1], [words])
    words = "The horse: you changed it, and they deleted it"
    for winner, both in (("mine", written("7", object=1)), ("theirs", NO_HORSE | written("7"))):
        assert merge(written("7", object=1), NO_HORSE, winner) == (BASE | both, [words])
