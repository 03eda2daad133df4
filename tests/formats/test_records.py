import gzip
import json

import pytest

from scenecaps import ScenecapsError, read_records

RECORD = {
    "format": "scenecaps/1",
    "image": {"path": "photos/café.jpg", "width": 640, "height": 480},
    "model": "3f9c1a7e",
    "objects": [
        {
            "id": 7,
            "label": "child",
            "category": "person",
            "box": [210, 40, 380, 330],
            "score": 0.99,
            "attributes": [{"label": "smiling", "score": 0.91}],
        },
        {"id": 1, "label": "horse", "box": [120, 150, 520, 460], "attributes": [], "mine": [1]},
    ],
    "relations": [{"subject": 7, "predicate": "riding", "object": 1, "score": 0.87, "source": "interaction"}],
    "setting": [{"label": "beach", "score": 0.8}],
    "caption": {"text": "A child riding a horse.", "mentions": [{"start": 2, "end": 7, "object": 7}]},
}
LINE = json.dumps(RECORD, ensure_ascii=False)


def read(tmp_path, content, name="graphs.json"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [json.loads(graph.to_json()) for graph in read_records(path)]


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}\n",
        f"\ufeff{LINE}\r\n\r\n{LINE}",
        f"{LINE}\n{LINE}\n".encode("utf-16"),
        json.dumps([RECORD, RECORD]),
        json.dumps([RECORD, RECORD], indent=2),
        f"[\n{LINE},\n{LINE}\n]",
        json.dumps(RECORD, indent=1) * 2,
    ],
    ids=["lines", "notepad", "powershell", "list", "indented list", "list of lines", "jq"],
)
def test_every_layout_reads_whole(tmp_path, content):
    assert read(tmp_path, content) == [RECORD, RECORD]


def test_gzip(tmp_path):
    assert read(tmp_path, gzip.compress(LINE.encode()), "graphs.jsonl.gz") == [RECORD]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no record"),
        (f"{LINE}\n{LINE[:50]}", "line 2: not valid JSON"),
        (
            '{"objects": ["a"], "relations": [{"subject": 0, "predicate": "on", "object": 3}]}',
            "names object 3",
        ),
        ('{"objects": [{"id": 1, "label": "a"}, {"id": 1, "label": "b"}]}', "two objects have the id 1"),
        ('{"objects": [{"label": "a", "box": [50, 50, 10, 10]}]}', "not [x, y, width, height]"),
        ('{"objects": [{"label": "a", "box": [0, 0, NaN, 10]}]}', "finite"),
        ('{"objects": [{}]}', "needs a label"),
        ('{"format": "scenecaps/9", "objects": []}', "scenecaps/9"),
        (LINE.encode("latin-1"), "UTF-8"),
        (f"[{LINE},\n]", "line 2: not valid JSON at column 1 (delete the comma before the ])"),
        (f"// mine\n{LINE}", "line 1: not valid JSON at column 1 (JSON has no comments)"),
        (f"```json\n{LINE}\n```", "delete the code fence"),
        ("{\u201cobjects\u201d: []}", "straight double quotes"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(ScenecapsError) as error:
        read(tmp_path, content)
    assert "graphs.json" in str(error.value)
    assert cause in str(error.value)


def test_a_misspelt_field_gets_a_warning(tmp_path, caplog):
    read(tmp_path, '{"objects": [{"label": "a", "bbox": [0, 0, 1, 1]}]}')
    assert "did you mean 'box'" in caplog.text
