"""`start_from` teaches words beside the shipped networks."""

import json
import random
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance
from toy_world import BRIEF, record, write

import scenecaps
from scenecaps import SceneGraph
from scenecaps.core.errors import ModelError
from scenecaps.edits.original import with_original
from scenecaps.example import EXAMPLE
from scenecaps.formats.common.files import read_lines
from scenecaps.models.taught.graphs import add_taught
from scenecaps.models.taught.words import TaughtWords
from scenecaps.training.data import Sample
from scenecaps.training.teaching import bank, teacher
from scenecaps.training.teaching.lessons import examples_of


def recipe(part="relations", start="shipped", path="graphs.jsonl"):
    head = f'format = "scenecaps-recipe/1"\npart = "{part}"\nstart_from = "{start}"\n'
    return head + f'data.train = [{{path = "{path}"}}]\n'


@pytest.fixture(autouse=True)
def small_bank(monkeypatch):
    """The guide's test takes the whole of it."""
    whole = bank.shipped_bank()
    monkeypatch.setattr(teacher, "shipped_bank", lambda: bank.Bank(whole.ids[:100], whole.photos[:100]))


def blowing(subject="woman", target="flute", predicate="blowing into", shift=0):
    return {
        "image": {"width": 100, "height": 100},
        "objects": [
            {"label": subject, "box": [20 + shift, 10, 60 + shift, 95]},
            {"label": target, "box": [40 + shift, 25, 75 + shift, 35]},
        ],
        "relations": [[0, predicate, 1]] if predicate else [],
    }


def taught_of(graph, part="relations"):
    graph = SceneGraph.from_record(graph)
    add_taught(TaughtWords.load(Path("model"), [part]), graph, None)
    return [one.predicate for one in graph.relations] + [tag.label for tag in graph.objects[0].attributes]


def test_a_predicate_is_taught_from_labels_and_boxes(train):
    instruments = ["flute", "oboe", "trumpet"] * 3
    write(
        [
            *(blowing(target=one, shift=at) for at, one in enumerate(instruments)),
            blowing("man", "cello", "bowing"),
        ]
    )
    result = train(recipe())
    assert 'will now show the predicate "blowing into", from labels and boxes alone' in result.err
    assert 'will not show the predicate "bowing": there were too few examples' in result.err
    assert sorted(file.name for file in Path("model").glob("[!.]*")) == [
        "relations.taught.json",
        "relations.taught.safetensors",
    ]

    assert taught_of(blowing("boy", "clarinet", None)) == ["blowing into"]
    assert taught_of({"objects": ["man", "oboe"]}) == ["blowing into"]
    assert taught_of(blowing(predicate="cleaning")) == ["cleaning"]  # a person's
    for ends in (("cat", "bowl"), ("cat", "flute"), ("woman", "rake"), ("man", "cello")):
        assert taught_of(blowing(*ends, None)) == []

    write([blowing(predicate="polishing")])
    train(recipe()).assert_refused('"blowing into", which this data lacks')
    assert train(recipe(start="model")).status == 0
    assert taught_of(blowing(predicate=None)) == ["blowing into"]

    Path("model/relations.taught.safetensors").write_bytes(b"")
    with pytest.raises(ModelError, match="damaged"):
        taught_of(blowing())


def test_actions_are_taught_only_of_people(train):
    records = [blowing(shift=shift) for shift in range(5)] + [blowing("dog", "cat", "chasing")] * 3
    write(records)
    result = train(recipe("interactions"))
    assert 'will now show the action "blowing into"' in result.err and "chasing" not in result.err
    assert taught_of(blowing(predicate=None), "interactions") == ["blowing into"]
    train(recipe("attributes")).assert_refused("no attribute, finer label or word of the setting")


def test_only_a_persons_work_is_taught():
    def described(*edges):
        objects = [{"label": one, "category": one, "score": 0.9} for one in ("person", "dog", "cat")]
        relations = [{"subject": 0, "predicate": one, "object": 1, "score": 0.8} for one in edges]
        return with_original(SceneGraph.from_record({"objects": objects, "relations": relations}))

    untouched, changed, deleted = described("holding"), described("holding"), described("grooming", "with")
    changed.relations[0].predicate, changed.objects[1].label, changed.objects[2].label = (
        "grooming",
        "Rex",
        "lynx",
    )
    del deleted.relations[0]
    samples = list(map(Sample, (untouched, changed, deleted)))

    pairs = examples_of(samples, "relations")["relation"]
    (given,) = [one for one in pairs if one.said.given]
    assert ([end.label for end in given.ends], list(given.said.given)) == (["person", "dog"], ["grooming"])
    assert (
        sum(one.is_against("grooming") for one in pairs) == 5 + 1
    )  # the changed record's others, and the deletion
    names = examples_of(samples, "attributes")["name"]
    assert [(one.ends[0].label, *one.said.given) for one in names if one.said.given] == [("cat", "lynx")]


def test_a_corrected_library_changes_what_describe_says(train, describer):
    Path("photos").mkdir()
    seen, lines = describer.describe(EXAMPLE), [json.dumps({"image": "broken.jpg", "error": "cut short"})]
    for number in range(3):
        ImageEnhance.Brightness(Image.open(EXAMPLE)).enhance(0.9 + number / 10).save(f"photos/{number}.jpg")
        graph = seen.model_dump(exclude_none=True) | {"image": {"path": f"{number}.jpg"}}
        graph["image"] |= dict(zip(("width", "height"), seen.size, strict=True))
        spoon, cup = (
            next(one for one in graph["objects"] if one["category"] == name) for name in ("spoon", "cup")
        )
        cup["label"], cup["attributes"] = "demitasse", ["glazed"]
        graph |= {"setting": ["roastery"], "relations": [[spoon["id"], "nudging", cup["id"]]]}
        lines.append(json.dumps(graph))
    Path("photos/library.jsonl").write_text("\n".join(lines))
    for part in ("relations", "attributes"):
        result = train(recipe(part, path="photos/library.jsonl"))
        assert "3 with a photo" in result.err and "will not show" not in result.err

    taught = scenecaps.load("model")
    assert taught.fingerprint != describer.fingerprint
    graph = taught.describe(EXAMPLE)
    for word in ("nudging", "demitasse", "glazed", "roastery"):
        assert word in graph.caption.text
    assert "nudging" in taught.relate(graph, EXAMPLE).caption.text
    other = Image.open(EXAMPLE).crop((0, 0, 100, 100))
    ours, shipped = (one.describe(other) for one in (taught, describer))
    assert (ours.objects, ours.relations, ours.setting) == (
        shipped.objects,
        shipped.relations,
        shipped.setting,
    )


def test_a_folders_network_is_copied_or_retrained(train):
    assert train(BRIEF, "base").status == 0
    write([record(random.Random(seed)) for seed in range(8)])
    tuned = recipe(start="base") + "training = {epochs = 1, batch_size = 8}\n"
    assert "does not read training" in train(tuned).err
    assert Path("model/relations.safetensors").read_bytes() == Path("base/relations.safetensors").read_bytes()

    assert train(f"retrain = true\n{tuned}", "retrained").status == 0
    for file in Path("retrained").glob("relations.*"):
        file.unlink()
    assert train(tuned, "retrained").status == 0  # as a run that an earlier release began
    assert Path("retrained/relations.json").exists() and not Path("retrained/relations.taught.json").exists()
    train(f"retrain = true\n{recipe()}", "other").assert_refused("needs [training]")


def test_the_bank_is_small_and_holds_no_test_photo():
    never = Path(bank.__file__).parents[1] / "datasets/splits/never_train.txt.gz"
    assert not set(map(int, read_lines(never))) & set(bank.shipped_bank().ids.tolist())
    assert bank.STORED.stat().st_size < 2_000_000
