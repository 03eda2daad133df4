"""A run of a library's lines as tables of numbers: what the index stores and renews."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scenecaps.core import image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.json_stream import parse_line
from scenecaps.library.search.looks import Vectors, lengths, rivals
from scenecaps.library.search.rows import OWNERS, Rows, add_record

_ROW = [("word", "<i4"), ("score", "<f4"), ("owner", "<i4"), ("target", "<i4")]
ROW = np.dtype(_ROW)
RECORD = np.dtype(
    [
        ("offset", "<i8"),
        ("path", "<u8"),
        ("digest", "<u8"),
        ("flagged", "?"),
        ("length", "<f4"),
        ("rivals", "<f4"),
    ]
)


class Segment(NamedTuple):
    lines: int
    size: int  # in bytes
    words: dict[str, list[str]]  # by table
    problems: list[tuple[int, str]]  # with the line's number, from 0
    tables: dict[str, np.ndarray]
    vectors: np.ndarray  # [records, CHANNELS] of bytes, or [0, CHANNELS] if no record has one


def keys_of(graph: SceneGraph) -> tuple[int, int]:
    """Numbers for its path and its photo's bytes. That of an unknown digest is 0."""
    image = graph.image
    name = (image and (image.path or image.id)) or graph.to_json()
    return number_of(name), number_of(image.digest) if image and image.digest else 0


def number_of(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="backslashreplace")).digest()[:8])


def graph_in(line: bytes) -> SceneGraph:
    try:
        value = parse_line(line.decode("utf-8-sig"))
    except UnicodeError as error:
        raise ScenecapsError("not UTF-8 text") from error
    if isinstance(value, ScenecapsError):
        raise value
    return SceneGraph.from_record(value)


def segment_of(lines: list[bytes]) -> Segment:
    tables, offset = {name: Rows() for name in OWNERS}, 0
    records: list[tuple[int, int, int, bool, float, float]] = []
    vectors, problems = [], []
    for number, line in enumerate(lines):
        try:
            if line.strip() and (graph := graph_in(line)).error is None:
                add_record(tables, graph, len(records))
                records.append((offset, *keys_of(graph), bool(graph.review), np.nan, np.nan))
                vectors.append(image_vector.unpacked(graph.image_vector))
        except ScenecapsError as error:
            problems.append((number, str(error)))
        offset += len(line)
    arrays = {name: np.array(table.rows, ROW) for name, table in tables.items()}
    arrays["records"], levels = np.array(records, RECORD), _stacked(vectors)
    if len(levels):
        arrays["records"]["length"], arrays["records"]["rivals"] = lengths(levels), rivals(levels)
    words = {name: list(table.words) for name, table in tables.items()}
    return Segment(len(lines), offset, words, problems, arrays, levels)


def _stacked(vectors: Iterable[np.ndarray | None]) -> Vectors:
    vectors, blank = list(vectors), np.zeros(image_vector.CHANNELS, np.int8)
    rows = [blank if one is None else one for one in vectors] * any(one is not None for one in vectors)
    return np.array(rows, np.int8).reshape(-1, image_vector.CHANNELS)


def to_row(segment: Segment) -> tuple[str, bytes, bytes]:
    counts = {name: len(table) for name, table in segment.tables.items()}
    head = json.dumps([segment.lines, segment.size, segment.words, segment.problems, counts])
    return head, b"".join(table.tobytes() for table in segment.tables.values()), segment.vectors.tobytes()


def from_row(head: str, data: bytes, vectors: bytes) -> Segment:
    lines, size, words, problems, counts = json.loads(head)
    tables, start = {}, 0
    for name, count in counts.items():
        tables[name] = np.frombuffer(data, RECORD if name == "records" else ROW, count, start)
        start += tables[name].nbytes
    levels = np.frombuffer(vectors, np.int8).reshape(-1, image_vector.CHANNELS)
    return Segment(lines, size, words, problems, tables, levels)
