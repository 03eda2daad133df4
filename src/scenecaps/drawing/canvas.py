"""Colours, and a transparent sheet on which lines and text come out smooth."""

import math
from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw

from scenecaps.core.boxes import Corners
from scenecaps.drawing.text import font

Point = tuple[float, float]

WHITE, INK, MUTED, LINE, FAINT = "#ffffff", "#1f2937", "#5b6472", "#7b8594", "#f1f3f6"
# The clearest colours come first, for the objects that have relations.
PALETTE = (
    *("#2563eb", "#f97316", "#16a34a", "#e11d48", "#9333ea", "#06b6d4", "#facc15", "#f472b6"),
    *("#92400e", "#a3e635", "#0f766e", "#a5b4fc", "#d926d9", "#1e3a8a", "#5eead4", "#881337"),
    *("#808000", "#fdba8c", "#581c87", "#64748b", "#14532d", "#b8860b", "#7dc4fc", "#c98bb9"),
)
SUPERSAMPLE = 3


def tint(colour: str) -> str:
    return "#" + "".join(f"{round(255 - (255 - value) * 0.13):02x}" for value in ImageColor.getrgb(colour))


def ink_on(colour: str) -> str:
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 150 else WHITE


def _fine(values: Sequence[float]) -> list[int]:
    return [round(value * SUPERSAMPLE) for value in values]


class Canvas:
    """Takes coordinates in pixels of the finished picture."""

    def __init__(self, width: float, height: float) -> None:
        self._sheet = Image.new("RGBA", (math.ceil(width) * SUPERSAMPLE, math.ceil(height) * SUPERSAMPLE))
        self._pen = ImageDraw.Draw(self._sheet)

    def box(
        self, box: Corners, radius: float, fill: str | None, edge: str | None = None, width: int = 2
    ) -> None:
        self._pen.rounded_rectangle(_fine(box), round(radius * SUPERSAMPLE), fill, edge, width * SUPERSAMPLE)

    def text(self, at: Point, text: str, size: int, colour: str = INK, anchor: str = "mm") -> None:
        x, y = _fine(at)
        self._pen.text((x, y), text, colour, font(size * SUPERSAMPLE), anchor)

    def arrow(self, path: Sequence[Point]) -> None:
        """The path must end in a level stretch, which takes the head."""
        x, y = path[-1]
        back = x - math.copysign(11, x - path[-2][0])
        shaft = [value for point in (*path[:-1], (back, y)) for value in point]
        self._pen.line(_fine(shaft), LINE, 2 * SUPERSAMPLE, joint="curve")
        self._pen.polygon(_fine((x, y, back, y - 5, back, y + 5)), LINE)

    def finish(self) -> Image.Image:
        return self._sheet.reduce(SUPERSAMPLE)
