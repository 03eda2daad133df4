import json
import random
from pathlib import Path

import pytest
from safetensors.torch import load_file

import scenecaps
from scenecaps import SceneGraph
from scenecaps.formats.files import read_lines
from scenecaps.training import checkpoints
from scenecaps.training.data import read_data
from scenecaps.training.recipe import read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"
COMMON = """
format = "scenecaps-recipe/1"
data.train = [{path = "graphs.jsonl"}]
training = {epochs = 12, batch_size = 8, learning_rate = 0.01, checkpoint_steps = 2}
"""
RELATIONS = f"""{COMMON}
part = "relations"
network = {{entity_width = 16, primary_capsules = 4, capsule_size = 8}}
"""
CAPTIONS = f"""{COMMON}
part = "captions"
network = {{width = 32, attention_width = 16, dropout = 0.1}}
"""


def record(rng):
    """A gizmo tops or props a widget, as its box says, and the caption follows the relation."""
    x, above = rng.uniform(0, 50), rng.random() < 0.5
    predicate = "tops" if above else "props"
    return {
        "image": {"width": 100, "height": 100},
        "objects": [
            {"label": "gizmo", "box": [x, 10, x + 30, 40] if above else [x, 60, x + 30, 90]},
            {"label": "widget", "box": [x, 40, x + 40, 60]},
        ],
        "relations": [{"subject": 0, "predicate": predicate, "object": 1}],
        "references": [f"A gizmo {predicate} a widget."],
    }


@pytest.fixture
def train(run):
    rng = random.Random(0)
    Path("graphs.jsonl").write_text("\n".join(json.dumps(record(rng)) for _ in range(40)))

    def train_recipe(recipe, out="model"):
        Path("recipe.toml").write_text(recipe)
        return run("train", "recipe.toml", "--data", ".", "--out", out)

    return train_recipe


def test_both_parts_learn_new_words(train):
    assert (train(RELATIONS).status, train(CAPTIONS).status) == (0, 0)
    describer, rng = scenecaps.load("model"), random.Random(1)
    for truth in (record(rng) for _ in range(10)):
        graph = describer.relate(SceneGraph.from_record(truth | {"relations": []}), top=1)
        assert (
            graph.relations[0].model_dump(include={"subject", "predicate", "object"}) == truth["relations"][0]
        )
        assert describer.caption(graph).caption.text == truth["references"][0]


@pytest.mark.parametrize(("recipe", "part"), [(RELATIONS, "relations"), (CAPTIONS, "captions")])
def test_a_resumed_run_equals_an_unbroken_one(train, monkeypatch, recipe, part):
    train(recipe, "unbroken")
    save = checkpoints.Checkpoint.save

    def save_then_stop(self, network, optimizer, step):
        save(self, network, optimizer, step)
        if step == 8:  # in the middle of the second epoch
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoint, "save", save_then_stop)
        assert train(recipe).status != 0
    assert "Resuming after step 8" in train(recipe).err
    resumed, unbroken = (load_file(f"{out}/checkpoints/{part}.safetensors") for out in ("model", "unbroken"))
    assert all(resumed[name].equal(tensor) for name, tensor in unbroken.items())


def test_another_recipe_does_not_overwrite_a_model(train):
    train(RELATIONS)
    train(RELATIONS.replace("0.01", "0.02")).assert_refused("another recipe")


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (RELATIONS.replace("entity_width", "entity_widht"), "recipe.toml: network.entity_widht"),
        (RELATIONS.replace("graphs.jsonl", "gone.jsonl"), "gone.jsonl"),
        (COMMON, "needs part"),
        ("part = ", "recipe.toml"),
    ],
)
def test_a_bad_recipe_is_named(train, recipe, cause):
    train(recipe).assert_refused(cause)


@pytest.mark.parametrize("name", ["relations.toml", "captions.toml"])
def test_no_shipped_model_trains_on_a_test_photo(data_folder, name):
    samples, _ = read_data(read_recipe(RECIPES / name).data, data_folder)
    images = [sample.graph.image for sample in samples]
    trained = {str(getattr(image, "coco_id", image.id)) for image in images}
    assert len(trained) > 3000
    assert not trained & {str(int(line)) for line in read_lines(data_folder / "never_train.txt")}
