"""What a recipe reads that a data folder lacks."""

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from scenecaps.formats.common.files import expecting, open_text
from scenecaps.training.datasets.plan import PHOTOS

# Checking a recipe against its schema would import torch.
_PATH_KEYS = ("path", "instances", "verbs", "photos", "detections", "only", "exclude")
_MADE_FROM = {
    "coco/*.jsonl.gz": "--coco",
    "coco/classes.txt": "--coco",
    PHOTOS: "--coco with its photos",
    "vrd/*": "--vrd",
    "vcoco/*_annotations.json.gz": "--vcoco",
    "hico_det/*": "--hico-det",
    "factual/*": "--factual",
}


def missing_for(recipe: Path, data: Path) -> list[str]:
    """The option that gives each missing file, or its path where none does."""
    with open_text(recipe) as text:
        content = text.read()
    with expecting("a recipe", recipe):
        missing = [path for path in _paths(tomllib.loads(content), data) if not (data / path).exists()]
    return list(dict.fromkeys(map(_origin, missing)))


def _paths(recipe: dict[str, Any], folder: Path) -> Iterator[str]:
    """A run goes without an optional source that is absent, but needs every file of one that is there."""
    sources = recipe["data"]["train"] + recipe["data"].get("validation", [])
    read = (one for one in sources if not one.get("optional") or (folder / one["path"]).exists())
    values = [source.get(key) for source in read for key in _PATH_KEYS]
    for value in (*values, recipe.get("extra_labels"), recipe.get("network", {}).get("glove")):
        if value and value != "detector":
            yield from value if isinstance(value, list) else [value]


def _origin(path: str) -> str:
    return next((option for pattern, option in _MADE_FROM.items() if fnmatch(path, pattern)), path)
