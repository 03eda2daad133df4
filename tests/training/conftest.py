import json
import random
from pathlib import Path

import pytest
from PIL import Image
from toy_world import COLOURS, pictured, record

from scenecaps import SceneGraph


@pytest.fixture
def train(run):
    rng = random.Random(0)
    Path("graphs.jsonl").write_text("\n".join(json.dumps(record(rng)) for _ in range(40)))

    def train_recipe(recipe, out="model"):
        Path("recipe.toml").write_text(recipe)
        return run("train", "recipe.toml", "--data", ".", "--out", out)

    return train_recipe


@pytest.fixture
def coloured(train):
    """Two equal graphs, whose photos differ in colour."""
    for colour in COLOURS:
        Image.new("RGB", (64, 64), colour).save(f"{colour}.png")
    return [SceneGraph.from_record(pictured(colour)) for colour in COLOURS]
