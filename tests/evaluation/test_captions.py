import json
import math
import os
from pathlib import Path

import pytest

from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.evaluation.metrics.chair import invented_kinds
from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.evaluation.metrics.overlap import rouge_l
from scenecaps.evaluation.metrics.tokens import metric_tokens
from scenecaps.language.finder import coco_nouns

TRUTH = {
    "images": [{"id": 1}, {"id": 2}, {"id": 3}],
    "annotations": [
        {"id": 1, "image_id": 1, "caption": "A dog catches a frisbee."},
        {"id": 2, "image_id": 2, "caption": "Two cats sleep on a sofa."},
        {"id": 3, "image_id": 3, "caption": "The red bus stops here."},
    ],
}
PERFECT = [{"image_id": row["image_id"], "caption": row["caption"]} for row in TRUTH["annotations"]]


@pytest.fixture
def evaluate(run):
    def evaluate_captions(truth, predicted, *options, meteor=False):
        Path("truth.json").write_text(json.dumps(truth))
        Path("predicted.json").write_text(json.dumps(predicted))
        files = ["--truth", "truth.json", "--predicted", "predicted.json", "--no-spice"]
        result = run("evaluate", "captions", *files, *([] if meteor else ["--no-meteor"]), *options)
        return result if result.status or "--json" not in options else json.loads(result.out)

    return evaluate_captions


def test_tokens_equal_the_reference_tokeniser(data_folder):
    rows = (data_folder / "caption_metrics/tokenised.tsv").read_text(encoding="utf-8").split("\n")[1:-1]
    assert len(rows) == 3000
    for raw, expected in (row.split("\t") for row in rows):
        assert " ".join(metric_tokens(raw)) == expected


def test_scores_equal_the_reference_scorer(data_folder, evaluate):
    truth, results, expected = (
        json.loads((data_folder / f"caption_metrics/{name}.json").read_text())
        for name in ("references", "results", "expected")
    )
    report = evaluate(truth, results, "--json")
    names = {f"BLEU-{n}": f"Bleu_{n}" for n in range(1, 5)} | {"ROUGE-L": "ROUGE_L", "CIDEr": "CIDEr"}
    for ours, theirs in names.items():
        assert report[ours] == pytest.approx(100 * expected["corpus"][theirs], abs=0.001)
    for image, score in expected["per_image"]["CIDEr"].items():
        assert report["per_image"][image]["CIDEr"] == pytest.approx(100 * score, abs=0.01)


def test_an_accent_gives_one_token_however_it_is_stored():
    assert metric_tokens("Two cafe\u0301s.") == ["two", "caf\u00e9s"]


def test_bleu_on_paper():
    """Two of "the the the cat" are clipped, and it is shorter than its reference."""
    scores = CaptionScores([CaptionedImage("the the the cat", ["the cat is on mats"])]).scores()
    brevity = math.exp(1 - 5 / 4)
    assert scores["BLEU-1"] == pytest.approx(100 * brevity * 2 / 4)
    assert scores["BLEU-2"] == pytest.approx(100 * brevity * math.sqrt(2 / 4 * 1 / 3))


def test_rouge_takes_precision_and_recall_from_different_references():
    assert rouge_l(list("abc"), [list("abcxyz"), list("ab")]) == pytest.approx(1)
    assert rouge_l(list("ac"), [list("abcd")]) == pytest.approx(2.44 * 0.5 / (0.5 + 1.44))


def test_cider_on_paper():
    """With ln 2 as the unit, "a" weighs 1 and the other words 2; no longer n-gram is shared."""
    (score,) = Frequencies(4, {"a": 2}).cider([["a", "dog"]], [["a", "big", "dog"]])
    assert score == pytest.approx(10 / 4 * (1 + 4) / (math.sqrt(5) * 3) * math.exp(-1 / 72))


@pytest.mark.parametrize(
    ("caption", "false", "named"),
    [
        ("Two women feed the puppies.", [], 2),
        ("A man's hot dog next to a hot dog.", ["hot dog", "hot dog"], 3),
        ("A baby elephant and a teddy bear", ["elephant", "teddy bear"], 2),
        ("Knives on the couch by the train tracks.", ["knife"], 2),
    ],
)
def test_chair_counts_what_neither_labels_nor_references_have(caption, false, named):
    assert invented_kinds(caption, ["person", "dog"], ["On a sofa."], coco_nouns()) == (false, named)


def test_the_report_says_which_synonyms_chair_used(evaluate):
    truth = [{"image": {"id": 1}, "objects": ["dog"], "references": ["An animal."]}]
    predicted = [{"image_id": 1, "caption": "A mutt and a cat."}]
    own = evaluate(truth, predicted, "--json")
    Path("synonyms.txt").write_text("dog, mutt, pup\ncat,  kitten\n")
    other = evaluate(truth, predicted, "--json", "--synonyms", "synonyms.txt")
    assert (own["CHAIRs"], own["CHAIRi"], other["CHAIRi"]) == (100, 100, 50)
    assert "own" in own["protocol"]["chair_synonyms"]
    assert other["protocol"]["chair_synonyms"] == "synonyms.txt"
    assert "--instances" in evaluate(TRUTH, PERFECT, "--json")["unavailable"]["CHAIRs"]


def test_one_image_gets_a_cider_from_stored_frequencies(evaluate):
    good, poor = (
        evaluate(TRUTH, [{"image_id": 1, "caption": text}], "--json")
        for text in ("A dog catches a ball.", "A cat on a bed.")
    )
    assert good["CIDEr"] > 300 > 10 > poor["CIDEr"]
    assert good["protocol"]["cider_frequencies"].startswith("stored")


@pytest.mark.parametrize(
    "empty",
    [{"image_id": 3, "caption": " . "}, {"image_id": 3, "caption": None}, {"image": {"id": 3}, "error": "x"}],
)
def test_an_empty_caption_scores_0_and_is_counted(evaluate, empty):
    report = evaluate(TRUTH, [*PERFECT[:2], empty], "--json")
    assert (report["CIDEr"], report["ROUGE-L"]) == pytest.approx((2000 / 3, 200 / 3))
    assert report["protocol"]["empty_captions"] == 1


def test_ids_that_do_not_match_are_named(evaluate):
    result = evaluate(TRUTH, [*PERFECT[:2], {"image_id": 77, "caption": "A bus."}])
    assert "no prediction, left out: 1 (3)" in result.err
    assert "truth lacks, ignored: 1 (77)" in result.err
    evaluate(TRUTH, [{"image_id": 77, "caption": "A bus."}]).assert_refused("predicted.json", "77")
    evaluate(PERFECT, TRUTH).assert_refused("truth.json", "swapped")


def test_records_of_coco_photos_score_like_a_result_file(evaluate):
    records = [
        {"image": f"val/COCO_val2014_{row['image_id']:012}.jpg", "objects": [], "caption": row["caption"]}
        for row in PERFECT
    ]
    report = evaluate(TRUTH, records, "--json")
    assert report["CIDEr"] == pytest.approx(1000)
    assert report == evaluate(TRUTH, PERFECT, "--json")


def test_without_java_meteor_is_unavailable(evaluate, monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = evaluate(TRUTH, PERFECT, "--json", meteor=True)
    assert report["METEOR"] is None
    assert "Java" in report["unavailable"]["METEOR"]


@pytest.fixture
def needs_java(program):
    program("java")
    pytest.importorskip("pycocoevalcap", reason="needs the java-metrics extra")


def test_meteor_is_the_reference_program(evaluate, needs_java):
    assert evaluate(TRUTH, PERFECT, "--json", meteor=True)["METEOR"] == pytest.approx(100)


def test_a_java_that_fails_is_reported_and_does_not_hang(evaluate, needs_java, monkeypatch, tmp_path):
    (tmp_path / "java").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert "failed" in evaluate(TRUTH, PERFECT, "--json", meteor=True)["unavailable"]["METEOR"]
