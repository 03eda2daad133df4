"""The writing in a photo, with the chance that it is real and is read right."""

import re
from collections.abc import Callable, Sequence
from statistics import fmean, median

import numpy as np
from PIL import Image

from scenecaps.core import boxes
from scenecaps.core.graph import Writing
from scenecaps.perception.witnesses.paragraphs import paragraphs
from scenecaps.pretrained.text_reader import Line, Region, TextReader

GLANCE_PIXELS, CLOSE_PIXELS = 150_000, 1_000_000
SHORT_SIDE = 1200  # at which a page's small print is legible
# A glance shows writing if one of its surest few regions reads this well, or the surest is small print.
GLANCED_LINES, LEGIBLE, SURE_REGION = 3, 0.8, 0.85
PAGE_GROUND = 0.3  # the least share of the pixels
SAMPLE = 0.25  # of each side, for the test of small print
COVERED = 0.2  # the share of a glimpsed region that, once read, makes it a repeat
# The finder's scores at which hardly any region is text, and at which nearly all are.
NEVER_TEXT, ALWAYS_TEXT = 0.55, 0.95
BEST_CHANCE = 0.95  # the recognizer is sure of some wrong words too
# An entry needs one line that stands by itself, and doubtful lines may join that.
MIN_CHANCE, MIN_JOINING_CHANCE, MIN_LONE_CHARACTER_CHANCE = 0.5, 0.3, 0.7
MAX_LENGTH = 600  # of all the lines that are read, in their own heights: about 1,500 characters
MIN_LENGTH = 2  # what a shorter one costs
HEADING = 1.5  # times the usual height of a line
MAX_ENTRIES, MAX_CHARACTERS = 20, 2000
_WORD = re.compile(r"[^\W_]+")
# Rings, bars and grids, as the recognizer spells them.
_SHAPES = ("0Oo\u039f\u03bf\u3007", "1Ili丨", "一二三", "口回田日目品")
_SAME_SHAPE = {character: shape[0] for shape in _SHAPES for character in shape}


def read_writing(
    reader: TextReader,
    image: Image.Image,
    size: tuple[int, int],
    larger: Callable[[int], Image.Image] | None = None,
) -> list[Writing]:
    """One entry a sign or paragraph, in reading order, with boxes in an original of `size`.

    `larger(n)` gives the photo with a short side of n or more. It is called only for likely writing.
    """
    glimpsed = reader.find(image, GLANCE_PIXELS)
    if not (_is_page(image) or _shows_writing(reader, image, glimpsed)):
        return []
    if larger and min(image.size) < min(*size, SHORT_SIDE):
        image = larger(SHORT_SIDE)
    lines = _lines(reader, image, glimpsed)
    groups = (
        [lines[one] for one in group] for group in paragraphs([one.region.corners * size for one in lines])
    )
    entries = [_entry(group, size) for group in groups if any(map(_stands_alone, group))]
    longest = sorted(range(len(entries)), key=lambda one: -len(entries[one].text))[:MAX_ENTRIES]
    return [entries[one] for one in sorted(longest)]


def _is_page(image: Image.Image) -> bool:
    """Marks on a ground of one tone, as in a screenshot or scan. A glance can miss all of its small print."""
    return PAGE_GROUND <= max(image.convert("L").histogram()) / (image.width * image.height) < 1


def _shows_writing(reader: TextReader, image: Image.Image, regions: Sequence[Region]) -> bool:
    surest = sorted(regions, key=lambda one: -one.score)[:GLANCED_LINES]
    lines = (reader.read(image, region) for region in surest)
    if any(_is_varied(line.text) and line.chances.mean() >= LEGIBLE for line in lines):
        return True
    return bool(surest) and surest[0].score >= SURE_REGION and _is_small_print(reader, image, surest[0])


def _is_small_print(reader: TextReader, image: Image.Image, region: Region) -> bool:
    """From close by, small print still looks like text, and a thing with the shape of a letter does not."""
    start = (region.corners.mean(axis=0) - SAMPLE / 2).clip(0, 1 - SAMPLE)
    corners = np.array([np.floor(start * image.size), np.ceil((start + SAMPLE) * image.size)])
    found = reader.find(image.crop(_box(corners)), round(CLOSE_PIXELS * SAMPLE**2))
    return any(one.score >= SURE_REGION for one in found)


def _lines(reader: TextReader, image: Image.Image, glimpsed: list[Region]) -> list[Line]:
    """The believable ones. The glance fills in, since from close by the finder misses some large letters."""
    pixels = min(image.width * image.height, CLOSE_PIXELS)
    lines: list[Line] = []
    left = float(MAX_LENGTH)
    for regions in (reader.find(image, pixels) if pixels > GLANCE_PIXELS else [], glimpsed):
        known = [_box(line.region.corners) for line in lines]
        new = [one for one in regions if not _is_covered(_box(one.corners), known)]
        for region in _headings_first(new, image.size):
            width, height = region.extent(image.size)
            if (left := left - max(width / height, MIN_LENGTH)) < 0:
                return lines
            if _may_join(line := reader.read(image, region)):
                lines.append(line)
    return lines


def _is_covered(box: boxes.Corners, others: Sequence[boxes.Corners]) -> bool:
    return sum(boxes.share_inside(box, other) for other in others) > COVERED


def _headings_first(regions: Sequence[Region], size: tuple[int, int]) -> list[Region]:
    """And then from the top, so that a dense page loses its end."""
    usual = median([one.extent(size)[1] for one in regions] or [0])
    return sorted(regions, key=lambda one: (one.extent(size)[1] < HEADING * usual, one.corners[:, 1].min()))


def _chance(line: Line) -> float:
    """That a word of the line is real and right. The square makes it so on street scenes and receipts."""
    words = [line.chances[slice(*word.span())] for word in _WORD.finditer(line.text)]
    if not words:
        return 0.0
    is_text = np.interp(line.region.score, (NEVER_TEXT, ALWAYS_TEXT), (0, BEST_CHANCE))
    return float(is_text) * fmean([word.prod() ** 2 for word in words], [len(word) for word in words])


def _is_varied(text: str) -> bool:
    """A texture reads as one character, or as one shape over and over."""
    return len({_SAME_SHAPE.get(one, one.lower()) for one in text if one.isalnum()}) > 1


def _may_join(line: Line) -> bool:
    return _chance(line) >= (MIN_JOINING_CHANCE if _is_varied(line.text) else MIN_LONE_CHARACTER_CHANCE)


def _stands_alone(line: Line) -> bool:
    return _is_varied(line.text) and _chance(line) >= MIN_CHANCE


def _entry(lines: Sequence[Line], size: tuple[int, int]) -> Writing:
    corners = np.concatenate([line.region.corners for line in lines]).clip(0, 1) * size
    return Writing(
        text=" ".join(word for line in lines for word in line.text.split())[:MAX_CHARACTERS],
        box=_box(corners.round(1)),
        score=round(fmean(map(_chance, lines), [len(line.text) for line in lines]), 3),
    )


def _box(corners: np.ndarray) -> boxes.Corners:
    (x1, y1), (x2, y2) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return x1, y1, x2, y2
