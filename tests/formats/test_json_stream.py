import io
import json
import random

import pytest

from scenecaps import ScenecapsError
from scenecaps.formats.common import json_stream


@pytest.fixture(autouse=True)
def tiny_window(monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 7)


def random_value(rng, depth=0):
    leaves = [None, True, False, -1.5e-7, rng.getrandbits(90), 'é"\\\n]},' * rng.randrange(9), "😀"]
    if depth > 2 or rng.random() < 0.3:
        return rng.choice(leaves)
    inner = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return inner if rng.random() < 0.5 else {str(number): value for number, value in enumerate(inner)}


@pytest.mark.parametrize("seed", range(30))
def test_a_list_reads_as_json_reads_it_and_a_fault_is_where_json_finds_it(seed):
    rng = random.Random(seed)
    records = [{"objects": random_value(rng)} for _ in range(rng.randrange(1, 9))]
    text = json.dumps(records, indent=rng.choice([None, 0, 2]), ensure_ascii=rng.random() < 0.5)
    assert [value for _, value in json_stream.json_values(io.StringIO(text), 2000)] == records

    at = text.rindex('"objects"')
    damaged = f"{text[:at]}?{text[at:]}"
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(damaged)
    *good, (place, error) = json_stream.json_values(io.StringIO(damaged), 2000)
    assert len(good) == len(records) - 1
    assert place == f"line {expected.value.lineno}"
    assert f"column {expected.value.colno} " in str(error)


def test_a_list_is_not_read_ahead():
    text = io.StringIO(json.dumps([{"objects": []}] * 1000))
    next(json_stream.json_values(text, 100))
    assert text.tell() < 300


def test_lines_go_on_after_one_that_is_too_large():
    text = io.StringIO('{"objects": 1}\n' + "x" * 250 + '\n{"objects": 3}\n')
    first, (place, error), last = json_stream.json_values(text, 100)
    assert (first, last) == (("line 1", {"objects": 1}), ("line 3", {"objects": 3}))
    assert (place, type(error)) == ("line 2", ScenecapsError)
