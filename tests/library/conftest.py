import copy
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
def seen():
    """What the models find in every photo. A test may change it."""
    return copy.deepcopy(SEEN)


@pytest.fixture
def described(run, monkeypatch, describer, seen):
    """The paths that reach the models, whose captioner alone is real."""
    paths = []

    def see(self, sources, photos, choices):
        paths.extend(sources)
        images = (
            {"path": path, "width": photo.size[0], "height": photo.size[1], "digest": photo.digest}
            for path, photo in zip(sources, photos, strict=True)
        )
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
