import json
import subprocess
import sys
from pathlib import Path

import pytest

from scenecaps.formats.triplet_lists import DICTIONARY_NAME, read_triplet_list

OBJECTS = [
    {"label": "man", "box": [0, 0, 9, 9]},
    {"label": "horse", "box": [5, 5, 24, 24]},
    {"label": "hat", "box": [50, 50, 59, 59]},
]
RIDING, NEAR, WEARING = (0, "riding", 1), (0, "near", 1), (0, "wearing", 2)
DICTIONARY = {"idx_to_label": {"1": "horse", "2": "man"}, "idx_to_predicate": {"1": "on", "3": "riding"}}
FILES = ["--truth", "truth.jsonl", "--predicted", "predicted.jsonl"]


def record(image, *relations, **fields):
    edges = [dict(zip(["subject", "predicate", "object"], row, strict=True)) for row in relations]
    image = {"id": image} if isinstance(image, int) else image
    return {"image": image, "objects": OBJECTS, "relations": edges, **fields}


def write(name, *values):
    Path(name).write_text("".join(json.dumps(value) + "\n" for value in values))
    return name


@pytest.fixture
def evaluate(run):
    write("truth.jsonl", record(1, RIDING, WEARING), record(2, WEARING))
    write("predicted.jsonl", record(2, WEARING), record(1, WEARING))
    write("train.jsonl", record(3, WEARING, NEAR))
    return lambda *options: run("evaluate", "relations", *FILES, *options)


@pytest.fixture
def report(evaluate):
    def as_json(*options):
        result = evaluate("--json", *options)
        assert result.status == 0, result.err
        parsed = json.loads(result.out, parse_constant=pytest.fail)
        assert result.err.splitlines() == [f"warning: {warning}" for warning in parsed["warnings"]]
        return parsed

    return as_json


def test_the_json_report(report):
    found = report("--train", "train.jsonl")
    # wearing 100, riding 0, and near, which only the training set has, 0.
    assert [found["R@50"], found["mR@50"], found["ng-zR@50"]] == pytest.approx([75, 100 / 3, 0])
    assert sum("@" in key for key in found) == 18
    assert list(found["per_predicate"]) == ["near", "riding", "wearing"]
    protocol = found["protocol"]
    assert [protocol[key] for key in ("images", "rows", "unseen_rows", "predicates")] == [2, 3, 1, 3]
    assert "train.jsonl" in protocol["unseen_triplets"]
    assert protocol["task"] == protocol["overlap"] == "not stated"
    assert found["warnings"] == []


def test_the_text_report(evaluate):
    write("train.jsonl", record(3, (0, "a\x1b[2J", 1)))
    text = evaluate("--train", "train.jsonl", "--per-predicate", "--intervals").out
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "R" + " 75.00 [50.00, 100.00]" * 3 in lines
    assert "wearing 2 2" + " 100.00" * 6 in lines
    assert {"frequency bias not stated", "IoU threshold 0.5", "missing predictions 0"} <= set(lines)
    assert "\x1b" not in text
    assert "wearing" not in evaluate().out


def test_undefined_figures_are_null_with_a_reason(report, evaluate):
    assert report()["zR@50"] is None
    assert "needs --train or --unseen" in evaluate("--intervals").out
    assert "no true relation is unseen" in report("--train", "truth.jsonl")["notes"][0]
    write("truth.jsonl", record(1))
    assert report("--intervals")["R@50"] is None
    assert "holds no relation" in evaluate("--per-predicate").out


def test_notes_say_which_form_the_file_supports(evaluate):
    text = evaluate().out
    assert "ng figures equal" in text and "cut short" not in text
    write("predicted.jsonl", record(1, RIDING, NEAR))
    text = evaluate().out
    assert "ng figures equal" not in text and "cut short in 1 of 2" in text
    every_pair = [(start, "on", end) for start in range(3) for end in range(3) if start != end]
    write("predicted.jsonl", record(1, RIDING, *every_pair))
    assert "cut short" not in evaluate().out


@pytest.mark.parametrize(
    ("true_image", "predicted_image", "matches"),
    [
        ({"id": "7", "path": "a.jpg"}, {"id": 7, "path": "b.jpg"}, True),
        ({"id": "7", "path": "a.jpg"}, {"path": "a.jpg"}, True),
        ({"path": "a.jpg"}, {"id": "7", "path": "a.jpg"}, True),
        ({"id": "7", "path": "a.jpg"}, {"id": "8", "path": "a.jpg"}, False),
        ({"id": "7"}, {"id": "8"}, False),
    ],
)
def test_records_match_by_id_else_by_path(evaluate, true_image, predicted_image, matches):
    write("truth.jsonl", record(true_image, RIDING))
    write("predicted.jsonl", record(predicted_image, RIDING))
    result = evaluate("--json")
    if matches:
        assert json.loads(result.out)["R@20"] == 100
    else:
        result.assert_refused("predicted.jsonl", "truth.jsonl", "'8' and '7'")


def test_irregular_records_are_counted_and_named(report):
    write("truth.jsonl", *(record(image, RIDING) for image in range(1, 6)), record(1, NEAR), record(6))
    failed = {"image": {"id": 2}, "error": "not a photo"}
    write("predicted.jsonl", record(1, RIDING), record(1, NEAR), failed, record(99, RIDING))
    found = report()
    assert found["R@20"] == 20
    counts = ["missing_predictions", "unmatched_predictions", "duplicate_records", "error_records"]
    assert [found["protocol"][key] for key in counts] == [4, 1, 2, 1]
    assert [warning.partition(": ")[2] for warning in found["warnings"]] == [
        "4 (2; 3; 4; ...)",
        "1 (99)",
        "2 (1 at truth.jsonl, line 6; 1 at predicted.jsonl, line 2)",
        "1 (2 at predicted.jsonl, line 3)",
    ]


def test_words_of_another_vocabulary_are_named(report):
    write("predicted.jsonl", record(1, RIDING, NEAR, (0, "wears", 2)))
    assert report("--train", "train.jsonl")["notes"][-1].endswith("cannot hit: 1 (wears).")


def test_the_order_of_predictions_changes_nothing(report):
    rows = [(0, f"verb {number}", 1) for number in range(7)]
    write("truth.jsonl", *(record(image, *rows) for image in range(7)))
    predictions = [record(image, *rows[:image]) for image in range(7)]
    write("predicted.jsonl", *predictions)
    forwards = report("--intervals")
    write("predicted.jsonl", *reversed(predictions))
    assert report("--intervals") == forwards


def test_the_protocol_comes_from_the_records_before_the_options(report):
    stated = {"task": "predcls", "overlap": False, "validation_set": True}
    write("predicted.jsonl", record(1, protocol=stated), record(2, protocol=stated | {"task": "sgdet"}))
    found = report("--no-validation-set", "--no-frequency-bias")
    switches = ["task", "overlap", "validation_set", "frequency_bias"]
    assert [found["protocol"][key] for key in switches] == ["mixed", False, True, False]
    disagreement, conflict = found["warnings"]
    assert 'task: "predcls" in 1, "sgdet" in 1' in disagreement
    assert "validation_set is false" in conflict


def test_overlap_is_applied_and_reported(report):
    found = report("--overlap")
    assert (found["R@100"], found["protocol"]["overlap_filter"]) == (0, True)


def test_unseen_triplets_from_a_list(report):
    write("predicted.jsonl", record(1, RIDING), record(2))
    write("words.json", [["Man", "riding", "horse"], ["man", "wearing", "hat"]])
    found = report("--unseen", "words.json", "--train", "train.jsonl")
    assert found["zR@20"] == 25
    assert "still count as unseen: 1." in found["notes"][-1]
    write("indices.json", [[2, 1, 3.0]])
    assert report("--unseen", "indices.json", "--dictionary", write("names.json", DICTIONARY))["zR@20"] == 100


def test_the_published_lists(data_folder):
    first, tcar = (
        read_triplet_list(data_folder / "visual_genome" / f"zeroshot_triplets{suffix}.json")
        for suffix in ("", "_tcar")
    )
    assert (len(first), len(tcar)) == (5971, 5426)
    assert tcar < first
    assert ("airplane", "over", "airplane") in first  # the row [1, 1, 33]


@pytest.mark.parametrize(
    ("rows", "dictionary", "words"),
    [
        ([[2, 1, 3]], None, ["list.json", "--dictionary"]),
        ([[2, 1, 3]], {}, [DICTIONARY_NAME, "idx_to_label"]),
        ([[2, 1, 3], [0, 1, 3]], DICTIONARY, ["list.json, row 2", "no object 0"]),
        ([[2, 1, 2]], DICTIONARY, ["row 1", "no predicate 2"]),
        ([["man", "riding"]], None, ["row 1"]),
        ([["man", 3, "horse"]], None, ["row 1"]),
        ([], None, ["list.json"]),
        (DICTIONARY, None, ["list.json"]),
    ],
)
def test_a_bad_list_is_refused(evaluate, rows, dictionary, words):
    if dictionary is not None:
        write(DICTIONARY_NAME, dictionary)
    evaluate("--unseen", write("list.json", rows)).assert_refused(*words)


@pytest.mark.parametrize(
    ("name", "bad", "words"),
    [
        ("truth.jsonl", record(2, (0, "on", 9)), "object 9"),
        ("train.jsonl", {"objects": 3}, "objects"),
        ("predicted.jsonl", record(None, RIDING), "image.id"),
        ("predicted.jsonl", record(2, protocol={"overlap": "some"}), "protocol.overlap"),
    ],
)
def test_a_bad_record_is_refused_with_its_place(evaluate, name, bad, words):
    write(name, record(1, RIDING), bad)
    result = evaluate("--train", "train.jsonl")
    result.assert_refused(f"{name}, line 2", words)
    assert result.out == ""


def test_unusable_files_and_calls_are_refused(evaluate):
    evaluate("--train", "absent.jsonl").assert_refused("absent.jsonl")
    evaluate("--train", write("empty.jsonl", record(1))).assert_refused("empty.jsonl", "no relation")
    write("predicted.jsonl", {"image": {"id": 1}, "error": "not a photo"})
    evaluate().assert_refused("no record matches", "error records")
    assert evaluate("--dictionary", "names.json").status == 2
    assert evaluate("--train", "-", "--unseen", "-").status == 2


@pytest.mark.usefixtures("evaluate")
@pytest.mark.parametrize(("options", "heavy"), [(FILES, "torch"), (["--help"], "numpy")])
def test_heavy_libraries_stay_unloaded(options, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "scenecaps", "evaluate", "relations", *options]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "scenecaps.cli.evaluate" in imported
    assert heavy not in imported


def test_any_k(report, evaluate):
    wrong = [(0, f"wrong {number}", 1) for number in range(150)]
    write("predicted.jsonl", record(1, *wrong, WEARING), record(2, WEARING))
    found = report("--k", "1,150", "--k", "151")
    # Image 1 has half of its rows at rank 151, or at 2 under the constraint. Image 2 has all at rank 1.
    assert [found[f"ng-R@{k}"] for k in (1, 150, 151)] == [50, 50, 75]
    assert (found["R@1"], found["R@150"], "R@50" in found) == (50, 75, False)
    assert evaluate("--k", "7").out.split()[0] == "@7"
    assert [evaluate("--k", bad).status for bad in ("0", "five", "", "1.5")] == [2] * 4


def test_precision_and_f1_of_the_shown_relations(report):
    twin = {"label": "hat", "box": [50, 50, 59, 60]}
    write("truth.jsonl", record(1, RIDING, WEARING), record(2, WEARING), record(3))
    write(
        "predicted.jsonl",
        record(1, WEARING, (0, "wearing", 3), NEAR, objects=[*OBJECTS, twin]),
        record(3, NEAR),
    )
    found = report()
    # Of four shown, one is right: the second hat finds its row taken. One of three true rows is hit.
    assert [found[name] for name in ("precision", "recall", "F1")] == pytest.approx([25, 100 / 3, 200 / 7])
    write("predicted.jsonl", record(1))
    assert [report()[name] for name in ("precision", "recall", "F1")] == [None, 0, 0]
