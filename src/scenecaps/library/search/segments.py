"""A run of a library's lines as tables of numbers: what the index stores and renews."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scenecaps.core import image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, confidence
from scenecaps.formats.common.json_stream import parse_line
from scenecaps.library.edits.original import has_typed_caption
from scenecaps.library.search.looks import Vectors, lengths, rivals
from scenecaps.library.search.terms import caption_keys, plain

# `owner` is a row of the table named in OWNERS, and an edge's `target` is a node's.
_ROW = [("word", "<i4"), ("score", "<f4"), ("owner", "<i4"), ("target", "<i4")]
OWNERS = {"nodes": "records", "attributes": "nodes", "edges": "nodes", "terms": "records"}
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
TYPED, TOLD = 1.0, 0.5  # the score of a caption's words: a person's, and a model's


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


class _Rows:
    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.rows: list[tuple[int, float, int, int]] = []

    def add(self, word: str, score: float, owner: int, target: int = 0) -> int:
        self.rows.append((self.words.setdefault(word, len(self.words)), score, owner, target))
        return len(self.rows) - 1


def segment_of(lines: list[bytes]) -> Segment:
    tables, offset = {name: _Rows() for name in OWNERS}, 0
    records: list[tuple[int, int, int, bool, float, float]] = []
    vectors, problems = [], []
    for number, line in enumerate(lines):
        try:
            if line.strip() and (graph := graph_in(line)).error is None:
                _add(tables, graph, len(records))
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


def _add(tables: dict[str, _Rows], graph: SceneGraph, record: int) -> None:
    nodes = {}
    for item in graph.objects:
        nodes[item.id] = tables["nodes"].add(plain(item.label or "object"), confidence(item), record)
        for tag in item.attributes:
            tables["attributes"].add(plain(tag.label), confidence(tag), nodes[item.id])
    for tag in filter(None, (*graph.setting, graph.kind)):  # a node without a box has the `target` 1
        tables["nodes"].add(plain(tag.label), confidence(tag), record, 1)
    for edge in sorted(graph.relations, key=lambda edge: nodes[edge.subject]):
        tables["edges"].add(plain(edge.predicate), confidence(edge), nodes[edge.subject], nodes[edge.object])
    if graph.caption:
        score = TYPED if has_typed_caption(graph) else TOLD
        for key in caption_keys(graph.caption.text):
            tables["terms"].add(key, score, record)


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
