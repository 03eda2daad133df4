"""Every documented flag, format and route is still there, and every key that a stored recipe may have."""

import json
from pathlib import Path

import pytest

from scenecaps.training.recipe import Source

from . import surface
from .running import RELEASES, of, recipe_refusal

# What a key needs beside it, in order to be valid.
NOISE = {"areas": [0.5], "found": [0.5, 0.5], "false_share": 0.1, "extra_share": 0.1}
NEEDS = {
    "cider": {"cider.epochs": 1, "cider.batch_size": 1},
    "detector_noise": {f"detector_noise.{key}": value for key, value in NOISE.items()},
    "data.validation": {"data.validation.path": "graphs.jsonl"},
}
SOURCE_KEYS = {
    "instances": {"format": "coco"},
    "verbs": {"format": "qpic"},
    "split": {"format": "karpathy", "split": "train"},
}


def assert_kept(release, section, today):
    assert list(surface.breaks(surface.stored(release)[section], today)) == []


@of(RELEASES[-1])
def test_commands_and_their_flags(release):
    assert_kept(release, "commands", surface.command_surface())


@of(RELEASES[-1])
def test_names_of_formats(release):
    assert_kept(release, "formats", surface.format_surface())


@of(RELEASES[-1])
def test_routes_and_their_fields(release, client):
    assert_kept(release, "http", surface.http_surface(client))


def refusal_of_key(part, key, value):
    """Of the smallest recipe that has this key."""
    keys = {"format": "scenecaps-recipe/1", "part": part, "data.train.path": "graphs.jsonl"}
    keys |= {"training.epochs": 1, "training.batch_size": 1}
    table, _, name = key.rpartition(".")
    keys |= NEEDS.get(table, {})
    keys |= {f"{table}.{other}": one for other, one in SOURCE_KEYS.get(name, {}).items()}
    if part == "relations" and (name == "detections" or value == "sgdet"):
        keys |= {"task": "sgdet", "data.train.detections": "found.jsonl"}
    tables = {}
    for dotted, one in ({key: value} | keys).items():
        table, _, name = dotted.rpartition(".")
        text = json.dumps(one, separators=(", ", " = "))
        tables.setdefault(table, []).append(f"{name} = {text}")
    lines = tables.pop("")
    for table, assignments in sorted(tables.items()):
        lines += [f"[[{table}]]" if table.startswith("data.") else f"[{table}]", *assignments]
    Path("recipe.toml").write_text("\n".join(lines))
    return recipe_refusal("recipe.toml")


@of(*RELEASES)
def test_keys_of_recipes(release):
    """A key or a value that no longer has a field must still be accepted, so `train` is asked about those."""
    assert refusal_of_key("captions", "search.beam_size", 2) is None
    assert "beam_sise" in refusal_of_key("captions", "search.beam_sise", 2)
    today, refused = surface.recipe_surface(), {}
    for part, keys in surface.stored(release)["recipes"].items():
        for key, facts in keys.items():
            listed = today.get(part, {}).get(key, {}).get("examples", [])
            for value in (value for value in facts["examples"] if value not in listed):
                if refusal := refusal_of_key(part, key, value):
                    refused[f"{part}: {key} = {value}"] = refusal
    assert refused == {}


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        *((one, "records") for one in ("record", "jsonl", "scenecaps")),
        *((one, "coco") for one in ("coco-instances", "COCO_captions")),
        *((one, "qpic") for one in ("ppdm", "hoi", "hoi-json")),
        *((one, "custom-prediction") for one in ("custom-predictions", "scene-graph-benchmark")),
        ("openpsg", "psg"),
        ("coco-caption-results", "caption-results"),
    ],
)
def test_a_stored_recipe_may_spell_a_format_as_convert_no_longer_does(spelling, name):
    source = Source(path="a.json", format=spelling, split="train")
    assert (source.reader_name, source.model_dump()["format"]) == (name, spelling)


OLD = {"a": {"values": 1, "required": True}, "b": {"variable": "B", "choices": ["x", "y"]}}


@pytest.mark.parametrize(
    ("members", "count"),
    [
        (OLD | {"c": {}}, 0),
        ({"a": {"values": 1}, "b": OLD["b"] | {"choices": ["x", "y", "z"]}}, 0),
        ({"a": OLD["a"]}, 1),
        (OLD | {"c": {"required": True}}, 1),
        (OLD | {"a": OLD["a"] | {"values": 2}}, 1),
        (OLD | {"a": OLD["a"] | {"choices": ["x"]}}, 1),
        (OLD | {"b": OLD["b"] | {"variable": "C"}}, 1),
        (OLD | {"b": OLD["b"] | {"required": True}}, 1),
        (OLD | {"b": OLD["b"] | {"choices": ["x"]}}, 1),
    ],
)
def test_the_comparison_allows_only_growth(members, count):
    assert len(list(surface.breaks({"f()": OLD}, {"f()": members, "g()": OLD}))) == count
