"""GloVe's text files (Pennington, Socher and Manning, 2014): a token and its numbers on each line."""

from collections.abc import Collection
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.files import expecting, open_text


def read_glove(path: Path, words: Collection[str]) -> dict[str, list[float]]:
    """The vectors of those `words` that the file has."""
    vectors: dict[str, list[float]] = {}
    size = 0
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            fields = line.rstrip().split(" ")
            if len(fields) <= 2:  # a blank line, or word2vec's header
                continue
            size = size or len(fields) - 1
            if len(fields) <= size:
                raise ScenecapsError(f"{path}, line {number}: has fewer than {size} numbers")
            word = " ".join(fields[:-size])  # the 840B file has tokens with spaces
            if word in words:
                with expecting("a GloVe vector", f"{path}, line {number}"):
                    vectors[word] = [float(field) for field in fields[-size:]]
    if not vectors:
        raise ScenecapsError(f"{path}: holds no GloVe vector for any label")
    return vectors
