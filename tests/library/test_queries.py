"""Dates, places, the owner's words, and every word that a record shows."""

import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import scenecaps
from scenecaps.language.lexicon import lexicon
from scenecaps.library.library import Library
from scenecaps.library.search import facets, looks

CORNWALL = {"town": "St Ives", "region": "Cornwall, England", "country": "United Kingdom"}
RECORDS = {
    "a": {
        "image": {"path": "Holiday/IMG_2021.jpg", "taken": "2019-07-14T10:00:00", "place": CORNWALL},
        "objects": [{"label": "girl", "name": "June"}, {"label": "dog", "count": 3}],
        "setting": ["beach"],
    },
    "b": {
        "image": {"path": "b.jpg", "taken": "2021-07-02", "as_tagged": {"keywords": ["Côte d'Azur"]}},
        "objects": ["dog", "man", "pool"],
        "relations": [["man", "next to", "pool"]],
        "writing": ["NO", "SWIMMING"],
    },
    "c": {
        "image": {"path": "c.jpg", "taken": "2021-06", "place": {"town": "New York"}},
        "objects": [{"label": "bus", "attributes": ["purple"]}, "laptop computer", "picture"],
    },
    "d": {
        "image": {"path": "scans/1987/d.jpg"},
        "objects": [
            {"label": "bus", "attributes": ["light blue"]},
            {"label": "sofa", "attributes": ["leather"]},
        ],
    },
    "e": {"image": {"path": "e.jpg"}, "objects": ["surfer", "baseball bat"], "setting": ["water"]},
    "f": {
        "image": {"path": "f.jpg", "taken": f"{date.today().year - 1}-12-25"},
        "objects": ["man", "water"],
        "relations": [["man", "under", "water"]],
    },
}


@pytest.fixture
def library(run):
    lines = (json.dumps(record | {"own": name}) for name, record in RECORDS.items())
    Path("library.jsonl").write_text("\n".join(lines))
    return Path("library.jsonl")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("dog in 2019", "a"),
        ("2021", "bc"),
        ("july 2021", "b"),
        ("photos taken in July", "ab"),
        ("14 july 2019", "a"),
        ("July 2nd, 2021", "b"),
        ("2019-07", "a"),
        ("14/07/2019", "a"),
        ("2019 or 2021", "abc"),
        ("between 2018 and 2020", "a"),
        ("june to july 2021", "bc"),
        ("before 2020", "a"),
        ("dog after 2019", "b"),
        ("the 2010s", "a"),
        ("dog -2019", "b"),
        ("dog not in 2021", "a"),
        ("last year", "f"),
        ("1987", "d"),
        ("June", "a"),
        ("in june", "c"),
        ("Cornwall", "a"),
        ("dogs in Cornwall", "a"),
        ("cornwall dog", "a"),
        ("June on the beach in St Ives", "a"),
        ("bus in New York", "c"),
        ("dog not in Cornwall", "b"),
        ("dog -cornwall", "b"),
        ("holiday", "a"),
        ("IMG_2021.jpg", "a"),
        ("cote d'azur", "b"),
        ('"no swimming"', "b"),
        ("“no swimming” dog", "b"),
        ('dog -"no swimming"', "a"),
        ('"swimming no"', ""),
        ("three dogs", "a"),
        ("bus -purple", "d"),
        ("-purple bus", "d"),
        ("bus not purple", "d"),
        ("a bus that isn't purple", "d"),
        ("bus that isn\u2019t light blue", "c"),
        ("computer", "c"),
        ("baseball", "e"),
        ("leather", "d"),
        ("light blue", "d"),
        ("picture", "c"),
        ("person under water", "f"),
        ("person in the water", "e"),
        ("man in a pool", ""),
        ("man at the pool", "b"),
    ],
)
def test_the_whole_matches(library, query, found):
    assert "".join(sorted(hit.graph.own for hit in scenecaps.search(library, query) if hit.whole)) == found


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("dog in Cornwal", '"cornwal"'),
        ("dog -xyzzy", "leaves nothing out"),
        ("dog 30 february 2020", "no such day"),
        ("dog 3/4/2020", "either way round"),
    ],
)
def test_a_part_that_cannot_be_used_is_named(run, library, query, named):
    assert named in run("search", library, *query.split()).err


def test_a_library_without_dates_says_so(run):
    Path("library.jsonl").write_text('{"objects": ["dog"]}')
    assert "no record has a date" in run("search", "library.jsonl", "dog in 2019").err


def test_the_image_gets_accents_and_no_proper_names(run, library, monkeypatch):
    asked, vector = [], looks.query_vector("dog")
    monkeypatch.setattr(looks, "query_vector", lambda text: asked.append(text) or vector)
    library.write_text(json.dumps(RECORDS["a"] | {"image_vector": "AQEB" * 256}))
    for query in ("Piñata", "dog in Cornwall", "Cornwall"):
        scenecaps.search(library, query)
    assert asked == ["piñata", "dog"]


def test_browsing_counts_what_is_left_and_lists_the_latest_first(library):
    with Library(library).reading() as snapshot:
        everything, dogs = snapshot.search(), snapshot.search("dog", facets=["year:2019"])
        assert [hit.graph.own for hit in snapshot.hits(everything, 9)] == list("fbcade")
        counts, few = (facets.counted(snapshot.index, one.whole, 2) for one in (everything, dogs))
    assert counts["year"][1:] == [("2021", 2), ("2019", 1)] and counts["thing"] == [("person", 4), ("bus", 2)]
    assert (few["month"], few["person"], few["town"]) == ([("2019-07", 1)], [("June", 1)], [("St Ives", 1)])


AWKWARD = [
    "picture",
    "no",
    "not",
    "without",
    "or",
    "of",
    "the",
    "2019",
    "may",
    "3",
    "NEAR",
    "AND",
    "café",
    "猫",
]
WORD = st.sampled_from([entry.word for entry in lexicon().entries]) | st.sampled_from(AWKWARD)
LABEL = st.lists(WORD | st.text("abcdeéß", min_size=1, max_size=6), min_size=1, max_size=2).map(" ".join)


@given(st.lists(LABEL, min_size=9, max_size=9))
@settings(max_examples=20, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
def test_any_word_or_triplet_of_a_record_finds_it(library, texts):
    subject, predicate, target, look, name, place, writing, caption, keyword = texts
    record = {
        "image": {"path": "x.jpg", "as_tagged": {"keywords": [keyword]}},
        "objects": [{"label": subject, "attributes": [look]}, {"label": target, "name": name}],
        "relations": [{"subject": 0, "predicate": predicate, "object": 1}],
        "setting": [place],
        "writing": [writing],
        "caption": caption,
    }
    library.write_text(f"{json.dumps(RECORDS['a'])}\n{json.dumps(record)}\n")
    for query in {word for text in texts for word in (text, *text.split())}:
        assert 1 in [hit.number for hit in scenecaps.search(library, query)], query
    for query in (f"{subject} {predicate} {target}", f"{subject} {predicate} {name}", f"{look} {subject}"):
        assert 1 in [hit.number for hit in scenecaps.search(library, query) if hit.whole], query
