"""Flickr8k's captions (Hodosh and others, 2013): lines of NAME#NUMBER, a tab and a caption."""

import re
from collections.abc import Iterator
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.common.files import read_lines

_LINE = re.compile(r"([^\t]+)#\d+ *\t(.+)")


def read_flickr(path: Path) -> Iterator[SceneGraph]:
    captions: dict[str, list[str]] = {}
    for line in read_lines(path):
        if not (found := _LINE.fullmatch(line)):
            raise ScenecapsError(
                f"{path}: not Flickr's captions: {line[:60]!r} is not NAME#NUMBER, a tab and a text"
            )
        captions.setdefault(found[1], []).append(found[2].strip())
    for name, texts in captions.items():
        yield SceneGraph(image=ImageInfo(path=name, id=Path(name).stem), objects=[], references=texts)
