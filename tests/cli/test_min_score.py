import csv
import json
from pathlib import Path

import pytest

import scenecaps
from scenecaps import SceneGraph
from scenecaps.example import EXAMPLE


def scores_of(graph):
    tags = [tag for item in graph.objects for tag in item.attributes]
    return sorted(part.score for part in (*graph.objects, *graph.relations, *graph.setting, *tags))


def test_what_is_less_sure_is_left_out(run, describer):
    whole = describer.describe(EXAMPLE)
    least = max(item.score for item in whole.objects)
    assert scores_of(whole)[0] < least
    graph = SceneGraph.from_record(
        json.loads(run("describe", "--example", "--min-score", least, "--json").out)
    )
    assert graph.objects and scores_of(graph)[0] >= least
    assert all(part.score >= least for part in graph.caption.told)
    assert graph == describer.describe(EXAMPLE, min_score=least)
    assert graph.model != whole.model


@pytest.mark.parametrize("least", [-0.1, 80, float("nan")])
def test_a_score_is_from_0_to_1(run, describer, least):
    result = run("describe", "--example", f"--min-score={least}")
    assert result.status and "Traceback" not in result.err
    with pytest.raises(scenecaps.ScenecapsError, match="from 0 to 1"):
        describer.describe(EXAMPLE, min_score=least)


@pytest.mark.models
def test_the_reasons_for_a_review_are_in_words_and_in_csv(run):
    assert "Review: nothing was found" in run("describe", "--example", "--min-score", 1).out
    run("describe", "--example", "--min-score", 1, "--format", "csv", "--out", "out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["review"] == "nothing was found"


@pytest.mark.models
def test_a_table_without_that_column_carries_on_without_it(run):
    Path("out.csv").write_text("path,caption,triplets,model,error\n", encoding="utf-8-sig")
    assert run("describe", "--example", "--format", "csv", "--out", "out.csv").status == 0
    assert [len(row) for row in csv.reader(Path("out.csv").read_text().splitlines())] == [5, 5]
