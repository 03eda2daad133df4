"""A file of records that can be searched and corrected."""

import json
import threading
import zlib
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import locked, open_text, writing_text
from scenecaps.formats.records import scan_records
from scenecaps.library.search.index import Hit, Index


class Library:
    """Its records are numbered from 0, without the error records. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[ScenecapsError] = []  # of the records that could not be read
        self._index, self._lock = Index(), threading.Lock()
        self._records: list[str] = []  # as JSON, which takes a tenth of a graph's memory
        for _, graph in scan_records(path):
            if isinstance(graph, ScenecapsError):
                self.problems.append(graph)
            elif graph.error is None:
                self._index.add(graph)
                self._records.append(graph.to_json())
        self._numbers = list(range(len(self._records)))  # of each graph of the index
        self._places = list(self._numbers)  # in the index, of each record

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, number: int) -> SceneGraph:
        return SceneGraph.from_record(json.loads(self._records[number]))

    def version(self, number: int) -> str:
        """It changes whenever the record does."""
        return f"{zlib.crc32(self._records[number].encode()):08x}"

    def warm_up(self) -> None:
        self._index.warm_up()

    def search(self, query: str, limit: int) -> list[Hit]:
        with self._lock:
            return [hit._replace(graph=self._numbers[hit.graph]) for hit in self._index.search(query, limit)]

    def save(self, number: int, graph: SceneGraph, version: str) -> None:
        """Replace one line of the file, whole or not at all. `version` is the edited record's."""
        with self._lock, locked(self.path):
            if version != self.version(number):
                raise ScenecapsError("this photo was saved from another tab; open it again")
            old = self[number]
            # An editor may not choose the photo, and `describe --out` carries on only one model's file.
            graph = graph.model_copy(update={"image": old.image, "model": old.model})
            self._replace_line(old, graph)
            self._records[number] = graph.to_json()
            self._index.remove(self._places[number])
            self._places[number] = self._index.add(graph)
            self._numbers.append(number)

    def _replace_line(self, old: SceneGraph, new: SceneGraph) -> None:
        name = (old.image and old.image.path) or ""
        spellings = {json.dumps(name, ensure_ascii=escaped)[1:-1] for escaped in (False, True)}
        replaced = False
        with writing_text(self.path) as written, open_text(self.path) as lines:
            for line in lines:
                if not replaced and any(one in line for one in spellings) and _holds(line, old):
                    line, replaced = f"{new.to_json()}\n", True
                written.write(line)
            if not replaced:
                raise ScenecapsError(
                    f"{self.path}: this record has changed since the file was opened, or is not on one line"
                )


def _holds(line: str, graph: SceneGraph) -> bool:
    try:
        return SceneGraph.from_record(json.loads(line)).to_json() == graph.to_json()
    except (ValueError, ScenecapsError):
        return False
