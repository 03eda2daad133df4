"""From the downloads to a caption, through the recipes of the shipped weights."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from accelerate.state import AcceleratorState
from made_up_downloads import HELD_OUT_WORD, write_downloads

from scenecaps.models.model_folder import PARTS, has_part

RECIPES = Path(__file__).parents[2] / "recipes"
# By the pattern of a key, so that a new recipe needs no entry.
SHRUNK = {r"\w*width": 16, r"\w*heads": 2, r"\w*layers": 1, "epochs": 1, r"min_\w*count": 1}


def shrink(recipe):
    text = recipe.read_text(encoding="utf-8")
    for key, value in SHRUNK.items():
        text = re.sub(rf"\b({key}) = [1-9][\d_]*\b", rf"\1 = {value}", text)
    recipe.write_text(text, encoding="utf-8")


def commands_of(shell, *script):
    """The script's calls of scenecaps. They are only noted, since a process for each would take too long."""
    stand_in = Path("bin/scenecaps").absolute()
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$@" >> calls.txt\n')
    stand_in.chmod(0o755)
    path = f"{stand_in.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run([shell, *script], env=os.environ | {"PATH": path}, check=True)
    return [line.split() for line in Path("calls.txt").read_text().splitlines()]


def test_the_shipped_recipes_run_from_the_downloads_to_a_caption(run, program):
    shutil.copytree(RECIPES, "recipes")
    for recipe in Path("recipes").glob("*.toml"):
        shrink(recipe)
    prepared = run("prepare", *write_downloads("downloads"), "--out", "data")
    assert prepared.status == 0, prepared.err

    for command in commands_of(program("sh"), "recipes/rebuild.sh", "data", "model"):
        if command[0] == "train":
            assert re.search(rf" {Path(command[1]).name} +can run", prepared.out)
        AcceleratorState._reset_state(reset_partial_state=True)  # recipes differ in their precision
        result = run(*command)
        assert result.status == 0, f"{command}: {result.err}"
    for part in PARTS:
        assert has_part(Path("model"), part)
        assert HELD_OUT_WORD not in Path(f"model/{part}.json").read_text(encoding="utf-8")

    objects = [{"label": "person", "box": [20, 10, 70, 70]}, {"label": "horse", "box": [40, 40, 140, 90]}]
    image = {"path": "data/photos/coco/000000000081.jpg", "width": 200, "height": 100}
    Path("boxes.json").write_text(json.dumps({"image": image, "objects": objects}))
    related = run("relate", "boxes.json", "--model", "model", "--out", "graph.jsonl")
    assert related.status == 0, related.err
    captioned = run("caption", "graph.jsonl", "--model", "model", "--json")
    assert captioned.status == 0, captioned.err
    assert json.loads(captioned.out)["caption"]["text"]
