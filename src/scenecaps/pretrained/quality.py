"""The trades of speed against accuracy. docs/results.md measures them."""

from typing import Literal, NamedTuple

QualityName = Literal["fast", "balanced", "precise", "best"]


class Quality(NamedTuple):
    short_side: int  # of the detector's input
    rounded: bool  # 8-bit arithmetic on a CPU, and 16-bit on a GPU
    reads_all: bool = True  # or else only the writing in screenshots, documents and the like

    def detector_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """DETR was trained with a long side of at most 5/3 of the short side's target."""
        scale = min(self.short_side / min(size), self.short_side * 5 / 3 / max(size))
        # A sliver is widened. The model's boxes are relative, so that is safe.
        width, height = (max(round(side * scale), 48) for side in size)
        return width, height


QUALITIES: dict[QualityName, Quality] = {
    "fast": Quality(384, rounded=True, reads_all=False),
    "balanced": Quality(448, rounded=True),
    "precise": Quality(512, rounded=False),
    "best": Quality(800, rounded=False),
}
