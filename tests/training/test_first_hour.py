"""The commands of the two pages for a researcher's first hour, on made-up downloads."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from made_up_downloads import TEST, write_downloads

from scenecaps import read_records

REPOSITORY = Path(__file__).parents[2]

pytestmark = pytest.mark.models


@pytest.fixture
def follow(run):
    """Types a page's commands, and gives each one's result by the words of the command."""
    write_downloads("downloads")
    shutil.copytree(REPOSITORY / "recipes", "recipes")

    def follow_page(page):
        text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
        results = {}
        for command in re.findall(r"^\$ scenecaps (.*)", text, re.MULTILINE):
            results[command] = run(*shlex.split(command))
            assert results[command].status == 0, f"{command}: {results[command].err}"
        return results

    return follow_page


def reports(run, results, kind):
    commands = (command for command in results if command.startswith(f"evaluate {kind}"))
    return [json.loads(run(*shlex.split(command), "--json").out) for command in commands]


def test_from_vrds_download_to_its_table(run, follow):
    results = follow("vrd.md")
    capsules, unconstrained, frequency, shipped = reports(run, results, "relations")
    # In the made-up scenes the two labels decide the predicate.
    assert capsules["R@50"] == unconstrained["ng-R@50"] == frequency["R@50"] == 100
    assert capsules["protocol"]["task"] == "predcls"
    assert capsules["protocol"]["validation_set"] is False

    # The shipped weights spell their predicates otherwise, and one warning covers all the photos.
    assert shipped["R@50"] < frequency["R@50"]
    assert any("cannot hit" in note for note in shipped["notes"])
    (warned,) = (result.err for command, result in results.items() if command.endswith("--out shipped.jsonl"))
    assert warned.count("warning:") == 1


def test_from_cocos_annotations_to_scored_captions(run, follow):
    for photos in ("train2014", "val2014"):
        shutil.rmtree(Path("downloads/coco", photos))
    recipe = Path("recipes/sg2caps-small.toml")
    # An epoch is one step here.
    recipe.write_text(re.sub(r"epochs = \d+", "epochs = 40", recipe.read_text()))

    results = follow("coco-captions.md")
    (graph,) = read_records("coco-captions.jsonl")
    assert graph.image.id == str(TEST)
    assert graph.relations
    # Only the training captions end so, and the graph has neither the colour nor the place.
    assert graph.caption.text == "A man riding a brown horse on a beach."
    (scores,) = reports(run, results, "captions")
    assert scores["BLEU-1"] == pytest.approx(100 * 7 / 9)  # all words but "on" and "beach"
    (faithfulness,) = reports(run, results, "faithfulness")
    assert (faithfulness["added"], faithfulness["by_rules"]) == (100, 0)
