"""Small pictures of a library's photos and of their objects."""

import io
from pathlib import Path

from PIL import Image

from scenecaps.core import boxes
from scenecaps.core.boxes import Corners
from scenecaps.core.graph import SceneGraph
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities
from scenecaps.photos.identity import as_described
from scenecaps.photos.pixels import open_photo

CARD, CROP = (400, 300), (320, 320)  # pixels, at most
HEAD = 0.3  # of a body's height
ROOM = 0.05  # of the photo, around a head; of its box, around an object
BYSTANDER = 0.1  # of the largest body's area


def card_picture(photo: Path, graph: SceneGraph) -> bytes:
    """In a card's shape, cut so that the heads stay in view."""
    image, heads = as_described(open_photo(photo, CARD[0]), graph).image, _heads(graph)
    scale = min(image.width / CARD[0], image.height / CARD[1])
    width, height = CARD[0] * scale / image.width, CARD[1] * scale / image.height
    left, top = _start([one[::2] for one in heads], width), _start([one[1::2] for one in heads], height)
    return _jpeg(image, (left, top, left + width, top + height), CARD)


def object_picture(photo: Path, graph: SceneGraph, box: Corners) -> bytes:
    """`box` is in fractions of the photo."""
    x1, y1, x2, y2 = box
    across, down = ROOM * (x2 - x1), ROOM * (y2 - y1)
    image = as_described(open_photo(photo, round(CROP[0] / max(x2 - x1, y2 - y1, 0.2))), graph).image
    return _jpeg(image, (x1 - across, y1 - down, x2 + across, y2 + down), CROP)


def _heads(graph: SceneGraph) -> list[Corners]:
    """The named faces, or else the tops of people and animals. The largest comes first."""
    faces = (graph.image and graph.image.as_tagged and graph.image.as_tagged.faces) or ()
    if named := [face.box for face in faces if face.box]:
        return sorted(named, key=boxes.area, reverse=True)
    known, bodies = identities(graph), []
    for item in graph.objects:
        entry = lexicon().head(known[item.id].label or "")
        if item.box and graph.size and entry and entry.kind in ("person", "animal"):
            bodies.append(boxes.fractions(item.box, graph.size))
    bodies.sort(key=boxes.area, reverse=True)
    main = (one for one in bodies if boxes.area(one) >= BYSTANDER * boxes.area(bodies[0]))
    return [(x1, y1, x2, y1 + HEAD * (y2 - y1)) for x1, y1, x2, y2 in main]


def _start(heads: list[tuple[float, ...]], length: float) -> float:
    """Where a window begins on one axis: as near the middle as the heads allow, and the first ones most."""
    start = (1 - length) / 2
    for low, high in reversed(heads):
        start = min(max(start, high + ROOM - length), low - ROOM)
    return max(min(start, 1 - length), 0)


def _jpeg(image: Image.Image, part: Corners, size: tuple[int, int]) -> bytes:
    left, top, right, bottom = (
        round(min(max(share, 0), 1) * side) for share, side in zip(part, image.size * 2, strict=True)
    )
    cut, file = image.crop((left, top, max(right, left + 1), max(bottom, top + 1))), io.BytesIO()
    cut.thumbnail(size)
    cut.save(file, "JPEG", quality=85)
    return file.getvalue()
