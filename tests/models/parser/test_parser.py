"""The shipped parser, on sentences that no data set has."""

import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from scenecaps import ScenecapsError, SceneGraph, read_records
from scenecaps.evaluation.metrics.faithfulness import judge
from scenecaps.language.parsing.sentence import ROLES, Word
from scenecaps.language.parsing.statements import graph_of


def statements(graph):
    labels = {item.id: item.name or item.label for item in graph.objects}
    return {
        *(f"{labels[item.id]}: {tag.label}" for item in graph.objects for tag in item.attributes),
        *(f"{item.label} x {item.count}" for item in graph.objects if item.count),
        *(f"{labels[edge.subject]}/{edge.predicate}/{labels[edge.object]}" for edge in graph.relations),
        *(f"@{tag.label}" for tag in graph.setting),
        *(f"{labels.get(one.object)} says {one.text}" for one in graph.writing or ()),
    }


SENTENCES = {
    "A bowl of guacamole sits on a table.": "bowl/of/guacamole; bowl/sits on/table",
    "Two slices of pizza on a plate.": "pizza x 2; pizza: slice of; pizza/on/plate",
    "A group of people standing by a bus.": "person x many; person: group of; person/standing by/bus",
    "A girl is playing in the sand with a bucket and a shovel.": (
        "girl/playing in/sand; girl/playing with/bucket; girl/playing with/shovel"
    ),
    "Two boys are playing on a couch and one of them is holding a tablet.": (
        "boy x 2; boy/playing on/couch; boy/one of/boy; boy/holding/tablet"
    ),
    'A man wearing a red jersey that says "Puma" is tossing a basketball.': (
        "jersey: red; jersey says Puma; man/wearing/jersey; man/tossing/basketball"
    ),
    "A woman is holding three fluffy dogs in her lap.": (
        "dog x 3; dog: fluffy; woman/holding/dog; dog/in/lap; lap/belonging to/woman"
    ),
    "A man is playing snooker at a table.": "man: playing snooker; man/at/table",
    "Anna is holding Rex at Christmas.": "Anna/holding/Rex; @Christmas",
    "A dog named Rex chases a ball on a sunny day.": "Rex/chases/ball; @sunny day",
    "A close up of a black and white cat.": "cat: black; cat: white; @close up",
    "A man and a woman cutting a cake.": "man/cutting/cake; woman/cutting/cake",
    "A plate with food on it.": "plate/with/food; food/on/plate",
}


@pytest.mark.parametrize("text", SENTENCES)
def test_a_sentence_becomes_a_graph_and_that_a_sentence_with_the_same_words(describer, text):
    graph = describer.parse(text)
    assert statements(graph) == set(SENTENCES[text].split("; "))
    told = describer.caption(SceneGraph.from_record(json.loads(graph.to_json())))
    assert not any(judge(told)), told.caption.text
    assert statements(describer.parse(told.caption.text)) >= {
        one for one in statements(graph) if "/" not in one
    }


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("A man is not wearing a helmet.", ["man"]),
        ("A boy without a shirt.", ["boy"]),
        ("There are no dogs in the park.", ["park"]),
        ("Ein Hund läuft über die Wiese.", []),
        ("?! 12345", []),
    ],
)
def test_what_is_denied_or_unreadable_is_left_out(describer, text, labels):
    graph = describer.parse(text)
    assert ([item.label for item in graph.objects], graph.relations) == (labels, [])


def test_any_roles_and_heads_give_a_graph_that_can_be_told(describer):
    rng = random.Random(0)
    texts = " ".join([*SENTENCES, "one another 's not it They 0 \u99ac \0 x-y of"]).split()
    for _ in range(400):
        length = rng.randint(1, 9)
        heads = (rng.choice([None, *(one for one in range(length) if one != at)]) for at in range(length))
        graph = graph_of([Word(rng.choice(texts), rng.choice(ROLES), head) for head in heads])
        assert describer.caption(graph, detail="full").caption.text


@pytest.mark.parametrize(("text", "cause"), [(" ", "no text"), ("a dog " * 400, "limit is 2,000")])
def test_no_text_or_too_much_is_refused(describer, text, cause):
    with pytest.raises(ScenecapsError, match=cause):
        describer.parse(text)


@pytest.mark.models
def test_the_command_reads_arguments_and_lines(run, monkeypatch):
    lines = io.BufferedReader(io.BytesIO("\ufeffA red bus.\r\n\r\nA cat on a bed.\r\n".encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(lines))
    records = map(json.loads, run("parse", "Two owls.", "-", "--json").out.splitlines())
    assert [statements(SceneGraph.from_record(one)) for one in records] == [
        {"owl x 2"},
        {"bus: red"},
        {"cat/on/bed"},
    ]
    result = run("parse", "", "A cat on a bed.")
    result.assert_refused("text 1")
    assert "cat \u2192 on \u2192 bed" in result.out


@pytest.mark.models
def test_it_needs_neither_spacy_nor_pytorch():
    blocked = (
        "import sys; sys.modules.update(torch=None, spacy=None); from scenecaps.cli.app import main; main()"
    )
    result = subprocess.run(
        [sys.executable, "-c", blocked, "parse", "A red bus."], capture_output=True, text=True
    )
    assert "bus (red)" in result.stdout, result.stderr


@pytest.mark.models
def test_convert_gives_a_graph_for_each_caption(run):
    Path("tokens.txt").write_text("1.jpg#0\tA red bus .\n1.jpg#1\tA cat on a bed .\n")
    assert (
        run("convert", "tokens.txt", "--from", "flickr", "--parse", "graphs", "--out", "out.jsonl").status
        == 0
    )
    assert list(map(statements, read_records("out.jsonl"))) == [{"bus: red"}, {"cat/on/bed"}]
    Path("tokens.txt").write_text("1.jpg,A red bus .\n")
    run("convert", "tokens.txt", "--from", "flickr", "--out", "-").assert_refused("tokens.txt", "NAME#NUMBER")
