import json
import random
from pathlib import Path

import pytest
from accelerate.state import AcceleratorState
from toy_world import record


@pytest.fixture(autouse=True)
def fresh_process():
    """Accelerate keeps the first run's precision for the life of a process."""
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture
def train(run):
    rng = random.Random(0)
    Path("graphs.jsonl").write_text("\n".join(json.dumps(record(rng)) for _ in range(40)))

    def train_recipe(recipe, out="model"):
        Path("recipe.toml").write_text(recipe)
        return run("train", "recipe.toml", "--data", ".", "--out", out)

    return train_recipe
