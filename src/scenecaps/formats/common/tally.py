"""Where a reader or writer is in its file, and what it could not carry on the way."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scenecaps.formats.common.fields import as_dict, as_list
from scenecaps.formats.common.files import expecting

logger = logging.getLogger(__name__)


class Tally:
    """Walking a file through `each` and `entries` gives its errors and warnings a position."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._steps: list[str] = []
        self._counts: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}

    def __str__(self) -> str:
        return ", ".join([str(self._path), *self._steps])

    @contextmanager
    def at(self, step: str) -> Iterator[None]:
        self._steps.append(step)
        yield
        self._steps.pop()  # skipped by an error, whose message needs the position

    def each(self, values: Any, name: str) -> Iterator[Any]:
        """The items of a JSON list: name[0], name[1] and so on. A file's own list has no name."""
        for index, value in enumerate(as_list(values, name or "the file")):
            self._steps.append(f"{name}[{index}]" if name else f"record {index + 1}")
            yield value
            self._steps.pop()

    def entries(self, values: Any, noun: str) -> Iterator[tuple[str, Any]]:
        """The keys and values of a JSON object."""
        for key, value in as_dict(values, f"the {noun}s").items():
            self._steps.append(f"{noun} {key}")
            yield key, value
            self._steps.pop()

    def count(self, what: str, number: int = 1) -> None:
        if number:
            if what not in self._counts:
                self._first_places[what] = ", ".join(self._steps)
            self._counts[what] += number

    def report(self) -> None:
        for what, number in self._counts.items():
            place = self._first_places[what]
            logger.warning("%s: %s: %s%s", self._path, what, f"{number:,}", place and f" (first at {place})")


@contextmanager
def reading(path: Path, layout: str) -> Iterator[Tally]:
    """Name the position of a bad record, or end with one warning for each kind of thing counted."""
    tally = Tally(path)
    with expecting(layout, tally):
        yield tally
    tally.report()
