"""Any photo, as an upright 8-bit sRGB image."""

import hashlib
import io
import os
import threading
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.core.graph import ImageInfo
from scenecaps.photos import decoders
from scenecaps.photos.orientation import sidecar_orientation, turn_between, turned, turned_size
from scenecaps.photos.sketch import sketch_of
from scenecaps.photos.srgb import eight_bit, to_srgb
from scenecaps.photos.walk import is_raw

MAX_FILE_BYTES = 1_000_000_000
LARGE_PIXELS = 16_000_000
TURN = " turn "  # in `image.pixels`, before what a sidecar did to the photo
_ONE_LARGE_PHOTO = threading.Lock()  # so that threads do not multiply the memory that decoding takes

PhotoSource = str | PathLike[str] | bytes | Image.Image | np.ndarray


class Photo(NamedTuple):
    image: Image.Image
    size: tuple[int, int]  # of the upright original, in whose pixels boxes are given
    digest: str | None = None
    pixels: str | None = None
    larger: Callable[[int], Image.Image] | None = None  # opens it again, at another short side
    orientation: int = 1  # the file's own, which is undone
    turn: int = 1  # what its sidecar has done to it besides

    def with_turn(self, turn: int) -> "Photo":
        if (step := turn_between(self.turn, turn)) == 1:
            return self
        larger = self.larger and partial(_turned_again, self.larger, step)
        image, size = turned(self.image, step), turned_size(self.size, step)
        return self._replace(image=image, size=size, larger=larger, turn=turn)

    def info(self, path: str | None) -> ImageInfo:
        width, height = self.size
        pixels = f"{self.pixels}{TURN}{self.turn}" if self.pixels and self.turn != 1 else self.pixels
        marks = {"digest": self.digest, "pixels": pixels, "sketch": sketch_of(self.image)}
        return ImageInfo(path=path, width=width, height=height, **marks)


def load_photo(source: PhotoSource) -> Image.Image:
    return open_photo(source, short_side=None).image


def open_photo(source: PhotoSource, short_side: int | None, *, digest: bool = False) -> Photo:
    """Read a path, a file's bytes, a PIL image or an H x W [x 3 or 4] RGB array.

    A large photo is reduced by a whole factor, to no less than `short_side`, which is faster.
    With `digest`, a file's bytes and its pixels are hashed too.
    """
    if not isinstance(source, str | PathLike | bytes | Image.Image | np.ndarray):
        raise ScenecapsError(
            f"a photo is a path, bytes, a PIL image or an array, not {type(source).__name__}"
        )
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    path = path_of(source)
    try:
        # Odd metadata is common and harmless. `catch_warnings` is not safe in threads.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        if isinstance(source, Image.Image):
            return _upright_rgb(source, source.size, short_side)._replace(larger=partial(_image, source))
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read(MAX_FILE_BYTES + 1))  # a pipe
            if file.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
                raise ScenecapsError(f"too large; the limit is {MAX_FILE_BYTES // 10**6:,} MB")
            reduced = partial(_reduced_photo, short_side=short_side)
            photo = decoders.decode(file, reduced, named_raw=is_raw(path or ""))
            if sidecar := path and sidecar_orientation(path):
                photo = photo.with_turn(sidecar.turn(photo.orientation, photo.size))
            photo = photo._replace(larger=partial(_image, source) if file is opened else None)
            if not digest:
                return photo
            return photo._replace(digest=digest_of(file), pixels=f"{short_side}:{_pixel_hash(photo)}")
    except Exception as error:  # a decoder may raise anything, and no photo may stop a run
        raise ScenecapsError(f"{'the photo' if path is None else path}: {_cause(error)}") from error


def _image(source: PhotoSource, short_side: int) -> Image.Image:
    return open_photo(source, short_side).image


def _turned_again(larger: Callable[[int], Image.Image], turn: int, short_side: int) -> Image.Image:
    return turned(larger(short_side), turn)


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"too large; the limit is {decoders.MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "too large for the memory that is free"
    is_plain = isinstance(error, ScenecapsError) or (isinstance(error, OSError) and error.errno is not None)
    return explain(error) if is_plain else f"cannot be decoded: {explain(error)}"


def digest_of(file: BinaryIO) -> str:
    """A record's `image.digest`."""
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def _pixel_hash(photo: Photo) -> str:
    return hashlib.sha256(repr(photo.size).encode() + photo.image.tobytes()).hexdigest()[:16]


def path_of(photo: PhotoSource) -> str | None:
    return os.fspath(photo) if isinstance(photo, str | os.PathLike) else None


def find_photo(path: str, folder: Path | None) -> Path:
    """A record's relative path is looked up from `folder`, or else from the working directory."""
    return folder / path if folder else Path(path)


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if not array.size or (array.ndim != 2 and not (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise ScenecapsError(f"a photo's array is H x W, H x W x 3 or H x W x 4, not {array.shape}")
    return Image.fromarray(eight_bit(array))


def _reduced_photo(image: Image.Image, short_side: int | None) -> Photo:
    size = image.size
    if short_side:
        image.draft(None, (short_side, short_side))  # a JPEG decodes at a half, a quarter or an eighth
    drafted = image.size != size
    whole = image.info.get("progressive") or not drafted  # all of a progressive JPEG is held at once
    with _ONE_LARGE_PHOTO if whole and size[0] * size[1] > LARGE_PIXELS else nullcontext():
        image.load()  # this turns a TIFF upright
        photo = _upright_rgb(image, size if drafted else image.size, short_side)
        # This frees the pixels inside the lock. `close` would close the file too.
        image.im = None  # type: ignore[assignment]
    return photo


def _upright_rgb(image: Image.Image, size: tuple[int, int], short_side: int | None) -> Photo:
    """`size` is that of the original, before its EXIF rotation."""
    image.load()
    if not image.width or not image.height:
        raise ValueError("it has no pixels")
    orientation = decoders.orientation_of(image)
    said = (image.info.get("original_orientation"), orientation)
    own = next((one for one in said if one and one in range(2, 9)), 1)
    if short_side and (factor := min(image.size) // short_side) > 1:
        image = _reduced(image, factor)
    return Photo(to_srgb(turned(image, orientation)), turned_size(size, orientation), orientation=own)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor)
    # A palette's numbers cannot be averaged, and averaging under transparency copies the whole photo.
    step = max(factor // 2, 1)
    return image.resize((image.width // step, image.height // step), Image.Resampling.NEAREST)
