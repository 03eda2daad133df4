"""Some of a library's lines as tables of numbers: what the index stores. Each line has a slot in them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenecaps.core import box_vectors, image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.json_stream import parse_line
from scenecaps.language.names import identities
from scenecaps.library.search.dates import day_of
from scenecaps.library.search.looks import Vectors, lengths, rivals
from scenecaps.library.search.rows import OWNERS, Rows, add_facets, add_record, add_things
from scenecaps.library.search.texts import Texts, texts_of

ROW = np.dtype([("word", "<i4"), ("score", "<f4"), ("owner", "<i4"), ("target", "<i4")])
RECORD = np.dtype(
    [
        ("hash", "<u8"),
        ("is_record", "?"),  # and no error or broken line
        ("path", "<u8"),
        ("digest", "<u8"),
        ("flagged", "?"),
        ("taken", "<i8"),  # see `day_of`
        ("length", "<f4"),
        ("rivals", "<f4"),
    ]
)


class Segment(NamedTuple):
    words: dict[str, list[str]]  # by table
    problems: list[tuple[int, str]]  # by slot
    tables: dict[str, np.ndarray]
    vectors: np.ndarray  # [slots, channels] of bytes, with no rows if no record has one
    boxes: np.ndarray  # the same for the rows of `things`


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


def segment_of(lines: Sequence[tuple[int, bytes]], folder: Path) -> tuple[Segment, dict[int, Texts]]:
    """From lines with their hashes, in a library in that folder. Gives each slot's texts too."""
    tables, records = {name: Rows() for name in OWNERS}, np.zeros(len(lines), RECORD)
    vectors: list[np.ndarray | None] = [None] * len(lines)
    boxes, problems, texts = [], [], {}
    for slot, (check, line) in enumerate(lines):
        records["hash"][slot] = check
        try:
            graph = graph_in(line)
        except ScenecapsError as error:
            problems.append((slot, str(error)))
            continue
        if graph.error is None:
            add_record(tables, graph, known := identities(graph), slot)
            add_facets(tables["facets"], graph, known, slot)
            boxes += add_things(tables, graph, known, slot)
            taken = day_of(graph.image and graph.image.taken)
            records[slot] = check, True, *keys_of(graph), bool(graph.review), taken, 0, 0
            vectors[slot], texts[slot] = (
                image_vector.unpacked(graph.image_vector),
                texts_of(graph, known, folder),
            )
            tables["keys"].words |= dict.fromkeys(texts[slot].keys.split(), 0)
    levels = _stacked(vectors)
    records["length"], records["rivals"] = (lengths(levels), rivals(levels)) if len(levels) else (np.nan,) * 2
    arrays = {name: np.array(table.rows, ROW) for name, table in tables.items()} | {"records": records}
    words = {name: list(table.words) for name, table in tables.items()}
    return Segment(
        words, problems, arrays, levels, np.array(boxes, np.int8).reshape(-1, box_vectors.CHANNELS)
    ), texts


def _stacked(vectors: Iterable[np.ndarray | None]) -> Vectors:
    vectors, blank = list(vectors), np.zeros(image_vector.CHANNELS, np.int8)
    rows = [blank if one is None else one for one in vectors] * any(one is not None for one in vectors)
    return np.array(rows, np.int8).reshape(-1, image_vector.CHANNELS)


def to_row(segment: Segment) -> tuple[str, bytes, bytes, bytes]:
    counts = {name: len(table) for name, table in segment.tables.items()}
    tables = b"".join(table.tobytes() for table in segment.tables.values())
    check = hashlib.sha256(segment.tables["records"].tobytes()).hexdigest()[:24]
    head = json.dumps([check, segment.words, segment.problems, counts])
    return head, tables, segment.vectors.tobytes(), segment.boxes.tobytes()


def from_row(head: str, data: bytes, vectors: bytes, boxes: bytes) -> Segment:
    _, words, problems, counts = json.loads(head)
    tables, start = {}, 0
    for name, count in counts.items():
        tables[name] = np.frombuffer(data, RECORD if name == "records" else ROW, count, start)
        start += tables[name].nbytes
    levels = np.frombuffer(vectors, np.int8).reshape(-1, image_vector.CHANNELS)
    return Segment(
        words, problems, tables, levels, np.frombuffer(boxes, np.int8).reshape(-1, box_vectors.CHANNELS)
    )
