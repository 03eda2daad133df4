"""The nouns of WordNet 3.0 (Miller, 1995), read from its `dict` folder."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path


class WordNet:
    """A sense is known by its offset, which is also ImageNet's id without the "n"."""

    def __init__(self, folder: Path) -> None:
        self.names: dict[str, list[str]] = {}
        self.senses: dict[str, list[str]] = defaultdict(list)  # of a name, the commonest first
        self._broader: dict[str, list[str]] = {}
        for fields in _rows(folder / "data.noun"):
            end = 4 + 2 * int(fields[3], 16)
            pointers = fields[end + 1 : end + 1 + 4 * int(fields[end])]
            self.names[fields[0]] = [name.lower().replace("_", " ") for name in fields[4:end:2]]
            self._broader[fields[0]] = [
                to for kind, to in zip(pointers[::4], pointers[1::4], strict=True) if kind == "@"
            ]
        for fields in _rows(folder / "index.noun"):
            self.senses[fields[0].replace("_", " ")] = fields[-int(fields[2]) :]

    def ever_broader(self, sense: str) -> Iterator[tuple[int, str]]:
        """The sense and those above it, each with its number of steps, the nearest first."""
        level, steps = [sense], 0
        while level:
            yield from ((steps, one) for one in level)
            level, steps = (
                list(dict.fromkeys(above for one in level for above in self._broader[one])),
                steps + 1,
            )


def _rows(path: Path) -> Iterator[list[str]]:
    return (
        line.split() for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" ")
    )
