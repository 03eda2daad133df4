import json
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from scenecaps import SceneGraph, read_records
from scenecaps.language.parsing.parser import DEFAULT_MODEL, parse_captions
from scenecaps.language.parsing.records import with_attributes

needs_parser = pytest.mark.skipif(
    not (os.environ.get("SCENECAPS_PARSER") or find_spec(DEFAULT_MODEL)), reason="needs spaCy's English model"
)


def statements(graph):
    labels = {item.id: item.label for item in graph.objects}
    return {
        *(f"{tag.label} {item.label}" for item in graph.objects for tag in item.attributes),
        *(f"{labels[edge.subject]}/{edge.predicate}/{labels[edge.object]}" for edge in graph.relations),
    }


@needs_parser
@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        (
            "A black and white cat sitting on top of a car.",
            {"black cat", "white cat", "cat/sitting on top of/car"},
        ),
        ("A group of people standing next to a bus.", {"group of people", "people/standing next to/bus"}),
        ("A picture of a man in a red shirt.", {"red shirt", "man/wearing/shirt"}),
        ("Two dogs that are eating a plate of food", {"2 dogs", "dogs/eating/plate", "food/on/plate"}),
        ("", set()),
        ("?!", set()),
    ],
)
def test_captions_become_graphs(caption, expected):
    assert statements(*parse_captions([caption])) == expected


@needs_parser
def test_convert_gives_a_graph_for_each_reference(run):
    Path("in.json").write_text(json.dumps({"objects": [], "references": ["A red bus.", "A cat on a bed."]}))
    assert run("convert", "in.json", "--parse", "graphs", "--out", "out.jsonl").status == 0
    assert list(map(statements, read_records("out.jsonl"))) == [{"red bus"}, {"cat/on/bed"}]


def test_a_missing_parser_is_named(run, monkeypatch):
    monkeypatch.setenv("SCENECAPS_PARSER", "absent")
    Path("in.json").write_text(json.dumps({"objects": [], "references": ["A red bus."]}))
    run("convert", "in.json", "--parse", "graphs", "--out", "out.jsonl").assert_refused(
        "spaCy", "text-graphs.md"
    )


def test_an_attribute_goes_only_to_a_box_that_its_noun_must_mean():
    sides = [("couch", 10), ("dog", 10), ("dog", 9), ("car", 3), ("car", 10)]
    graph = SceneGraph.from_record({"objects": [{"label": name, "box": [0, 0, x, x]} for name, x in sides]})
    nouns = {"sofa": "grey", "puppy": "brown", "taxi": "yellow", "sky": "blue"}
    parsed = SceneGraph.from_record(
        {"objects": [{"label": noun, "attributes": [word]} for noun, word in nouns.items()]}
    )
    found = [[tag.label for tag in item.attributes] for item in with_attributes(graph, [parsed]).objects]
    assert found == [["gray"], [], [], [], ["yellow"]]
