import json
import random
from pathlib import Path

import pytest
from toy_world import record


@pytest.fixture
def train(run):
    rng = random.Random(0)
    Path("graphs.jsonl").write_text("\n".join(json.dumps(record(rng)) for _ in range(40)))

    def train_recipe(recipe, out="model"):
        Path("recipe.toml").write_text(recipe)
        return run("train", "recipe.toml", "--data", ".", "--out", out)

    return train_recipe
