import pytest

from scenecaps import SceneObject
from scenecaps.pretrained.detector import distinct_objects


@pytest.mark.parametrize(
    ("label", "box", "kept"),
    [
        ("dog", (0, 0, 100, 90), False),  # the same dog
        ("dog", (0, 0, 100, 40), False),  # its front half
        ("cat", (0, 0, 100, 95), False),  # a second guess at it
        ("dog", (60, 0, 160, 100), True),  # the dog beside it
        ("frisbee", (0, 0, 100, 40), True),
    ],
)
def test_one_box_an_object(label, box, kept):
    surer = SceneObject(id=5, label="dog", box=(0, 0, 100, 100), score=0.99)
    found = distinct_objects([SceneObject(id=0, label=label, box=box, score=0.85), surer])
    assert [(item.id, item.score) for item in found] == [(0, 0.99), (1, 0.85)][: 1 + kept]
