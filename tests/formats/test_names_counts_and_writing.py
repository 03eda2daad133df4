import json

from PIL import Image

from scenecaps import SceneGraph
from scenecaps.drawing.picture import draw
from scenecaps.formats.dot import write_dot
from scenecaps.formats.gqa import write_gqa
from scenecaps.formats.keywords import keyword_paths, keywords
from scenecaps.formats.spreadsheet import row_of
from scenecaps.formats.words import in_words

RECORD = {
    "image": {"id": "1", "width": 100, "height": 100},
    "objects": [
        {"label": "Rex", "category": "dog", "box": [0, 0, 50, 50], "attributes": ["white"]},
        {"label": "sheep", "count": 3},
        {"label": "someone", "name": "Anna"},
        {"label": "sign", "count": "many"},
    ],
    "relations": [["Rex", "chasing", "sheep"]],
    "writing": [{"text": "KEEP\nOUT", "object": 3}],
}
GRAPH = SceneGraph.from_record(RECORD)
SHEEP = "sheep x3"


def test_a_named_dog_is_filed_as_a_dog_and_under_its_name():
    assert keywords(GRAPH) == ["dog", "Rex", "sheep", "Anna", "sign"]
    dog, rex, _, anna, _ = keyword_paths(GRAPH)
    assert (dog[-1], rex, anna) == ("dog", (*dog, "Rex"), ("Anna",))


def test_the_printed_words_and_the_spreadsheet():
    assert [line.strip() for line in in_words(GRAPH).splitlines()[1:]] == [
        f"Rex → chasing → {SHEEP}",
        f"Objects: Rex (dog, white), {SHEEP}, Anna (someone), sign (many)",
        'Writing: "KEEP OUT" on sign (many)',
    ]
    assert row_of(GRAPH)["triplets"] == f'Rex chasing {SHEEP}; "KEEP OUT" on sign (many)'


def test_a_page_of_writing_is_cut_short_but_for_a_persons_lines(tmp_path, caplog):
    lines = [{"text": f"line {at} of the contract", "score": 0.9} for at in range(2000)]
    graph = SceneGraph.from_record({"objects": [], "writing": [*lines, "Signed"]})
    write_dot([graph], tmp_path / "graph.dot")
    for text in (in_words(graph), row_of(graph)["triplets"], (tmp_path / "graph.dot").read_text()):
        assert len(text) < 1100 and text.index("line 0 ") < text.index("line 1 ") < text.index("Signed")
        assert f"and {2000 - text.count('contract'):,} more" in text
    assert "writing was cut short" in caplog.text
    one_line = SceneGraph.from_record({"objects": [], "writing": ["word " * 400]})
    assert in_words(one_line).endswith('…"') and len(in_words(one_line)) < 350


def test_dot_and_networkx_carry_them(tmp_path, caplog):
    write_dot([GRAPH], tmp_path / "graph.dot")
    text = (tmp_path / "graph.dot").read_text(encoding="utf-8")
    assert all(words in text for words in (r'"Rex\ndog, white"', f'"{SHEEP}"', r"\"KEEP OUT\" on sign"))
    assert not any(field in caplog.text for field in ("name left", "count left", "writing left"))
    network = GRAPH.to_networkx()
    assert (network.nodes[1]["count"], network.nodes[2]["name"]) == (3, "Anna")
    assert network.graph["writing"] == RECORD["writing"]


def test_a_data_set_gets_the_kind_and_a_warning(tmp_path, caplog):
    write_gqa([GRAPH], tmp_path / "gqa.json")
    assert json.loads((tmp_path / "gqa.json").read_text())["1"]["objects"]["0"]["name"] == "dog"
    assert all(f"{field} left out" in caplog.text for field in ("[].name", "[].count", "writing"))


def test_each_of_them_shows_in_the_drawing():
    sheep = {"label": "sheep"}
    records = [{"objects": [sheep | fields]} for fields in ({}, {"name": "Dolly"}, {"count": 3})]
    records.append({"objects": [sheep], "writing": ["KEEP OUT"]})
    photo = Image.new("RGB", (40, 10))
    assert len({draw(SceneGraph.from_record(one), photo).tobytes() for one in records}) == len(records)
