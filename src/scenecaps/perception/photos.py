"""Any photo, as an upright 8-bit sRGB image."""

import io
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from scenecaps.errors import ScenecapsError, explain

register_heif_opener()

PhotoSource = str | PathLike[str] | bytes | Image.Image | np.ndarray
# Pillow knows more formats, but some of them start other programs to decode.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png webp avif heic heif hif tif tiff bmp gif".split()  # noqa: SIM905
)


def load_photo(source: PhotoSource) -> Image.Image:
    """Read a path, a file's bytes, a PIL image or an H x W [x 3 or 4] RGB array."""
    if not isinstance(source, str | PathLike | bytes | Image.Image | np.ndarray):
        raise ScenecapsError(
            f"a photo is a path, bytes, a PIL image or an array, not {type(source).__name__}"
        )
    name = source if isinstance(source, str | PathLike) else "the photo"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # odd metadata is common and harmless
            if isinstance(source, Image.Image):
                return _upright_rgb(source)
            if isinstance(source, np.ndarray):
                return _upright_rgb(_from_array(source))
            file = io.BytesIO(source) if isinstance(source, bytes) else Path(source)
            with Image.open(file, formats=FORMATS) as image:
                return _upright_rgb(image)
    except UnidentifiedImageError as error:
        raise ScenecapsError(
            f"{name}: damaged, or not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF photo"
        ) from error
    except Image.DecompressionBombError as error:
        raise ScenecapsError(f"{name}: too large: {explain(error)}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        unreadable = isinstance(error, OSError) and error.errno is not None
        raise ScenecapsError(
            f"{name}: {'' if unreadable else 'cannot be decoded: '}{explain(error)}"
        ) from error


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


def _upright_rgb(image: Image.Image) -> Image.Image:
    image.load()
    if not image.width or not image.height:
        raise ValueError("it has no pixels")
    profile: Any = image.info.get("icc_profile")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    rgb = _to_srgb(image, profile)
    if alpha is not None:  # viewers show transparent parts on white, whatever colour they hide
        rgb = Image.composite(rgb, Image.new("RGB", rgb.size, "white"), alpha)
    rgb.info = {}
    return rgb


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
