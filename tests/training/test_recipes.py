"""The recipes in recipes/, and the commands of the guide to one's own data."""

import json
import random
import re
import shlex
import shutil
from pathlib import Path

import pytest
from released.code_blocks import every_version
from vg150_files import LABELS, write_vg150

import scenecaps
from scenecaps import SceneGraph, read_records
from scenecaps.example import EXAMPLE
from scenecaps.training.recipe import read_recipe

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.parametrize("task", ["predcls", "sgcls", "sgdet"])
def test_the_vg150_recipes_run_from_the_h5_file_to_a_report(run, task):
    write_vg150("data/vg150", train=10, test=4, photos=True)
    rng = random.Random(0)
    Path("data/glove").mkdir()
    lines = [" ".join([word, *(f"{rng.gauss():.3f}" for _ in range(200))]) for word in LABELS]
    Path("data/glove/glove.6B.200d.txt").write_text("\n".join(lines))
    for split in ("train", "test"):
        run("convert", "data/vg150", "--from", "vg150", "--split", split, "--out", f"{split}.jsonl")
        found = list(read_records(f"{split}.jsonl"))
        for item in (item for graph in found for item in graph.objects):
            item.box, item.score = tuple(value + 0.25 for value in item.box), rng.uniform(0.5, 1)
        Path(f"data/vg150/detections-{split}.jsonl").write_text("\n".join(map(SceneGraph.to_json, found)))

    result = run("train", REPOSITORY / f"recipes/vg150-{task}.toml", "--data", "data", "--out", "model")
    assert result.status == 0, result.err
    settings = json.loads(Path("model/relations.json").read_text())["settings"]
    assert (settings["label_size"], settings["visual_size"]) == (200, 768)

    options = ["--detections", "data/vg150/detections-test.jsonl"] * (task == "sgdet")
    options += ["--task", task, "--top", "100", "--all-predicates", "--photos", "data/vg150/VG_100K"]
    assert run("relate", "test.jsonl", "--model", "model", "--out", "found.jsonl", *options).status == 0
    if task == "sgcls":
        # The photos are noise, so the labels are guesses. With the true ones back, the rest must be right.
        found = list(read_records("found.jsonl"))
        for graph, truth in zip(found, read_records("test.jsonl"), strict=True):
            for item, true in zip(graph.objects, truth.objects, strict=True):
                assert item.label in LABELS and 0 < item.score < 1
                item.label = item.category = true.label
        Path("found.jsonl").write_text("\n".join(map(SceneGraph.to_json, found)))
    files = ["--truth", "test.jsonl", "--predicted", "found.jsonl", "--train", "train.jsonl"]
    report = json.loads(run("evaluate", "relations", *files, "--json").out)
    assert report["protocol"]["task"] == task
    # An image has at most 20 pairs of 4 predicates, so with the right labels the top 100 hold every triplet.
    assert report["ng-R@100"] == 100


def test_the_paper_form_changes_none_of_the_papers_defaults():
    recipe = read_recipe(REPOSITORY / "recipes/vrd-paper.toml")
    loss, network, output = recipe.loss, recipe.network, recipe.output
    assert (loss.positive_margin, loss.negative_margin, loss.negative_weight) == (0.8, 0.2, 0.15)
    assert (loss.group_power, output.scoring, output.rare_power, output.seen_factor) == (0, "length", 0, 1)
    assert not network.label_context and not network.overlap_features


def workshop_record(rng):
    """A clamp grips the plank if they touch, and lies beside it if not."""
    x, y, grips = rng.uniform(100, 300), rng.uniform(100, 300), rng.random() < 0.5
    left = x - 20 if grips else x - 90
    return {
        "image": {"id": rng.getrandbits(40), "width": 640, "height": 480},
        "objects": [
            {"label": "clamp", "box": [left, y, left + 50, y + 60]},
            {"label": "plank", "box": [x, y, x + 300, y + 50]},
        ],
        "relations": [{"subject": 0, "predicate": "gripping" if grips else "next to", "object": 1}],
    }


@pytest.mark.parametrize("version", [name for name in every_version() if name.startswith("own-data ")])
def test_the_guide_to_ones_own_data(run, version):
    guide = "".join(f"```{language}\n{code}```\n" for language, code in every_version()[version])
    rng = random.Random(0)
    Path("workshop").mkdir()
    shutil.copy(EXAMPLE, "photo.jpg")
    for name, count in (("train", 60), ("test", 20)):
        records = [workshop_record(rng) for _ in range(count)]
        Path(f"workshop/{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    for recipe in re.findall(r"```toml\n(.*?)```", guide, re.DOTALL):
        Path(re.match(r"# (\S+)", recipe)[1]).write_text(recipe)

    recalls = []
    for command in re.findall(r"^scenecaps (.*)", guide.replace("\\\n", ""), re.MULTILINE):
        result = run(*shlex.split(command))
        assert result.status == 0, result.err
        if command.startswith("evaluate"):
            recalls.append(json.loads(run(*shlex.split(command), "--json").out)["R@20"])
    assert recalls == [100, 100]

    gripping = next(one for one in records if one["relations"][0]["predicate"] == "gripping")
    typed = SceneGraph.from_record(gripping | {"relations": []})
    tuned = scenecaps.load("fine-tuned")
    assert [edge.predicate for edge in tuned.relate(typed).relations] == ["gripping"]
    assert "wearing" in tuned.perceiver.relations.settings.predicates


def test_the_sg2caps_paper_recipe_runs_from_karpathys_file_to_a_caption(run):
    Path("coco/val2014").mkdir(parents=True)
    shutil.copy(EXAMPLE, "coco/val2014/cup.jpg")
    entry = {"filepath": "val2014", "filename": "cup.jpg", "sentences": [{"raw": "A cup on a table."}] * 5}
    splits = ["train", "restval", "val"]
    images = [entry | {"cocoid": number, "split": split} for number, split in enumerate(splits, 1)]
    Path("coco/dataset_coco.json").write_text(json.dumps({"dataset": "coco", "images": images}))
    recipe = (REPOSITORY / "recipes/sg2caps-paper.toml").read_text()
    recipe = re.sub(r"width = \d+", "width = 32", recipe).replace("rate = 0.0005", "rate = 0.03")
    Path("recipe.toml").write_text(recipe.replace("epochs = 20", "epochs = 100", 1))  # an epoch is one step
    result = run("train", "recipe.toml", "--data", ".", "--out", "model")
    assert result.status == 0, result.err
    assert "table" in json.loads(Path("model/captions.json").read_text())["settings"]["objects"]
    graph = scenecaps.load("model").describe(EXAMPLE)
    assert graph.caption.text == "A cup on a table."
    assert "<and>" not in graph.to_json()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("part", "label"),
    [
        ("attributes", "black"),
        ("relations", "sitting on"),
        ("interactions", "holding"),
        ("captions", "red"),
    ],
)
def test_a_recipe_as_people_save_it_equals_the_clean_one(tmp_path, part, label, encoding):
    keys = {
        "attributes": "[sampling]\nonly = [LABEL]",
        "relations": "[output]\nneeds_contact = [LABEL]\none_subject = [LABEL]\nwording = {LABEL = LABEL}",
        "interactions": "[output]\nhidden_attributes = [LABEL]",
        "captions": "[search]\nonly_from_graph = [LABEL]\n[assembly]\nwords = {LABEL = LABEL}",
    }
    text = (
        f'format = "scenecaps-recipe/1"\npart = "{part}"\n[[data.train]]\npath = "a.jsonl"\n'
        f"[training]\nepochs = 1\nbatch_size = 1\n{keys[part]}\n"
    )
    (tmp_path / "clean.toml").write_text(text.replace("LABEL", f'"{label}"'))
    typed = text.replace("LABEL", f'" {label.title()} "').replace("\n", "\r\n\r\n")
    (tmp_path / "typed.toml").write_bytes(typed.encode(encoding))
    assert read_recipe(tmp_path / "typed.toml") == read_recipe(tmp_path / "clean.toml")
