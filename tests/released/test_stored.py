"""What users stored with a release opens whole."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import scenecaps

from . import toy
from .running import RELEASES, of, recipe_refusal, succeed


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_holds(new, old, place="record"):
    """Every stored value is there. A later release may add fields, and name a later format."""
    if isinstance(old, dict):
        for name in old.keys() - {"format"}:
            assert name in new, f"{place}.{name} is lost"
            assert_holds(new[name], old[name], f"{place}.{name}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for number, (one, other) in enumerate(zip(new, old, strict=True)):
            assert_holds(one, other, f"{place}[{number}]")
    else:
        assert new == old, place


@pytest.fixture
def records(release):
    """One with every field and some unknown ones, one of `describe`, an error, and one of `relate --top`."""
    return lines_of(Path("records.jsonl").read_text(encoding="utf-8"))


@of("c411caa")
def test_records_are_read_and_written_whole(records):
    graphs = list(scenecaps.read_records("records.jsonl"))
    assert_holds([json.loads(graph.to_json()) for graph in graphs], records)
    assert_holds(lines_of(succeed("convert", "records.jsonl", "--out", "-").out), records)
    assert graphs[0].objects[0].attributes[0].role == "agent" and graphs[0].album == records[0]["album"]
    assert [bool(graph.error) for graph in graphs] == [False, False, True, False]


@of("c411caa")
def test_a_new_caption_changes_nothing_else_of_a_record(records):
    good = [record for record in records if "error" not in record]
    Path("good.jsonl").write_text("\n".join(map(json.dumps, good)))
    captioned = lines_of(succeed("caption", "good.jsonl", "--json").out)
    assert_holds(captioned, [{name: one[name] for name in one.keys() - {"caption", "model"}} for one in good])
    assert all(record["caption"]["text"] for record in captioned)


@pytest.mark.parametrize("name", ["gqa", "sgg-benchmark", "sgbench", "caption-results"])
@of("c411caa")
def test_an_export_is_read_back(records, name):
    def triplets(record):
        labels = {item["id"]: item["label"] for item in record["objects"]}
        edges = record["relations"]
        return sorted((labels[edge["subject"]], edge["predicate"], labels[edge["object"]]) for edge in edges)

    reader = "psg" if name == "sgbench" else name
    (record,) = lines_of(succeed("convert", f"exports/{name}.json", "--from", reader, "--out", "-").out)
    if name == "caption-results":
        assert record["caption"]["text"] == records[0]["caption"]["text"]
    else:
        assert triplets(record) == triplets(records[0])


def library_rows(name, *, whole_lines=False):
    """Each row with its photo's name."""
    text = Path(name).read_text(encoding="utf-8-sig")
    text = text.rpartition("\n")[0] if whole_lines else text
    if name.endswith(".csv"):
        return [(Path(row["path"]).stem, row) for row in csv.DictReader(text.splitlines(), strict=True)]
    return [(Path(record["image"]["path"]).stem, record) for record in lines_of(text)]


@pytest.mark.parametrize(
    ("name", "options"),
    [("library.jsonl", ["--xmp"]), ("library.csv", ["--format", "csv"])],
    ids=["json", "csv"],
)
@of("c411caa")
def test_a_half_finished_library_is_carried_on(release, name, options):
    """Whatever weights wrote it. Photo a was edited, b failed, c is done, d is half written and e is new."""
    before = dict(library_rows(name, whole_lines=True))
    assert list(before) == ["a", "b", "c"] and toy.BY_HAND in str(before["a"]["caption"])
    sidecars = {file: file.read_bytes() for file in Path("photos").glob("*.xmp")}
    shutil.copy("photos/e.jpg", "photos/b.jpg")

    succeed("describe", "photos", "--out", name, *options)

    rows = library_rows(name)
    assert sorted(photo for photo, _ in rows) == ["a", "b", "c", "d", "e"]
    assert all(row["caption"] and not row.get("error") for _, row in rows)
    assert_holds(dict(rows), {photo: before[photo] for photo in ("a", "c")})
    assert sidecars and {file: file.read_bytes() for file in sidecars} == sidecars


def assert_sees_colours(describer):
    """The graphs of the red and the blue photos are equal, so only the photo can tell."""
    for truth in toy.things():
        graph = describer.relate(toy.bare(truth, photo=True))
        assert truth.objects[0].attributes[0].label in [tag.label for tag in graph.objects[0].attributes]
        assert [tag.label for tag in graph.setting] == [truth.setting[0].label]


def assert_learned_captions(describer):
    if Path("data/choices.jsonl").exists():  # a captioner with a copy head learns what to tell, and no words
        for graph in describer.caption_all(toy.choices()):
            assert [part.label for part in graph.caption.told] == ["gizmo"], graph.caption.text
        return
    assert {"gizmo", "widget"} <= set(describer.vocabulary["objects"])
    for graph in describer.caption_all(toy.things()):
        assert toy.MARK in toy.words(graph), graph.caption.text


def assert_learned_relations(model):
    for truth, graph in zip(toy.things(), toy.ranked(model, toy.things(), "--top", 1), strict=True):
        (edge,) = graph.relations
        assert (edge.subject, edge.predicate, edge.object) == (0, truth.relations[0].predicate, 1)


def assert_stored_scores(model):
    stored, today = json.loads(Path("model-answers.json").read_text()), toy.answers(model)
    for kind, graphs in stored.items():
        tolerance = 0.05 if "photo" in kind else 0.01  # the image encoder rounds differently on other CPUs
        assert today[kind] == [pytest.approx(scores, abs=tolerance) for scores in graphs], kind


@of(*RELEASES)
def test_every_part_of_a_model_folder_is_used(release):
    describer = scenecaps.load("model")
    assert_stored_scores("model")
    assert_sees_colours(describer)
    assert_learned_captions(describer)
    assert describer.describe(max(Path("photos").glob("*.jpg"))).caption.text


def train(recipe, out):
    succeed("train", f"recipes/tiny/{recipe}.toml", "--data", "data", "--out", out)


@of(*RELEASES)
def test_a_model_folder_is_fine_tuned(release):
    train("tuned-relations", "tuned")
    train("tuned-captions", "tuned")
    assert_learned_relations("tuned")
    assert_learned_captions(scenecaps.load("tuned"))


@pytest.mark.parametrize(
    ("release", "part"),
    [("c411caa", "relations"), ("c411caa", "captions"), ("e0ad189", "captions")],
    indirect=["release"],
)
def test_an_interrupted_run_resumes(release, part):
    stopped = json.loads(Path("stopped.json").read_text())[part]
    done, unbroken = stopped["done"], stopped["unbroken losses"]

    train(f"stopped-{part}", f"stopped-{part}")

    losses = toy.loss_curve(f"stopped-{part}")
    assert list(losses) == list(range(done + 1, len(unbroken) + 1))
    assert losses[done + 1] < unbroken[done] + (unbroken[0] - unbroken[done]) / 3, (
        "the weights are fresh ones"
    )
    if part == "relations":
        assert_learned_relations("stopped-relations")
    else:
        assert_learned_captions(scenecaps.load("stopped-captions"))


@of("c411caa")
def test_recipes_train_all_four_parts(release):
    for part in toy.PARTS:
        train(part, "trained")
    describer = scenecaps.load("trained")
    assert_learned_relations("trained")
    assert_sees_colours(describer)
    assert_learned_captions(describer)
    twirling, dozing = (describer.relate(toy.bare(graph, photo=False)) for graph in toy.people())
    assert "0 twirling 1" in toy.scores(twirling) and "0 dozing" not in toy.scores(twirling)
    assert "0 dozing" in toy.scores(dozing) and "0 twirling 1" not in toy.scores(dozing)


@of("c411caa")
def test_a_recipe_fine_tunes_the_shipped_model(release):
    train("tuned-shipped", "tuned")
    (ranked,) = toy.ranked("tuned", toy.things()[:1], "--top", 10_000, "--all-predicates")
    assert {"tops", "props"} < {edge.predicate for edge in ranked.relations}


@of(*RELEASES)
def test_the_recipes_that_came_with_a_release_are_accepted(release):
    refusals = {recipe.name: recipe_refusal(recipe) for recipe in Path("recipes/shipped").glob("*.toml")}
    assert refusals and refusals == dict.fromkeys(refusals)
