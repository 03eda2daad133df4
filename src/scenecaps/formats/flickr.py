"""Flickr8k's captions (Hodosh and others, 2013): lines of NAME#NUMBER, a tab and a caption."""

from collections.abc import Iterator
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.common.files import read_lines


def read_flickr(path: Path) -> Iterator[SceneGraph]:
    captions: dict[str, list[str]] = {}
    for line in read_lines(path):
        key, tab, text = line.partition("\t")
        if not tab or "#" not in key:
            raise ScenecapsError(
                f"{path}: not Flickr's captions: {line[:60]!r} is not NAME#NUMBER, a tab and a text"
            )
        captions.setdefault(key.rpartition("#")[0], []).append(text.strip())
    for name, texts in captions.items():
        yield SceneGraph(image=ImageInfo(path=name, id=Path(name).stem), objects=[], references=texts)
