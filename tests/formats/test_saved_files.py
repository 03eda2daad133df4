"""Files as people, spreadsheets and other programs save them."""

import json
import os

import pytest
from format_samples import save, triplets

from scenecaps import ScenecapsError, read_records
from scenecaps.formats.common.fields import typed_id
from scenecaps.formats.common.files import read_json, read_lines
from scenecaps.formats.glove import read_glove
from scenecaps.formats.registry import read
from scenecaps.formats.saved_sheet import read_sheet
from scenecaps.library.photo_texts import read_text
from scenecaps.library.rule_file import change_rules, rule_of, rules_beside

HEADER = "path,caption,triplets,model,error"
ROW = {"path": "a.jpg", "caption": "A café, shut.", "triplets": "a on b; c", "model": "m1", "error": ""}
LINE = 'a.jpg,"A café, shut.",a on b; c,m1,'


def saved(tmp_path, text, encoding="utf-8", name="saved.txt"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize(
    ("reader", "text", "value"),
    [
        (read_lines, "café\r\n dog \r\n", ["café", "dog"]),
        (read_json, '["café"]', ["café"]),
        (read_text, "A café.\r\n", "A café."),
        (lambda path: read_glove(path, {"café"}), "café 1 2\r\n", {"café": [1, 2]}),
        (lambda path: next(read_records(path)).objects[0].label, '{"objects": ["café"]}', "café"),
        (lambda path: read_sheet(path, []).rows, f"{HEADER}\r\n{LINE}\r\n", [ROW]),
    ],
)
def test_text_is_unicode_or_refused(tmp_path, reader, text, value):
    is_appended_to = text.startswith(HEADER)  # in UTF-8, so a CSV library must stay in that
    for encoding in ("utf-8", "utf-8-sig", *["utf-16"] * (not is_appended_to)):
        assert reader(saved(tmp_path, text, encoding)) == value
    with pytest.raises(ScenecapsError, match=r"saved\.txt.*not UTF-8 text.*save it as"):
        reader(saved(tmp_path, text, "cp1252"))


def test_ids_in_utf_16_without_a_mark_are_not_taken_for_other_ids(tmp_path):
    assert read_lines(saved(tmp_path, "139\n285\n", "utf-16-le")) == ["139", "285"]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_rules_in_another_encoding_are_not_rewritten(tmp_path, encoding):
    file = saved(tmp_path, "never café\n", encoding, rules_beside(tmp_path / "a.jsonl").name)
    with pytest.raises(ScenecapsError, match="not UTF-8"):
        change_rules(tmp_path / "a.jsonl", [rule_of("never", "tie")])
    assert file.read_bytes() == "never café\n".encode(encoding)


def test_a_list_of_records_keeps_a_file_name_that_is_not_utf_8(tmp_path):
    name = os.fsdecode(b"caf\xe9.jpg")
    (graph,) = read_records(save(tmp_path / "a.json", [{"image": name, "objects": []}]))
    assert graph.image.path == name


@pytest.mark.parametrize(
    "text",
    [
        'path;caption;triplets;model;error\r\na.jpg;A café, shut.;"a on b; c";m1;\r\n;;;;\r\n',
        "path\tcaption\ttriplets\tmodel\terror\na.jpg\tA café, shut.\ta on b; c\tm1\t",
        'path, caption, triplets, model, error\na.jpg, "A café, shut.", a on b; c, m1, \n',
        f"PATH,Caption ,triplets,model,error\n{LINE}\n",
        'error,model,triplets,caption,path\n,m1,a on b; c,"A café, shut.",a.jpg\n',
        f"{HEADER}\r{LINE}\r",
        f",,,,\n\n{HEADER}\n,,,,\n{LINE},,\n;;;;\n \n",
        f"{HEADER}\n---,---,---,---,---\n{LINE}\n{HEADER}\n,Holidays\n",
    ],
    ids=["semicolons", "tabs", "spaces", "case", "order", "old Mac", "empty rows", "rows of no photo"],
)
def test_a_sheet_in_any_layout_has_the_same_row(tmp_path, text):
    assert read_sheet(saved(tmp_path, text), []).rows == [ROW]


def test_a_title_of_two_lines_is_written_back_whole(tmp_path):
    sheet = read_sheet(saved(tmp_path, f'{HEADER},"who\nis it",year\r\n{LINE},Gran,1990\r\n'), [])
    assert sheet.rows == [ROW | {"who\nis it": "Gran", "year": "1990"}]
    assert list(sheet.lines([])) == [f'\ufeff{HEADER},"who\nis it",year']


def test_columns_without_a_name_and_a_persons_own_stay_apart(tmp_path):
    (row,) = read_sheet(saved(tmp_path, f"{HEADER},Caption,,\n{LINE},mine,x,y\n"), []).rows
    assert row == ROW | {"Caption": "mine", "column 7": "x", "column 8": "y"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"My photos\n\n{HEADER}\n{LINE}\n", "named only on line 3; delete what is above it"),
        (f"sep=,\n{HEADER}\n{LINE}\n", "named only on line 2"),
        ("path,triplets,model,error\n", "line 1 names no column caption"),
        (f"{HEADER},who,who\n", "two columns are called who"),
        (f"{HEADER}\n{LINE}\nb.jpg,A dog, a cat,,m1,,x\n", "line 3 has more cells"),
        (f'{HEADER}\nb.jpg,"A dog\n{LINE}\n', "line 2 is not valid CSV"),
        ("name,age\nAnn,7\n", "does not name the columns path, caption"),
    ],
)
def test_a_refused_sheet_is_told_its_cause(tmp_path, text, cause):
    with pytest.raises(ScenecapsError, match=rf"saved\.txt is left alone: .*{cause}"):
        read_sheet(saved(tmp_path, text), [])


def test_factual_with_semicolons_and_ids_as_decimals(tmp_path):
    text = "caption;region_id;scene_graph\ncat on a mat;70.0;( cat , on , mat )\n"
    (graph,) = read(saved(tmp_path, text), "factual")
    assert (graph.image.id, triplets(graph)) == ("70", [("cat", "on", "mat")])


@pytest.mark.parametrize("box", [[1.0, 0.5, 0.5, 0.5, 0.5], ["1", "0.5", "0.5", "0.5", "0.5"]])
def test_coco_lines_join_on_an_id_however_it_is_spelt(tmp_path, box):
    saved(tmp_path, "person\ndog\n", name="classes.txt")
    save(tmp_path / "boxes.jsonl", {"id": 9.0, "size": [200.0, "100"], "boxes": [box]})
    save(tmp_path / "captions.jsonl", {"id": 9, "captions": ["A dog."]})
    (graph,) = read(tmp_path, "coco-lines")
    assert [(item.label, item.box) for item in graph.objects] == [("dog", (50, 25, 150, 75))]


def test_no_image_of_karpathys_drops_out_of_its_split_unnoticed(tmp_path):
    def read_test(part):
        text = json.dumps({"images": [{"filename": "a.jpg", "imgid": 1, "split": part, "sentences": []}]})
        return [graph.image.path for graph in read(saved(tmp_path, text), "karpathy", split="test")]

    assert (read_test(" Test "), read_test("restval")) == (["a.jpg"], [])
    with pytest.raises(ScenecapsError, match="'testing' is not one of restval, test, train, val"):
        read_test("testing")


def test_flickr_takes_no_quote_for_part_of_a_name(tmp_path):
    (graph,) = read(saved(tmp_path, 'a.jpg#0\t" Stop " sign .\r\n'), "flickr")
    assert (graph.image.path, graph.references) == ("a.jpg", ['" Stop " sign .'])
    with pytest.raises(ScenecapsError, match="not NAME#NUMBER, a tab and a text"):
        list(read(saved(tmp_path, '"a.jpg#0"\t"A dog ."'), "flickr"))


def test_an_id_that_a_table_saved_as_a_decimal_is_the_whole_number():
    assert list(map(typed_id, ["139.0", " 139 ", "1.05", "a1.0", "1.0.jpg"])) == [
        "139",
        "139",
        "1.05",
        "a1.0",
        "1.0.jpg",
    ]
