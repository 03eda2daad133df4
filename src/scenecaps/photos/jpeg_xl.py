"""JPEG XL. Its decoder takes memory for the pixels before it tells their number, so we read the header."""

import io
import re
from typing import NamedTuple

import numpy as np
from PIL import Image

from scenecaps.core.errors import ScenecapsError
from scenecaps.photos.srgb import eight_bit

SIGNATURE = re.compile(rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n")  # of a bare codestream, or of a container
_CODING = re.compile(rb"cicp\0\0\0\0(..)", re.DOTALL)  # an ICC profile's tag, which names an HDR curve
_HEADER_BYTES = 16
_SHAPES = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))  # width to height
_TYPES = {1: np.uint8, 2: np.uint16, 4: np.float32}  # by the bytes of one value


class Header(NamedTuple):
    width: int
    height: int
    orientation: int  # EXIF's number. It outranks an EXIF tag in the file


def header_of(data: bytes) -> Header:
    """The SizeHeader, and the start of the ImageMetadata, of ISO/IEC 18181-1."""
    bits = int.from_bytes(_codestream_start(data)[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    is_small = take(1)

    def side() -> int:
        return 8 * (1 + take(5)) if is_small else 1 + take((9, 13, 18, 30)[take(2)])

    height, shape = side(), _SHAPES[take(3)]
    width = height * shape[0] // shape[1] if shape else side()
    has_extra_fields = not take(1) and take(1)
    return Header(width, height, 1 + take(3) if has_extra_fields else 1)


def decoded(data: bytes) -> Image.Image:
    import pillow_jxl  # its plugin for Pillow would turn some photos twice

    try:
        is_jpeg, info, content, profile, *_ = pillow_jxl.Decoder()(data)
    except RuntimeError as error:
        raise ScenecapsError(f"damaged: {error}") from error
    if is_jpeg:  # it was packed without loss, and so gives the very record of that JPEG
        return Image.open(io.BytesIO(content), formats=["JPEG"])
    channels = info.num_channels + info.has_alpha_channel
    values = np.frombuffer(content, _TYPES[len(content) // (info.height * info.width * channels)])
    image = Image.fromarray(eight_bit(values.reshape(info.height, info.width, *[channels] * (channels > 1))))
    image.info = {"icc_profile": profile or None, "original_orientation": header_of(data).orientation}
    if coding := _CODING.search(profile):
        primaries, curve = coding[1]
        image.info["nclx_profile"] = {"color_primaries": primaries, "transfer_characteristics": curve}
    return image


def _codestream_start(data: bytes) -> bytes:
    """A container has the codestream in one box, or in several that each start with their number."""
    if data.startswith(b"\xff"):
        return data[:_HEADER_BYTES]
    start, place = b"", 0
    while place < len(data) and len(start) < _HEADER_BYTES:
        size, kind, body = int.from_bytes(data[place : place + 4]), data[place + 4 : place + 8], place + 8
        if size == 1:
            size, body = int.from_bytes(data[body : body + 8]), body + 8
        place = max(place + size, body) if size else len(data)
        if kind in (b"jxlc", b"jxlp"):
            body += 4 * (kind == b"jxlp")
            start += data[body : min(place, body + _HEADER_BYTES)]
    return start
