"""Pixels of any mode, depth and colour space, as a viewer shows them on an sRGB screen."""

import io

import numpy as np
from PIL import Image, ImageCms

PQ, HLG = 16, 18  # ITU-T H.273's numbers for the two HDR curves
BT2020 = 9  # and for their primaries
PAPER_WHITE = 203  # in cd/m², by ITU-R BT.2408
KNEE = 0.8  # brighter light is pressed into the rest of the range
_BT2020_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def eight_bit(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "u" and values.dtype.itemsize == 2:
        white = 65535
    else:  # floats and wide integers carry no scale, and a float photo's highlights may pass its white
        values = np.nan_to_num(values)
        white = next((limit for limit in (1, 255) if np.mean(values > limit) < 0.25), 65535)
    return (values.astype(np.float32) * (255 / white)).round().clip(0, 255).astype(np.uint8)


def to_srgb(image: Image.Image) -> Image.Image:
    """A new RGB image, without metadata."""
    profile, coding = image.info.get("icc_profile"), image.info.get("nclx_profile") or {}
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them
        image = Image.fromarray(eight_bit(np.asarray(image)))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if coding.get("transfer_characteristics") in (PQ, HLG):
        rgb = _from_hdr(image.convert("RGB"), coding["transfer_characteristics"], coding["color_primaries"])
    else:
        rgb = _by_profile(image, profile)
    if alpha is not None:  # viewers show transparent parts on white, whatever colour they hide
        rgb = Image.composite(rgb, Image.new("RGB", rgb.size, "white"), alpha)
    rgb.info = {}
    return rgb


def _by_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode != "CMYK":
        image = image.convert("RGB")
    if isinstance(profile, bytes):
        try:
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        except ImageCms.PyCMSError:  # a broken or greyscale profile; viewers ignore those too
            converted = None
        image = converted or image
    return image.convert("RGB")


def _from_hdr(image: Image.Image, curve: int, primaries: int) -> Image.Image:
    light = (_candelas(curve) / PAPER_WHITE).astype(np.float32)[np.asarray(image)]
    light = (light @ _BT2020_TO_SRGB.T if primaries == BT2020 else light).clip(min=0)
    light = np.minimum(light, KNEE) + (1 - KNEE) * np.tanh((light - KNEE).clip(min=0) / (1 - KNEE))
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray((255 * signal).round().astype(np.uint8))


def _candelas(curve: int) -> np.ndarray:
    """The light of each 8-bit value, by ITU-R BT.2100. HLG is shown on a screen of 1,000 cd/m²."""
    signal = np.linspace(0, 1, 256)
    if curve == PQ:
        root = signal ** (1 / 78.84375)
        return 10_000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
