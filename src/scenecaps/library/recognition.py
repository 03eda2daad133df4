"""Finding the old record of a picture that has just been described, under whichever name it was."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from scenecaps.core import image_vector
from scenecaps.core.graph import SceneGraph
from scenecaps.edits.merging import share_objects
from scenecaps.library.file import BadRecord, Entry, LibraryFile
from scenecaps.library.planning import Match, Plan
from scenecaps.photos.identity import SAME, Picture
from scenecaps.photos.walk import is_raw


class Recognition:
    def __init__(self, file: LibraryFile, plan: Plan) -> None:
        self._file, self._loose = file, plan.loose
        self._by_pixels: dict[str | None, list[Entry]] = {}
        for entry in plan.loose:
            self._by_pixels.setdefault(entry.picture.pixels, []).append(entry)

    def record_of(self, match: Match, fresh: SceneGraph) -> Entry | None:
        """That of the same pixels, wherever it was; or else one at this path whose picture is alike."""
        picture = Picture.of(fresh)
        here = [(entry, self._file.graph(entry)) for entry in match.earlier if entry in self._loose]
        same = (entry for entry, old in here if Picture.of(old).is_same(picture))
        # A raw file and a JPEG of one name are one shot.
        alike = (
            entry for entry, old in here if is_raw(entry.path) != is_raw(match.path) or _is_alike(old, fresh)
        )
        return next(same, None) or next(self._elsewhere(picture), None) or next(alike, None)

    def _elsewhere(self, picture: Picture) -> Iterator[Entry]:
        known = self._by_pixels.get(picture.pixels, []) if picture.pixels else []
        yield from (entry for entry in known if entry in self._loose)
        entries, vectors = self._vectors
        if entries and (direction := image_vector.direction(picture.vector)) is not None:
            for entry in (entries[row] for row in np.flatnonzero(vectors @ direction >= SAME)):
                if entry in self._loose and Picture.of(self._file.graph(entry)).is_same(picture):
                    yield entry

    @cached_property
    def _vectors(self) -> tuple[list[Entry], np.ndarray]:
        """Of the loose records, for those whose `pixels` are absent or of another size."""
        found = {}
        for entry in self._loose:
            with suppress(BadRecord):
                if (direction := image_vector.direction(self._file.graph(entry).image_vector)) is not None:
                    found[entry] = direction
        return list(found), np.array(list(found.values()))


def _is_alike(old: SceneGraph, fresh: SceneGraph) -> bool:
    before, now = Picture.of(old), Picture.of(fresh)
    if (before.vector and now.vector) or (before.sketch and now.sketch):
        return before.is_alike(now)
    return old.error is not None or share_objects(old, fresh)
