import json
from pathlib import Path

import pytest

GRAPHS = {
    "rider": (["man", "horse"], "riding", []),
    "groom": (["woman", "horse"], "feeding", ["barn"]),
    "lap": (["cat", "person"], "sitting on", []),
    "upside-down": (["person", "cat"], "on", []),
    "red-night": ([{"label": "bus", "attributes": ["red"]}, "car"], "next to", ["night"]),
    "red-day": (
        [{"label": "bus", "attributes": ["red"]}, {"label": "car", "attributes": ["blue"]}],
        None,
        [],
    ),
    "blue-night": (
        [{"label": "bus", "attributes": ["blue"]}, {"label": "car", "attributes": ["red"]}],
        None,
        ["night"],
    ),
    "workshop": (["clamp", "plank"], "gripping", []),
    "waves": ([{"label": "surfer", "attributes": ["surfing"]}], None, ["ocean"]),
}


@pytest.fixture
def search(run):
    records = [
        {"image": name, "objects": objects, "setting": setting}
        | {"relations": [{"subject": 0, "predicate": predicate, "object": 1}] if predicate else []}
        for name, (objects, predicate, setting) in GRAPHS.items()
    ]
    Path("library.jsonl").write_text("\n".join(map(json.dumps, [{"error": "damaged"}, *records])))
    return lambda query: [line.split("  ") for line in run("search", "library.jsonl", query).out.splitlines()]


@pytest.mark.parametrize(
    ("query", "best", "match"),
    [
        ("person riding horse", "rider", "man riding horse"),
        ("A man on a pony", "rider", "man riding horse"),
        ("people ride horses", "rider", "man riding horse"),
        ("someone feeds an animal", "groom", "woman feeding horse"),
        ("riding a horse", "rider", "man riding horse"),
        ("cat on a person", "lap", "cat sitting on person"),
        ("person on a cat", "upside-down", "person on cat"),
        ("person under a cat", "lap", "cat sitting on person"),
        ("red bus at night", "red-night", "red bus; night"),
        ("red car", "blue-night", "red car"),
        ("car beside a bus", "red-night", "bus next to car"),
        ("clamp grips plank", "workshop", "clamp gripping plank"),
        ("person surfing in the sea", "waves", "surfing surfer; ocean"),
    ],
)
def test_the_best_photo_wins_outright_and_shows_its_match(search, query, best, match):
    (score, name, shown), *others = search(query)
    assert (name, shown) == (best, match)
    assert all(float(other) < float(score) for other, *_ in others)


def test_a_photo_needs_every_object_of_the_query(search):
    assert search("dog riding horse") == []
    assert [name for _, name, _ in search("person riding horse")] == ["rider", "groom"]


def test_json_gives_the_records(search, run):
    found = json.loads(run("search", "library.jsonl", "cat", "on", "person", "--json", "--top", "1").out)
    assert (found["image"]["path"], found["search"]["match"]) == ("lap", "cat sitting on person")


def test_bad_input(search, run):
    run("search", "library.jsonl", "?").assert_refused("a query has")
    run("search", "absent.jsonl", "dog").assert_refused("absent.jsonl")
    with Path("library.jsonl").open("a") as file:
        file.write('\n{"objects": 5}\n')
    result = run("search", "library.jsonl", "plank")
    result.assert_refused("library.jsonl")
    assert "workshop" in result.out
