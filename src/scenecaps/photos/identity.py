"""Which picture a file shows, whatever its name and its metadata."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from scenecaps.core import image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.photos.orientation import sidecar_orientation, turn_between
from scenecaps.photos.pixels import TURN, Photo, digest_of, open_photo
from scenecaps.photos.sketch import Framing, best_framing

# The docstring of describe_library says what these let through.
SAME, ALIKE, AKIN = 0.995, 0.94, 0.75  # cosines of two image vectors
USUAL_SIDE = 448  # at which `describe` reads a photo
FIT = 0.96  # the correlation of two sketches
SIDECAR = " sidecar "  # in `image.stamp`, before the orientation that it gives


class Picture(NamedTuple):
    """What a record knows of its photo. Any part may be absent."""

    digest: str | None = None
    pixels: str | None = None
    size: tuple[int, int] | None = None
    vector: str | None = None
    sketch: str | None = None
    turn: int = 1  # what the photo's sidecar did to it

    @classmethod
    def of(cls, graph: SceneGraph) -> Self:
        if not (image := graph.image):
            return cls()
        pixels, turn = pixels_and_turn(image.pixels)
        return cls(image.digest, pixels, image.size, graph.image_vector, image.sketch, turn)

    def is_same(self, other: "Picture") -> bool:
        """Whether the two files differ in their metadata at most."""
        if self.digest and self.digest == other.digest and self.turn == other.turn:
            return True
        if self.pixels and other.pixels and _side(self.pixels) == _side(other.pixels):
            return self.pixels == other.pixels
        return (self.size, self.turn) == (other.size, other.turn) and self.likeness(other) >= SAME

    def is_alike(self, other: "Picture") -> bool:
        """Whether one may be the other saved again, resized, retouched, turned or cropped."""
        return self.framing(other) is not None

    def framing(self, other: "Picture") -> Framing | None:
        """Where this picture's parts are in the other, if the two are alike."""
        if self.is_same(other):
            return Framing(1)
        if self.digest and self.digest == other.digest:
            return Framing.of_turn(turn_between(self.turn, other.turn))
        if (likeness := self.likeness(other)) < AKIN:
            return None
        if not (self.sketch and other.sketch and self.size and other.size):
            return Framing(1) if likeness >= ALIKE else None
        shapes = [width / height for width, height in (self.size, other.size)]
        found = best_framing(self.sketch, shapes[0], other.sketch, shapes[1])
        return found if found and found.fit >= FIT else None

    def likeness(self, other: "Picture") -> float:
        """NaN unless both have a vector."""
        one, two = image_vector.direction(self.vector), image_vector.direction(other.vector)
        return math.nan if one is None or two is None else float(one @ two)

    def is_in(self, file: str | Path) -> bool:
        """Whether the file has these bytes or these pixels. It needs no model."""
        if self.digest and self.digest == file_digest(file):
            return True
        return bool(self.pixels) and self.pixels == file_pixels(file, like=self.pixels or "")


def as_described(photo: Photo, graph: SceneGraph) -> Photo:
    """The way up on which the record's boxes were drawn, whatever a sidecar has said since."""
    return photo.with_turn(Picture.of(graph).turn) if graph.image and graph.image.digest else photo


def pixels_and_turn(text: str | None) -> tuple[str | None, int]:
    """The two parts of a record's `image.pixels`."""
    pixels, _, turn = (text or "").partition(TURN)
    return pixels or None, int(turn) if re.fullmatch("[1-8]", turn) else 1


def file_turn(file: str | Path) -> int | None:
    """What its sidecar does to it today. None if it cannot be read."""
    with suppress(ScenecapsError):
        return open_photo(file, 1).turn if sidecar_orientation(file) else 1
    return None


def file_digest(file: str | Path) -> str | None:
    with suppress(OSError, ValueError), Path(file).open("rb") as opened:
        return digest_of(opened)
    return None


def file_pixels(file: str | Path, like: str) -> str | None:
    """Its `image.pixels`, at the size at which `like` was taken."""
    with suppress(ScenecapsError, ValueError):
        return open_photo(file, int(_side(like)), digest=True).pixels
    return None


def marks_of(file: str | Path) -> dict[str, object]:
    """The fields of `image` by which its picture is known, for a record that has none."""
    with suppress(ScenecapsError):
        return open_photo(file, USUAL_SIDE, digest=True).info(None).model_dump(exclude_none=True)
    return {"digest": file_digest(file)}


def photo_stamp(file: str | Path) -> str | None:
    """Any file's size and time."""
    with suppress(OSError, ValueError):
        if Path(file).is_file():
            status = Path(file).stat()
            return f"{status.st_size} {status.st_mtime_ns}"
    return None


def record_stamp(file: str | Path) -> str | None:
    """A record's `image.stamp`, which also changes with the orientation in a sidecar."""
    stamp = photo_stamp(file)
    sidecar = sidecar_orientation(file) if stamp else None
    return f"{stamp}{SIDECAR}{sidecar.orientation}" if sidecar else stamp


def _side(pixels: str) -> str:
    return pixels.partition(":")[0]
