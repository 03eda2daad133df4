"""No text of a user's can steer the terminal, or reorder a line in it."""

import json
import subprocess
import unicodedata
from pathlib import Path

import pytest

from scenecaps import SceneGraph, read_records
from scenecaps.core.errors import printable
from scenecaps.formats.printing import Printer

_EXPLICIT = {"LRE", "RLE", "PDF", "LRO", "RLO", "LRI", "RLI", "FSI", "PDI"}
_MARKS = ("LEFT-TO-RIGHT MARK", "RIGHT-TO-LEFT MARK", "ARABIC LETTER MARK")
CONTROLS = "".join(
    char
    for char in map(chr, range(0x3000))
    if unicodedata.category(char) in ("Cc", "Zl", "Zp")
    or unicodedata.bidirectional(char) in _EXPLICIT
    or unicodedata.name(char, "") in _MARKS
)
WORD = f"café{CONTROLS}\\x"
RECORD = {
    "image": {"path": f"{WORD}.jpg", "id": "7", "width": 9, "height": 9},
    "objects": [
        {"id": 0, "label": WORD, "box": [0, 0, 5, 5], "attributes": [{"label": WORD}], WORD: WORD},
        {"id": 1, "label": "dog", "name": WORD, "box": [1, 1, 6, 6], "attributes": []},
    ],
    "relations": [{"subject": 0, "predicate": WORD, "object": 1}],
    "setting": [{"label": WORD}],
    "writing": [{"text": WORD}],
    "caption": {"text": WORD},
}


def assert_harmless(text):
    assert "caf" in text and set(text) & set(CONTROLS) <= {"\n"}


@pytest.mark.parametrize("format", [None, "json", "csv"])
def test_printed_graphs(capsys, format):
    Printer(format).write(SceneGraph.from_record(RECORD))
    assert_harmless(capsys.readouterr().out)


@pytest.mark.parametrize("format", ["records", "csv", "dot", "gqa", "caption-results"])
def test_exports(run, format):
    Path("a.json").write_text(json.dumps(RECORD))
    result = run("convert", "a.json", "--to", format, "--out", "-")
    assert result.status == 0
    assert_harmless(result.out + result.err)


def test_a_record_reads_back_exactly_and_its_letters_stay_readable(run):
    Path("a.json").write_text(json.dumps(RECORD))
    line = run("convert", "a.json", "--out", "-").out
    record = json.loads(line)
    assert "café" in line and len(line.splitlines()) == 1
    assert (record["objects"], record["image"]) == (RECORD["objects"], RECORD["image"])
    Path("b.json").write_text(line, encoding="utf-8")
    assert list(read_records("b.json")) == list(read_records("a.json"))


def test_graphviz_draws_them_spelt_out(run, program):
    Path("a.json").write_text(json.dumps({"objects": ["a\x9b\u202eb"]}))
    dot = run("convert", "a.json", "--to", "dot", "--out", "-").out
    assert r">a\x9b\u202eb<" in subprocess.check_output([program("dot"), "-Tsvg"], input=dot, text=True)


NAME = "café\x1b[2J\x9b\x7f\u202e"


@pytest.mark.parametrize(
    "arguments",
    [
        [f"--{NAME}"],
        [NAME],
        ["convert", NAME, "--out", "-"],
        ["convert", "a.json", NAME, "--out", "-"],
        ["convert", "a.json", "--out", "-", "--photos", NAME],
        ["search", "a.json", "dog", f"--{NAME}"],
        ["evaluate", "relations", f"--{NAME}"],
    ],
)
def test_errors_and_usage_errors(run, arguments):
    result = run(*arguments)
    assert result.status
    assert_harmless(result.err)


def test_joiners_and_other_scripts_stay_as_typed():
    typed = "\u0645\u06cc\u200c\u0631 👩\u200d🔧 10.15\u202fAM"
    assert printable(typed) == typed
