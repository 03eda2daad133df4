"""Which files a record gets, and keeping them in step with it."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.library.companions.sidecars import write_sidecars
from scenecaps.library.companions.texts import Texts
from scenecaps.library.walk import is_in_foreign_folder

logger = logging.getLogger(__name__)


@dataclass
class Companions:
    drawings: Path | None = None
    xmp: bool = False
    txt: bool = False
    create: bool = True
    renew: bool = False  # see `write_sidecars`
    left_alone: Counter[str] = field(default_factory=Counter)
    _texts: Texts = field(default_factory=Texts)

    def __post_init__(self) -> None:
        if self.drawings and self.drawings.exists() and not self.drawings.is_dir():
            raise ScenecapsError(f"{self.drawings}: is a file, and --draw takes a folder")

    def __bool__(self) -> bool:
        return bool(self.drawings or self.xmp or self.txt)

    def write(self, graph: SceneGraph, photo: str, *, is_new: bool = True) -> Path | None:
        """Gives the drawing's file, if one was drawn."""
        if (self.xmp or self.txt) and is_in_foreign_folder(photo):
            self.left_alone["photos in another program's folder, beside which nothing is written"] += 1
        else:
            if self.txt and not self._texts.write(graph, Path(photo), create=self.create):
                self.left_alone["text files that scenecaps did not write for that photo"] += 1
            if self.xmp:
                write_sidecars(graph, Path(photo), create=self.create, renew=self.renew)
        if not self.drawings:
            return None
        from scenecaps.library.companions.drawings import write_drawing

        return write_drawing(graph, photo, self.drawings, only_missing=not is_new)


def following() -> Companions:
    """Brings up to date the sidecars and text files that a photo has from us, and makes no others."""
    return Companions(xmp=True, txt=True, create=False, renew=True)
