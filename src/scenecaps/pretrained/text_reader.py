"""Finding and reading lines of text, with the PP-OCRv6 networks in RapidOCR's wheel.

RapidOCR's own pipeline is not imported: it logs, may download, and hides each character's probability.
"""

import math
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from scenecaps.core.errors import ModelError
from scenecaps.pretrained.sessions import Session, open_session

FINDER = "PP-OCRv6_det_small.onnx"
RECOGNIZER = "PP-OCRv6_rec_small.onnx"
TURNER = "ch_ppocr_mobile_v2.0_cls_mobile.onnx"  # tells whether a line is upside down
STRIDE, MAX_SIDE = 32, 4096  # of the finder's input
# The finder marks the core of each line, which is grown back by this times its area over its perimeter.
CORE_CHANCE, MIN_CORE, GROWTH = 0.3, 2, 1.6
MIN_SCORE = 0.5
UPRIGHT_ASPECT = 1.5  # a region this much taller than wide runs up or down
LINE_HEIGHT, MIN_LINE_WIDTH, MAX_LINE_WIDTH, TURNER_WIDTH = 48, 64, 3200, 192
SURE_CHARACTER = 0.9
MAX_POOLED_PIXELS = 200_000  # after a larger input, the pool would hold on to some 400 MB


class Region(NamedTuple):
    corners: np.ndarray  # 4 x (x, y) as fractions of the image, clockwise from the text's top left
    score: float

    def extent(self, size: tuple[int, int]) -> tuple[float, float]:
        """Along the text and across it, in an image of this size."""
        top_left, top_right, _, bottom_left = self.corners * size
        return math.dist(top_left, top_right), math.dist(top_left, bottom_left)


class Line(NamedTuple):
    text: str
    chances: np.ndarray  # of each character
    region: Region


class TextReader:
    """Threads may share one. Each network is loaded when it is first needed."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads, self._lock = threads, threading.Lock()
        self._sessions: dict[tuple[str, bool], Session] = {}
        self._alphabet: list[str] = []

    def find(self, image: Image.Image, pixels: int) -> list[Region]:
        """What looks like lines of text, when the RGB image is resized to about so many pixels."""
        scale = min(math.sqrt(pixels / (image.width * image.height)), MAX_SIDE / max(image.size))
        width, height = (max(round(side * scale / STRIDE), 1) * STRIDE for side in image.size)
        chances = self._run(FINDER, image.resize((width, height), Image.Resampling.BICUBIC))[0]
        return _regions(chances) if chances.max() >= MIN_SCORE else []

    def read(self, image: Image.Image, region: Region) -> Line:
        """The region's text, which may be empty. It may run in any direction."""
        strip = _strip(image, region)
        line = self._recognize(strip, region)
        if not line.text or line.chances.mean() >= SURE_CHARACTER or not self._is_upside_down(strip):
            return line
        turned = region._replace(corners=np.roll(region.corners, 2, axis=0))
        other = self._recognize(strip.transpose(Image.Transpose.ROTATE_180), turned)
        return other if other.text and other.chances.mean() >= SURE_CHARACTER else line

    def _recognize(self, strip: Image.Image, region: Region) -> Line:
        steps = self._run(RECOGNIZER, strip, max(strip.width, MIN_LINE_WIDTH))  # steps x characters
        with self._lock:
            alphabet = self._alphabet = self._alphabet or _alphabet()
        # In CTC, a run of steps with one best character is one character, and number 0 is none.
        best = steps.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        numbers, chances = best[starts], np.maximum.reduceat(steps.max(axis=1), starts)
        return Line("".join(alphabet[one] for one in numbers), chances[numbers > 0], region)

    def _is_upside_down(self, strip: Image.Image) -> bool:
        start = strip.crop((0, 0, min(strip.width, TURNER_WIDTH), LINE_HEIGHT))
        return bool(self._run(TURNER, start, TURNER_WIDTH).argmax())

    def _run(self, network: str, image: Image.Image, padded_width: int | None = None) -> np.ndarray:
        pooled = image.width * image.height <= MAX_POOLED_PIXELS
        with self._lock:
            if (network, pooled) not in self._sessions:
                self._sessions[network, pooled] = open_session(
                    _file(network), threads=self._threads, pooled=pooled
                )
        values = np.zeros((1, 3, image.height, padded_width or image.width), np.float32)
        blue_first = np.asarray(image, np.float32).transpose(2, 0, 1)[::-1]
        values[0, :, :, : image.width] = blue_first / 127.5 - 1
        return self._sessions[network, pooled]({"x": values})[0][0]


def is_installed() -> bool:
    """Neither package has all its wheels for Windows on Arm."""
    return bool(find_spec("rapidocr") and find_spec("cv2"))


def _file(network: str) -> Path:
    package = find_spec("rapidocr")
    if package and package.origin and (file := Path(package.origin).with_name("models") / network).exists():
        return file
    raise ModelError(f"the text reader needs RapidOCR's {network}: run pip install . in the repository")


def _alphabet() -> list[str]:
    import onnx

    notes = {note.key: note.value for note in onnx.load(_file(RECOGNIZER)).metadata_props}
    return ["", *notes["character"].splitlines(), " "]


def _regions(chances: np.ndarray) -> list[Region]:
    import cv2

    outlines, _ = cv2.findContours(
        (chances > CORE_CHANCE).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    regions = []
    for outline in outlines:
        centre, (width, height), angle = cv2.minAreaRect(outline)
        if min(width, height) < MIN_CORE:
            continue
        left, top, across, down = cv2.boundingRect(outline)
        inside = cv2.fillPoly(np.zeros((down, across), np.uint8), [outline], 1, offset=(-left, -top))
        score = float(chances[top : top + down, left : left + across][inside > 0].mean())
        if score >= MIN_SCORE:
            width, height = width + 1, height + 1  # an outline runs through the centres of pixels
            margin = GROWTH * width * height / (width + height)
            corners = cv2.boxPoints((centre, (width + margin, height + margin), angle)) + 0.5
            regions.append(Region(_from_top_left(corners) / chances.shape[::-1], score))
    return regions


def _from_top_left(corners: np.ndarray) -> np.ndarray:
    """Start the clockwise corners at the edge that runs to the right, or downwards in a tall region."""
    edges = np.roll(corners, -1, axis=0) - corners
    lengths = np.hypot(*edges.T)
    first = int((edges[:, 0] / lengths).argmax())
    is_tall = lengths[(first + 1) % 4] >= UPRIGHT_ASPECT * lengths[first]
    return np.roll(corners, -(first + is_tall), axis=0)


def _strip(image: Image.Image, region: Region) -> Image.Image:
    """The region, straightened, at the height that the recognizer takes."""
    width, height = (max(round(side), 1) for side in region.extent(image.size))
    anticlockwise = (region.corners * image.size)[[0, 3, 2, 1]].ravel().tolist()
    cut = image.transform((width, height), Image.Transform.QUAD, anticlockwise, Image.Resampling.BICUBIC)
    length = min(math.ceil(width * LINE_HEIGHT / height), MAX_LINE_WIDTH)
    return cut.resize((length, LINE_HEIGHT), Image.Resampling.BILINEAR)
