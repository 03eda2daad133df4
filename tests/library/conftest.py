import copy
import subprocess
from functools import cache

import pytest

from scenecaps import SceneGraph
from scenecaps.pipeline import Describer

SEEN = {
    "objects": [
        {
            "label": "cup",
            "category": "cup",
            "box": [170, 20, 410, 280],
            "score": 0.9,
            "attributes": [{"label": "white", "score": 0.8}],
        },
        {"label": "spoon", "category": "spoon", "box": [320, 60, 420, 330], "score": 0.8},
        {"label": "dining table", "category": "dining table", "box": [0, 0, 600, 400], "score": 0.9},
    ],
    "relations": [
        {"subject": 0, "predicate": "on", "object": 2, "score": 0.9},
        {"subject": 1, "predicate": "on", "object": 2, "score": 0.7},
    ],
    "setting": [{"label": "kitchen", "score": 0.7}],
}
_with_options = cache(Describer)


@pytest.fixture
def exiftool(program):
    def call(*arguments):
        return subprocess.check_output([program("exiftool"), "-q", "-overwrite_original", *arguments])

    return call


@pytest.fixture
def seen():
    """What the models find in every photo. A test may change it."""
    return copy.deepcopy(SEEN)


@pytest.fixture
def witnessed(seen):
    """The same, with objects that have no box, counts, writing, and witnesses for each part."""
    seen["objects"][1]["count"] = 2
    seen["objects"] += [
        {"label": "dog", "score": 0.7, "attributes": [{"label": "black", "score": 0.6}]},
        {"label": "dog", "score": 0.6},
        {"label": "sheep", "count": 3, "score": 0.6},
    ]
    seen["relations"].append({"subject": 1, "predicate": "belonging to", "object": 4, "score": 0.6})
    seen["kind"] = {"label": "drawing", "score": 0.8}
    seen["writing"] = [
        {"text": "C4FE", "box": [200, 100, 300, 130], "score": 0.7, "object": 0},
        {"text": "EXIT", "box": [200, 200, 300, 230], "score": 0.9},
        {"text": "EXIT", "box": [400, 300, 500, 330], "score": 0.9},
    ]
    tags = [
        seen["kind"],
        *seen["setting"],
        *(tag for one in seen["objects"] for tag in one.get("attributes", ())),
    ]
    for part in (*seen["objects"], *seen["relations"], *tags, *seen["writing"]):
        part["seen_by"] = ["reader" if "text" in part else "narrator"]
    return seen


@pytest.fixture
def described(run, monkeypatch, describer, seen):
    """The paths that reach the models, whose captioner alone is real."""
    paths = []

    def see(self, sources, photos, choices):
        paths.extend(sources)
        images = (photo.info(path) for path, photo in zip(sources, photos, strict=True))
        return [self.caption(SceneGraph.from_record(seen | {"image": image})) for image in images]

    def load(quality="balanced", neutral=False, **_):
        return (
            describer
            if (quality, neutral) == ("balanced", False)
            else _with_options(quality=quality, neutral=neutral)
        )

    monkeypatch.setattr(Describer, "_described", see)
    monkeypatch.setattr("scenecaps.load", lambda *_, **options: load(**options))
    return paths
