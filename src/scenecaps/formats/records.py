"""scenecaps's own records: JSON Lines, one record, or a JSON list of them."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from difflib import get_close_matches
from functools import lru_cache
from os import PathLike
from pathlib import Path

from pydantic import BaseModel

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import open_text
from scenecaps.formats.common.json_stream import json_values
from scenecaps.formats.common.writing import writing_text

logger = logging.getLogger(__name__)


def read_records(path: str | PathLike[str]) -> Iterator[SceneGraph]:
    """Yield the records of a file. The first bad one raises a ScenecapsError that gives its place."""
    for _, record in scan_records(Path(path)):
        if isinstance(record, ScenecapsError):
            raise record
        yield record


def write_records(graphs: Iterable[SceneGraph], path: Path) -> int:
    written = 0
    with writing_text(path) as text:
        for graph in graphs:
            print(graph.to_json(), file=text)
            written += 1
    return written


def holds_records(path: Path) -> bool:
    try:
        with closing(scan_records(path)) as records:
            return isinstance(next(records)[1], SceneGraph)
    except ScenecapsError:
        return False


def scan_records(path: Path) -> Generator[tuple[str, SceneGraph | ScenecapsError], None, None]:
    """Yield each record's place in the file, with its graph or with what is wrong with it."""
    warned: set[str] = set()
    empty = True
    with open_text(path) as text:
        for position, value in json_values(text):
            empty = False
            place = f"{path}, {position}"
            if isinstance(value, ScenecapsError):
                yield place, ScenecapsError(f"{place}: {value}")
                continue
            try:
                graph = SceneGraph.from_record(value)
            except ScenecapsError as error:
                yield place, ScenecapsError(f"{place}: {error}")
                continue
            for typed, meant in _misspelt_fields(graph):
                if typed not in warned:
                    warned.add(typed)
                    logger.warning("%s: the field %r is not read; did you mean %r?", place, typed, meant)
            yield place, graph
    if empty:
        raise ScenecapsError(f"{path}: holds no record")


def _misspelt_fields(graph: SceneGraph) -> Iterator[tuple[str, str]]:
    """Unknown fields are kept, so "relationships" or "bbox" would otherwise be ignored in silence."""
    parts: list[BaseModel] = [graph, *graph.objects, *graph.relations]
    for part in parts:
        for typed in part.model_extra or ():
            meant = _similar_field(typed, tuple(type(part).model_fields))
            if meant and meant not in part.model_fields_set:
                yield typed, meant


@lru_cache(maxsize=256)
def _similar_field(typed: str, fields: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(typed.lower(), fields, n=1, cutoff=0.8)), None)
