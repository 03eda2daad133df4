import json
from pathlib import Path

import pytest

from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.faithfulness import judge

GRAPH = {
    "objects": [
        "boy",
        {"label": "tortoise", "attributes": ["wet"]},
        *[{"label": "person", "score": 0.9}] * 2,
    ],
    "relations": [{"subject": 0, "predicate": "wash", "object": 1}],
    "setting": [{"label": "garden", "score": 0.7}],
}


@pytest.mark.parametrize(
    ("text", "added", "left_out", "wrong_direction"),
    [
        ("A boy washing a wet tortoise.", [], [], []),
        ("There is a garden with two people, and a boy who washes a wet tortoise.", [], [], []),
        ("A boy washing a wet tortoise in a parking lot.", ["in", "parking", "lot"], [], []),
        ("A boy washing a wet tortoise with a man in the garden.", ["man"], [], []),
        ("A boy washing a wet tortoise on a person.", ["on"], [], []),
        ("A boy washing three wet tortoises.", ["three"], [], []),
        ("A boy washing a tortoise.", [], ["wet"], []),
        ("A boy and a wet tortoise.", [], ["boy wash tortoise"], []),
        ("A wet tortoise washing a boy.", [], ["boy wash tortoise"], ["washing"]),
        ("A boy with a person washing a wet tortoise.", [], ["boy wash tortoise"], ["washing"]),
        ("A boy washing a person with a wet tortoise.", [], ["boy wash tortoise"], ["washing"]),
    ],
)
def test_a_verdict(text, added, left_out, wrong_direction):
    assert judge(SceneGraph.from_record(GRAPH | {"caption": text})) == (added, left_out, wrong_direction)


def test_the_command(run):
    captions = [
        "A boy washing a wet tortoise.",
        "A wet tortoise washing a tall boy.",
        {"text": "Tim!", "source": "person"},
        None,
    ]
    Path("records.jsonl").write_text("\n".join(json.dumps(GRAPH | {"caption": one}) for one in captions))
    result = run("evaluate", "faithfulness", "records.jsonl", "--json")
    report = json.loads(result.out)
    assert [report[name] for name in ("captions", "faithful", "added", "left_out", "wrong_direction")] == [
        2,
        50,
        50,
        50,
        50,
    ]
    assert report["added_words"] == {"tall": 1}
    assert "a person wrote" in result.err and "no caption" in result.err
    assert "Record 2: A wet tortoise" in run("evaluate", "faithfulness", "records.jsonl").out


def test_a_file_without_captions_is_refused(run):
    Path("records.jsonl").write_text(json.dumps(GRAPH))
    run("evaluate", "faithfulness", "records.jsonl").assert_refused(
        "records.jsonl", "no record has a caption"
    )
