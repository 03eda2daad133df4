"""What writers share: fitting graphs to a layout that holds less, and counting what stays behind."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph, plain_label
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.tally import Tally
from scenecaps.language.relabelling import with_names_apart

_ALWAYS_CARRIED = frozenset(
    {"format", "image", "image.id", "objects", "relations"}
    | {f"objects[].{field}" for field in ("id", "label", "box")}
    | {f"relations[].{field}" for field in ("subject", "predicate", "object")}
)
# These are of use to scenecaps alone, so nobody misses them in another format.
_BOOKKEEPING = frozenset(
    {
        "stamp",
        "digest",
        "pixels",
        "sketch",
        "start",
        "as_tagged",
        "check",
        "as_described",
        "by_rules",
        "seen_by",
    }
    | {"image_vector", "box_vectors", "maybe_shown"}
)
SIZE = ("image.width", "image.height")


def exportable(graphs: Iterable[SceneGraph], carried: Collection[str], tally: Tally) -> Iterator[SceneGraph]:
    """The graphs of photos that did not fail. Fields that are not `carried` are counted."""
    fields = _ALWAYS_CARRIED.union(carried)
    for number, graph in enumerate(graphs, 1):
        with tally.at(f"input record {number}"):
            if graph.error is not None and not graph.objects:
                tally.count("records of failed photos left out")
            else:
                by_kind = with_names_apart(graph)  # or each name would be a class
                _count_lost(by_kind, "", fields, tally)
                yield by_kind


def _count_lost(part: BaseModel, prefix: str, carried: frozenset[str], tally: Tally) -> None:
    for name, value in part:
        field = prefix + name
        is_bookkeeping = name in _BOOKKEEPING and name in type(part).model_fields
        if value is None or value == [] or is_bookkeeping or _is_implied(part, name):
            continue
        if field not in carried:
            tally.count(f"{field} left out", len(value) if isinstance(value, list) else 1)
        elif isinstance(value, BaseModel):
            _count_lost(value, f"{field}.", carried, tally)
        elif isinstance(value, list):
            for item in value:
                _count_lost(item, f"{field}[].", carried, tally)


def _is_implied(part: Any, name: str) -> bool:
    """A field that only repeats another is no loss."""
    if isinstance(part, ImageInfo):
        return name == "path" and (part.id is None or part.path in (part.id, f"{part.id}.jpg"))
    return name == "category" and part.category == getattr(part, "label", None)


def boxed(graph: SceneGraph, tally: Tally) -> SceneGraph:
    """The graph without the objects that lack a label or a box, and without their relations."""
    objects = [item for item in graph.objects if item.label and item.box]
    ids = {item.id for item in objects}
    relations = [edge for edge in graph.relations if edge.subject in ids and edge.object in ids]
    tally.count("objects left out, since they have no box or no label", len(graph.objects) - len(objects))
    tally.count("relations left out with those objects", len(graph.relations) - len(relations))
    return graph.model_copy(update={"objects": objects, "relations": relations})


def by_image(graphs: Iterable[SceneGraph], tally: Tally) -> dict[str, SceneGraph]:
    """`boxed` graphs by their image's id, else its path, else their number."""
    found: dict[str, SceneGraph] = {}
    for graph in graphs:
        name = graph.image and (graph.image.id or graph.image.path)
        tally.count("images numbered, since they have no id or path", not name)
        name = name or str(len(found) + 1)
        if name in found:
            raise ScenecapsError(f"{tally}: a second record of the image {name}, and this format holds one")
        found[name] = boxed(graph, tally)
    return found


class Vocabulary:
    """Class ids. Labels that differ only in case or "_" are one class, as they are to the models."""

    def __init__(self, names: dict[int, str] | None = None, start: int = 0) -> None:
        self.names = dict(names or {})
        self._ids = {plain_label(name): number for number, name in reversed(self.names.items())}
        self._next_id = max([start, *(number + 1 for number in self.names)])

    def __contains__(self, label: str) -> bool:
        return plain_label(label) in self._ids

    def __getitem__(self, label: str | None) -> int:
        return self._ids[plain_label(label or "")]

    def extend(self, labels: Iterable[str | None]) -> int:
        """Add the new labels in alphabetical order, and say how many they are."""
        before = len(self.names)
        for label in sorted(
            filter(None, set(labels)), key=lambda label: (plain_label(label), label.swapcase())
        ):
            if label not in self:
                self.names[self._next_id], self._ids[plain_label(label)] = label, self._next_id
                self._next_id += 1
        return len(self.names) - before


def json_object_in(path: Path) -> dict[str, Any]:
    """What an existing file holds, to tell an earlier export from something else."""
    try:
        content = read_json(path)
    except (ScenecapsError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
