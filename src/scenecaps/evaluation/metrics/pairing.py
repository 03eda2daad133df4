"""Pairing the records of a predicted file with those of a truth file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph

Kept = TypeVar("Kept")
PlacedRecords = Iterable[tuple[str, SceneGraph]]
"""Graphs, each with the file and position that a message should name."""
_NAMES_SHOWN = 3


@dataclass
class Tally:
    """A count of records that need a warning, with the first few names."""

    meaning: str
    count: int = 0
    names: list[str] = field(default_factory=list)

    def add(self, name: str) -> None:
        self.count += 1
        if len(self.names) < _NAMES_SHOWN:
            self.names.append(name)

    def __str__(self) -> str:
        more = "; ..." if self.count > len(self.names) else ""
        return f"{self.meaning}: {self.count:,} ({'; '.join(self.names)}{more})"


class Pairing(Generic[Kept]):
    """Holds what `keep` takes from each true record, and finds each prediction's place among them.

    Two records are of one image when their ids are equal or, where either has no id, their paths.
    """

    def __init__(self, truth: PlacedRecords, keep: Callable[[SceneGraph], Kept]) -> None:
        self.kept: list[Kept] = []
        self.names: list[str] = []
        self.duplicates = Tally("further records of one image, ignored")
        self.unmatched = Tally("predictions for images that the truth lacks, ignored")
        self.errors = Tally("error records, ignored")
        self._by_id: dict[str, int] = {}
        self._by_path: dict[str, int] = {}
        self._by_path_without_id: dict[str, int] = {}
        for place, graph, image_id, path in self._identified(truth):
            if self._find(image_id, path) is not None:
                self.duplicates.add(f"{image_id or path} at {place}")
                continue
            if image_id:
                self._by_id[image_id] = len(self.kept)
            else:
                self._by_path_without_id[path] = len(self.kept)
            self._by_path.setdefault(path, len(self.kept))
            self.kept.append(keep(graph))
            self.names.append(image_id or path)

    def pair(self, predicted: PlacedRecords) -> Iterator[tuple[int, str, SceneGraph]]:
        """Each true image's first prediction: its position in `kept`, its place and its graph."""
        taken = set()
        for place, graph, image_id, path in self._identified(predicted):
            position = self._find(image_id, path)
            if position is None:
                self.unmatched.add(image_id or path)
            elif position in taken:
                self.duplicates.add(f"{image_id or path} at {place}")
            else:
                taken.add(position)
                yield position, place, graph

    def tallies(self, missing: Tally) -> dict[str, Tally]:
        return {
            "missing_predictions": missing,
            "unmatched_predictions": self.unmatched,
            "duplicate_records": self.duplicates,
            "error_records": self.errors,
        }

    def _find(self, image_id: str, path: str) -> int | None:
        if image_id:
            return self._by_id.get(image_id, self._by_path_without_id.get(path))
        return self._by_path.get(path)

    def _identified(self, records: PlacedRecords) -> Iterator[tuple[str, SceneGraph, str, str]]:
        for place, graph in records:
            image_id, path = (graph.image.id or "", graph.image.path or "") if graph.image else ("", "")
            if graph.error is not None:
                self.errors.add(f"{image_id or path or 'an image'} at {place}")
            elif image_id or path:
                yield place, graph, image_id, path
            else:
                raise ScenecapsError(f"{place}: a record needs image.id or image.path to be matched")
