"""A record that follows its photo's metadata. What a person has typed over in the record stays."""

import math
from collections.abc import Iterator, Sequence

from scenecaps.core import boxes
from scenecaps.core.graph import Face, SceneGraph, SceneObject, Tagged
from scenecaps.edits.work import FROM_TAGS
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities

HELD = 0.6  # of a face, inside the box of its owner
_NEVER = 1e6


def with_tags(graph: SceneGraph, tagged: Tagged) -> SceneGraph:
    """A copy with this date and place, and with the names of these faces. Its caption is as it was."""
    graph = graph.model_copy(deep=True)
    assert graph.image
    old, new = graph.image.as_tagged or Tagged(), tagged.model_copy(deep=True)
    for name in FROM_TAGS:
        if getattr(graph.image, name) == getattr(old, name):
            setattr(graph.image, name, getattr(new, name))
    objects, unplaced = {item.id: item for item in graph.objects}, list(new.faces or ())
    for face in (face for face in old.faces or () if face.object in objects):
        item = objects[face.object or 0]
        if same := next((one for one in unplaced if (one.name, one.box) == (face.name, face.box)), None):
            same.object = item.id  # even if its name was changed or taken away here
            unplaced.remove(same)
        elif item.name == face.name:
            item.name = None
    taken = {face.object for face in new.faces or ()}
    for face, item in _holders([one for one in unplaced if one.box], graph, taken):
        if not identities(graph)[item.id].name:
            item.name = face.name
        face.object = item.id
    graph.image.as_tagged = None if new == Tagged() else new
    return graph


def _holders(
    faces: Sequence[Face], graph: SceneGraph, taken: set[int | None]
) -> Iterator[tuple[Face, SceneObject]]:
    """A baby's face is in its mother's box too, so all faces are given out together."""
    known = identities(graph)
    kinds = {id_: entry.kind for id_, (label, _) in known.items() if (entry := lexicon().head(label or ""))}
    free = [
        item
        for item in graph.objects
        if kinds.get(item.id) in ("person", "animal") and not item.count and item.id not in taken
    ]
    faces = [one for one in faces if one.name not in (name for _, name in known.values())]
    if not (faces and free and graph.size):
        return
    from scipy.optimize import linear_sum_assignment

    is_sole = len(faces) == 1 == sum(kind == "person" for kind in kinds.values())
    costs = [[_misfit(face, item, kinds[item.id], graph.size, is_sole) for item in free] for face in faces]
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        if costs[row][column] < _NEVER:
            yield faces[row], free[column]


def _misfit(face: Face, item: SceneObject, kind: str, size: tuple[int, int], is_sole: bool) -> float:
    """A head is at the top of its body, and not a tiny part of it. Owners mark their dogs' as faces too."""
    assert face.box
    if face.is_pet and kind == "person":
        return _NEVER
    if not item.box:
        return 2.0 if is_sole and kind == "person" else _NEVER
    x1, y1, x2, y2 = box = boxes.fractions(item.box, size)
    if boxes.share_inside(face.box, box) < HELD:
        return _NEVER
    aside = (face.box[0] + face.box[2] - x1 - x2) / 2 / (x2 - x1)
    below = max(face.box[1] - y1, 0) / (y2 - y1)
    return (
        math.hypot(aside / 2, below)
        + 0.1 * math.log(boxes.area(box) / boxes.area(face.box))
        + 0.1 * (kind == "animal" and not face.is_pet)
    )
