"""Any photo, as an upright 8-bit sRGB image."""

import io
import os
import struct
import threading
import warnings
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from scenecaps.core.errors import ScenecapsError, explain

MAX_PIXELS, MAX_FILE_BYTES = 250_000_000, 1_000_000_000
LARGE_PIXELS = 16_000_000
_ONE_LARGE_PHOTO = threading.Lock()  # so that threads do not multiply the memory that decoding takes

register_heif_opener()
# Pillow refuses twice its limit, which by default is less than a 200-megapixel phone photo.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)

PhotoSource = str | PathLike[str] | bytes | Image.Image | np.ndarray
# Pillow knows more formats, but some of them start other programs to decode.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png webp avif heic heif hif tif tiff bmp gif".split()  # noqa: SIM905
)


class Photo(NamedTuple):
    image: Image.Image
    size: tuple[int, int]  # of the upright original, in whose pixels boxes are given


def load_photo(source: PhotoSource) -> Image.Image:
    return open_photo(source, short_side=None).image


def open_photo(source: PhotoSource, short_side: int | None) -> Photo:
    """Read a path, a file's bytes, a PIL image or an H x W [x 3 or 4] RGB array.

    A large photo is reduced by a whole factor, to no less than `short_side`, which is faster.
    """
    if not isinstance(source, str | PathLike | bytes | Image.Image | np.ndarray):
        raise ScenecapsError(
            f"a photo is a path, bytes, a PIL image or an array, not {type(source).__name__}"
        )
    name = source if isinstance(source, str | PathLike) else "the photo"
    try:
        # Odd metadata is common and harmless. `catch_warnings` is not safe in threads.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        if isinstance(source, Image.Image):
            return _upright_rgb(source, source.size, short_side)
        if isinstance(source, np.ndarray):
            return open_photo(_from_array(source), short_side)
        if (len(source) if isinstance(source, bytes) else Path(source).stat().st_size) > MAX_FILE_BYTES:
            raise ScenecapsError(f"{name}: too large; the limit is {MAX_FILE_BYTES // 10**6:,} MB")
        file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
        with Image.open(file, formats=FORMATS) as image:
            return _decoded(image, short_side)
    except UnidentifiedImageError as error:
        raise ScenecapsError(
            f"{name}: damaged, or not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF photo"
        ) from error
    except Image.DecompressionBombError as error:
        raise ScenecapsError(f"{name}: too large; the limit is {MAX_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise ScenecapsError(f"{name}: too large for the memory that is free") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error) as error:
        unreadable = isinstance(error, OSError) and error.errno is not None
        raise ScenecapsError(
            f"{name}: {'' if unreadable else 'cannot be decoded: '}{explain(error)}"
        ) from error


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
    return Image.fromarray(_eight_bit(array))


def _eight_bit(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "u" and values.dtype.itemsize == 2:
        white = 65535
    else:  # floats and wide integers carry no scale
        values = np.nan_to_num(values)
        white = next((limit for limit in (1, 255) if values.max() <= limit), 65535)
    return (values.astype(np.float32) * (255 / white)).round().clip(0, 255).astype(np.uint8)


def _decoded(image: Image.Image, short_side: int | None) -> Photo:
    size = image.size
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if short_side:
        image.draft(None, (short_side, short_side))  # a JPEG decodes at a half, a quarter or an eighth
    drafted = image.size != size
    whole = image.info.get("progressive") or not drafted  # all of a progressive JPEG is held at once
    with _ONE_LARGE_PHOTO if whole and size[0] * size[1] > LARGE_PIXELS else nullcontext():
        image.load()  # this turns a TIFF upright
        photo = _upright_rgb(image, size if drafted else image.size, short_side)
        image.close()
    return photo


def _upright_rgb(image: Image.Image, size: tuple[int, int], short_side: int | None) -> Photo:
    """`size` is that of the original, before its EXIF rotation."""
    image.load()
    if not image.width or not image.height:
        raise ValueError("it has no pixels")
    profile: Any = image.info.get("icc_profile")
    is_turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    if short_side and (factor := min(image.size) // short_side) > 1:
        image = _reduced(image, factor)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    rgb = _to_srgb(image, profile)
    if alpha is not None:  # viewers show transparent parts on white, whatever colour they hide
        rgb = Image.composite(rgb, Image.new("RGB", rgb.size, "white"), alpha)
    rgb.info = {}
    return Photo(rgb, (size[1], size[0]) if is_turned else size)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor)
    # A palette's numbers cannot be averaged, and averaging under transparency copies the whole photo.
    step = max(factor // 2, 1)
    return image.resize((image.width // step, image.height // step), Image.Resampling.NEAREST)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode != "CMYK":
        image = image.convert("RGB")
    if profile:
        try:
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        except ImageCms.PyCMSError:  # a broken or greyscale profile; viewers ignore those too
            converted = None
        image = converted or image
    return image.convert("RGB")
