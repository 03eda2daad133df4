"""A file's pixels: from Pillow, from LibRaw for a camera's raw file, or from libvips for a faulty one."""

import io
import logging
import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import BinaryIO, TypeVar

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from scenecaps.core.errors import ScenecapsError
from scenecaps.photos import jpeg_xl
from scenecaps.photos.srgb import eight_bit

Result = TypeVar("Result")

MAX_PIXELS = 250_000_000
MAX_MISSING = 0.25  # of the rows of a file that ends early
SMALLEST_PREVIEW = 150  # its short side. A raw file with only a thumbnail is developed
# Pillow and libvips know more formats, but some of them start other programs or read other files.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
_HEIF = re.compile(rb"....ftyp(he[ivm]|mif1|msf1)", re.DOTALL)
_FORGIVEN = re.compile(rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]")  # JPEG, PNG, TIFF
_TIFF = (b"II*\0", b"MM\0*")
_RAW = re.compile(
    rb"(II|MM)(R[OS]|OR|U\0)|II\*\0....CR|FUJIFILM|....ftypcrx "  # ORF, RW2 and RWL; CR2, RAF, CR3
    rb"|(II|MM)....HEAPCCDR|((II|MM).{6})?(IIII|MMMM)|\0MRM|FOVb",  # CRW, IIQ, MRW, X3F
    re.DOTALL,
)
_UNKNOWN_RAW = "a raw file that is damaged, or from a camera that LibRaw does not know"
_MOSAIC = 32803  # a TIFF's PhotometricInterpretation
_LAST_DETAIL_SCAN = re.compile(rb"\xff\xda\0\x08\x01[\0\1].[\1-\x3f]\x3f", re.DOTALL)  # of the luminance
_OTHER_FILES = {
    rb"\Z": "an empty file",
    rb"%PDF": "a PDF",
    rb"PK\x03\x04": "a ZIP file",
    rb"....ftyp(isom|mp4|qt|M4V|3gp)|\x1aE\xdf\xa3|RIFF....AVI": "a video",
}
_LIBRAW_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of its flips

# Pillow refuses twice its limit, which by default is less than a 200-megapixel phone photo.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)


def decode(file: BinaryIO, load: Callable[[Image.Image], Result], *, named_raw: bool = False) -> Result:
    """What `load` makes of the file's image. Pillow finds most faults only then.

    Where a decoder has turned the image upright already, its info's "original_orientation" says how.
    """
    head = _read(file, 32)
    # Some raw files have no mark, and LibRaw knows them by their length or their maker.
    is_raw = _RAW.match(head) or (head.startswith(_TIFF) and _has_raw_tags(file))
    if (is_raw or named_raw) and (preview := _raw_preview(file)):
        return load(preview)
    if jpeg_xl.SIGNATURE.match(head):
        _require("pillow_jxl", "pillow-jxl-plugin", "JPEG XL")
        _check_size(*jpeg_xl.header_of(data := _read(file))[:2])
        return load(jpeg_xl.decoded(data))
    try:
        image = Image.open(file, formats=FORMATS + _heif_formats(head))
        _check_size(*image.size)
        if image.format == "AVIF" and find_spec("pillow_heif"):  # Pillow does not say which curve it has
            import pillow_heif

            image.info["nclx_profile"] = pillow_heif.open_heif(_read(file)).info.get("nclx_profile")
        if image.format == "TIFF":
            image.info["original_orientation"] = orientation_of(image)
        return load(image)
    except (Image.DecompressionBombError, MemoryError):
        raise
    except Exception as error:
        if _FORGIVEN.match(head) and (forgiven := _forgiven(_read(file))):
            return load(forgiven)
        if isinstance(error, UnidentifiedImageError):
            raise ScenecapsError(_UNKNOWN_RAW if is_raw else _what_it_is(head)) from error
        raise


def orientation_of(image: Image.Image) -> int | None:
    """EXIF's number."""
    try:
        return image.info.get("orientation") or int(image.getexif()[ExifTags.Base.Orientation])
    except Exception:  # it has no such tag, or tags that viewers pass over too
        return None


def _read(file: BinaryIO, length: int = -1) -> bytes:
    file.seek(0)
    return file.read(length)


def _require(module: str, package: str, kind: str) -> None:
    """A user may remove these decoders, whose wheels are under the GPL."""
    if not find_spec(module):
        raise ScenecapsError(f"a {kind} photo needs its decoder: run pip install {package}")


def _heif_formats(head: bytes) -> tuple[str, ...]:
    if not _HEIF.match(head) or (b"avif" in head and not find_spec("pillow_heif")):
        return ()
    _require("pillow_heif", "pillow-heif", "HEIC")
    _register_heif()
    return ("HEIF",)


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _what_it_is(head: bytes) -> str:
    kind = next((kind for start, kind in _OTHER_FILES.items() if re.match(start, head, re.DOTALL)), None)
    known = "a JPEG, JPEG XL, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or camera raw photo"
    return f"{kind}, not a photo" if kind else f"damaged, or not {known}"


def _has_raw_tags(file: BinaryIO) -> bool:
    """Most raw files are TIFFs, and LibRaw would take some ordinary ones for raw too."""
    file.seek(0)
    tags, names = Image.Exif(), ExifTags.Base
    tags.load_from_fp(file)  # type: ignore[arg-type]
    is_layered = names.SubIFDs in tags or tags.get(names.PhotometricInterpretation) == _MOSAIC
    return names.DNGVersion in tags or (names.Make in tags and is_layered)


def _raw_preview(file: BinaryIO) -> Image.Image | None:
    import rawpy

    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(_read(file)))
        except rawpy.LibRawError:
            return None  # Pillow may still find its preview
        try:
            data = raw.extract_thumb().data
            image = Image.open(io.BytesIO(data), formats=["JPEG"]) if isinstance(data, bytes) else _of(data)
        except (rawpy.LibRawError, UnidentifiedImageError, NotImplementedError):
            image = None  # the last is for a preview in H.265, as Canon writes in HDR mode, or in JPEG XL
        orientation = _LIBRAW_ORIENTATIONS[raw.sizes.flip & 7]
        if image is None or min(image.size) < SMALLEST_PREVIEW:
            _check_size(raw.sizes.width, raw.sizes.height)
            try:
                image = _of(raw.postprocess(half_size=True, use_camera_wb=True))
            except rawpy.LibRawError as error:
                raise ScenecapsError(_UNKNOWN_RAW) from error
            image.info["original_orientation"] = orientation
            return image
        _check_size(*image.size)
        image.info["orientation"] = orientation_of(image) or orientation
        return image


def _forgiven(data: bytes) -> Image.Image | None:
    """libvips reads past faults. Pillow's switch for that would hold for the whole calling program."""
    import pyvips

    logging.getLogger("pyvips").setLevel(logging.ERROR)
    pyvips.cache_set_max(0)
    try:
        image = pyvips.Image.new_from_buffer(data, "", fail_on="none", unlimited=True, access="sequential")
        _check_size(image.width, image.height)
        pixels = image.numpy()
    except pyvips.Error:
        return None
    wanted = {"jpeg-multiscan", "orientation", "icc-profile-data"}
    fields = {name: image.get(name) for name in wanted.intersection(image.get_fields())}
    # Missing rows repeat earlier ones. A progressive JPEG loses detail instead.
    firsts: dict[int, int] = {}
    for number, row in enumerate(pixels):
        firsts.setdefault(hash(row.tobytes()), number)
    is_short = max(firsts.values()) < (1 - MAX_MISSING) * len(pixels) - 1
    is_blurred = fields.get("jpeg-multiscan") and not _LAST_DETAIL_SCAN.search(data)
    if is_blurred or (is_short and not _is_whole(data)):
        raise ScenecapsError("damaged: the file ends early, and much of the photo is missing")
    result = _of(pixels, "CMYK" if image.interpretation == "cmyk" else None)
    result.info = {"orientation": fields.get("orientation"), "icc_profile": fields.get("icc-profile-data")}
    return result


def _is_whole(data: bytes) -> bool:
    import pyvips

    try:
        pyvips.Image.new_from_buffer(data, "", fail_on="warning", unlimited=True, access="sequential").max()
    except pyvips.Error:
        return False
    return True


def _of(pixels: np.ndarray, mode: str | None = None) -> Image.Image:
    image = Image.fromarray(eight_bit(pixels))
    return Image.frombytes(mode, image.size, image.tobytes()) if mode else image
