"""Which files a record gets, and keeping them in step with it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.library.sidecars.origins import Folder
from scenecaps.library.sidecars.texts import Texts
from scenecaps.library.sidecars.xmp import XmpSidecars, origins_in
from scenecaps.photos.walk import is_in_foreign_folder


@dataclass
class Sidecars:
    drawings: Path | None = None
    xmp: bool = False
    txt: bool = False
    create: bool = True
    renew: bool = False  # see `XmpSidecars.write`
    left_alone: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        if self.drawings and self.drawings.exists() and not self.drawings.is_dir():
            raise ScenecapsError(f"{self.drawings}: is a file, and --draw takes a folder")
        self._texts = lru_cache(Texts)
        self._folder = lru_cache(lambda folder: Folder(folder, origins_in(folder)))

    def __bool__(self) -> bool:
        return bool(self.drawings or self.xmp or self.txt)

    def write(self, graph: SceneGraph, photo: str, *, is_new: bool = True) -> Path | None:
        """Gives the drawing's file, if one was drawn."""
        if (self.xmp or self.txt) and is_in_foreign_folder(photo):
            self.left_alone["photos in another program's folder, beside which nothing is written"] += 1
        else:
            file = Path(photo)
            if self.txt and not self._texts(file.parent).write(graph, file, create=self.create):
                self.left_alone["text files that scenecaps did not write for that photo"] += 1
            if self.xmp:
                XmpSidecars(graph, file, self._folder(file.parent)).write(
                    create=self.create, renew=self.renew
                )
        if not self.drawings:
            return None
        from scenecaps.library.sidecars.drawings import write_drawing

        return write_drawing(graph, photo, self.drawings, only_missing=not is_new)


def following() -> Sidecars:
    """Brings up to date the sidecars and text files that a photo has from us, and makes no others."""
    return Sidecars(xmp=True, txt=True, create=False, renew=True)
