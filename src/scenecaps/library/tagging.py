"""Reading what a photo and its sidecars say of it: a record's `image.as_tagged`."""

import logging
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from scenecaps.core.boxes import Corners
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import Face, SceneGraph, Tagged
from scenecaps.edits.rules import undone
from scenecaps.edits.tags import with_tags
from scenecaps.formats.xmp import tags
from scenecaps.formats.xmp.embedded import for_sidecar
from scenecaps.formats.xmp.packet import Packet
from scenecaps.library.correcting import Corrector
from scenecaps.library.sidecars.origins import Folder
from scenecaps.library.sidecars.xmp import XmpSidecars, origins_in
from scenecaps.library.towns import place_at
from scenecaps.photos.identity import Picture, photo_stamp
from scenecaps.photos.metadata import metadata_of
from scenecaps.photos.orientation import turn_between

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


def stamp_of(photo: str, partners: Iterable[str] = ()) -> str:
    """It changes with the photo and with any of its sidecars."""
    stems = (photo, os.path.splitext(photo)[0], *partners)  # noqa: PTH122
    files = (photo, *filter(os.path.exists, (stem + end for stem in stems for end in (".xmp", ".XMP"))))
    return f"{zlib.crc32(ascii(list(map(photo_stamp, files))).encode()):08x}"


class TagReader:
    def __init__(self, *, only_faces: bool) -> None:
        """Dates, places and words are for a library."""
        self._only_faces, self._warned = only_faces, set[str]()
        self._folder = lru_cache(lambda folder: Folder(folder, origins_in(folder)))

    def read(self, graph: SceneGraph, photo: Path) -> Tagged | None:
        """None if a file cannot be read, so that what was known stays."""
        try:
            metadata = metadata_of(photo)
            own = for_sidecar(metadata.packets)
            sidecars = XmpSidecars(graph, photo, self._folder(photo.parent)).of_the_owner(own)
        except (ScenecapsError, OSError) as error:
            if not self._only_faces and (cause := str(error).removeprefix(str(photo))) not in self._warned:
                self._warned.add(cause)
                logger.warning("%s; its date, place and names are not read", error)
            return None

        def changed(read: Callable[[Packet], Value]) -> list[Value]:
            return [value for value in map(read, sidecars) if value != read(own)]

        def latest(read: Callable[[Packet], Value]) -> Value:
            return [*changed(read), read(own)][0]

        turn = Picture.of(graph).turn
        orientation = next(one for one in range(1, 9) if turn_between(metadata.orientation, one) == turn)
        faces = [_face(region, orientation, graph.size) for region in latest(tags.regions_of)] or None
        if self._only_faces:
            return Tagged(faces=faces)
        # A program corrects one date, and may leave the others as they were.
        dates = [date for tag in tags.DATES for date in changed(lambda one: tags.date_in(one.value(tag)))]  # noqa: B023
        dates += [tags.date_in(own.value(tag)) for tag in tags.DATES]
        coordinates, description = latest(tags.coordinates_of), latest(tags.description_of)
        return Tagged(
            taken=next(filter(None, dates), None),
            place=_place(coordinates, latest(tags.typed_place_of)) or None,
            title=latest(tags.title_of),
            description=None if graph.caption and description == graph.caption.text else description,
            keywords=latest(tags.keywords_of) or None,
            faces=faces,
        )


def owned(
    graph: SceneGraph, photo: Path, reader: TagReader, corrector: Corrector, *, is_told: bool = True
) -> tuple[SceneGraph, bool]:
    """The record with its photo's tags and then the library's rules, and whether the tags could be read."""
    plain, fits = undone(graph)
    tagged = reader.read(graph, photo)
    new = with_tags(plain, tagged) if tagged else plain
    is_named_alike = [item.name for item in new.objects] == [item.name for item in plain.objects]
    if is_named_alike and graph.by_rules:
        return graph.model_copy(update={"image": new.image}), bool(tagged)
    return corrector.corrected(new, is_told=is_told and fits and is_named_alike), bool(tagged)


def stamped(graph: SceneGraph, stamp: str) -> SceneGraph:
    assert graph.image
    tagged = (graph.image.as_tagged or Tagged()).model_copy(update={"stamp": stamp})
    return graph.model_copy(update={"image": graph.image.model_copy(update={"as_tagged": tagged})})


def _place(coordinates: tuple[float, float] | None, typed: dict[str, str]) -> dict[str, str]:
    """The owner's names come first. Their "England" does not hide the "Cornwall, England" of the map."""
    found = place_at(*coordinates) if coordinates else {}
    return found | {
        level: name for level, name in typed.items() if name not in found.get(level, "").split(", ")
    }


def _face(region: tags.Region, orientation: int, size: tuple[int, int] | None) -> Face:
    # The standard has regions on the stored pixels. Some programs draw on the upright photo, and say so.
    is_upright = orientation > 4 and size and region.is_wide == (size[0] > size[1])
    box = region.box and _upright(region.box, 1 if is_upright else orientation)
    return Face(name=region.name, box=box, is_pet=region.is_pet or None)


def _upright(box: Sequence[float], orientation: int) -> Corners:
    across, down = (box[1::2], box[::2]) if orientation > 4 else (box[::2], box[1::2])
    x1, x2 = sorted(round(1 - x, 4) if orientation in (2, 3, 6, 7) else x for x in across)
    y1, y2 = sorted(round(1 - y, 4) if orientation in (3, 4, 7, 8) else y for y in down)
    return x1, y1, x2, y2
