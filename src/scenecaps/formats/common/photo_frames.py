"""A photo's size and orientation, from its header alone, for layouts that record neither."""

from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from scenecaps.core.boxes import Corners


@dataclass(frozen=True)
class PhotoFrame:
    """The pixels as the file stores them, which is how VRD and Scene-Graph-Benchmark see a photo."""

    width: int
    height: int
    orientation: int = 1

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation in (5, 6, 7, 8) else (self.width, self.height)

    def upright(self, box: Corners) -> Corners:
        """A box in stored pixels, after the photo's EXIF rotation."""
        x1, y1, x2, y2 = box
        if self.orientation in (2, 3, 7, 8):
            x1, x2 = self.width - x2, self.width - x1
        if self.orientation in (3, 4, 6, 7):
            y1, y2 = self.height - y2, self.height - y1
        return (y1, x1, y2, x2) if self.orientation in (5, 6, 7, 8) else (x1, y1, x2, y2)


def read_frame(path: Path) -> PhotoFrame | None:
    """None if the photo is missing or unreadable."""
    try:
        with Image.open(path) as photo:
            return PhotoFrame(*photo.size, photo.getexif().get(ExifTags.Base.Orientation, 1))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
