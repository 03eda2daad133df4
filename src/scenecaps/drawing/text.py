"""Measuring and fitting text in the font that ships inside Pillow."""

import re
import unicodedata
from functools import cache, lru_cache

from PIL import ImageFont


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def text_width(text: str, size: int) -> float:
    # Small sizes round each letter to whole pixels, which supersampled text does not.
    return font(100).getlength(text) * size / 100


@lru_cache(maxsize=1024)
def _drawable(letter: str) -> str:
    """The font has few accented letters, and "cafe" reads better than "caf" and an empty box."""
    if letter.isascii() or font(20).getbbox(letter) != font(20).getbbox("\uffff"):
        return letter
    return "".join(part for part in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(part))


def shorten(text: str, size: int, width: float) -> str:
    """One line that fits the width. A closing number stays, since it tells two objects apart."""
    text = "".join(map(_drawable, " ".join(text.split())[:400]))
    if text_width(text, size) <= width:
        return text
    number = re.search(r" \d{1,4}$", text)
    ending = "…" + (number[0] if number else "")
    kept = 0
    while text_width(text[: kept + 1] + ending, size) <= width:
        kept += 1
    return text[:kept].rstrip(" ,") + ending


def wrap(text: str, size: int, width: float, max_lines: int) -> list[str]:
    lines: list[str] = []
    words = text.split()
    while words and len(lines) < max_lines - 1:
        line = words.pop(0)
        while words and text_width(f"{line} {words[0][:400]}", size) <= width:
            line += f" {words.pop(0)}"
        lines.append(line)
    return [shorten(line, size, width) for line in [*lines, " ".join(words)] if line]
