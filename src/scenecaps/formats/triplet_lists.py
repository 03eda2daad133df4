"""Published lists of triplet types, such as VG150's zero-shot lists."""

from functools import cache
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import plain_label
from scenecaps.formats.common.files import expecting, read_json

DICTIONARY_NAME = "VG-SGG-dicts-with-attri.json"
_ROW = "[subject, predicate, object] in words or [subject, object, predicate] in indices"


def read_triplet_list(path: Path, dictionary: Path | None = None) -> frozenset[tuple[str, str, str]]:
    """(subject, predicate, object) in plain labels, from a JSON list of rows of words or of indices.

    Rows of indices are one-based and have the predicate last. Their `dictionary` lies beside the list,
    unless it is given.
    """
    rows = read_json(path)
    if not isinstance(rows, list) or not rows:
        raise ScenecapsError(f"{path}: not a JSON list of rows, each {_ROW}")
    names = cache(lambda: _read_dictionary(dictionary or _dictionary_beside(path)))
    triplets = set()
    for number, row in enumerate(rows, 1):
        place = f"{path}, row {number}"
        if _is_three(row, str):
            subject, predicate, target = row
        elif _is_three(row, int, float):  # a list saved from an array of floats has 1.0
            labels, predicates = names()
            subject, target = (_look_up(labels, index, "object", place) for index in row[:2])
            predicate = _look_up(predicates, row[2], "predicate", place)
        else:
            raise ScenecapsError(f"{place}: not {_ROW}")
        triplets.add((plain_label(subject), plain_label(predicate), plain_label(target)))
    return frozenset(triplets)


def _is_three(row: Any, *kinds: type) -> bool:
    return isinstance(row, list) and len(row) == 3 and all(type(value) in kinds for value in row)


def _dictionary_beside(path: Path) -> Path:
    dictionary = path.with_name(DICTIONARY_NAME)
    if not dictionary.exists():
        raise ScenecapsError(
            f"{path}: holds indices, so it needs {DICTIONARY_NAME} beside it, or --dictionary"
        )
    return dictionary


def _read_dictionary(path: Path) -> list[dict[int, str]]:
    tables = read_json(path)
    with expecting("a VG150 dictionary", path):
        return [
            {int(index): plain_label(name) for index, name in tables[key].items()}
            for key in ("idx_to_label", "idx_to_predicate")
        ]


def _look_up(names: dict[int, str], index: int, kind: str, place: str) -> str:
    if index not in names:
        raise ScenecapsError(
            f"{place}: the dictionary has no {kind} {index}; a row is [subject, object, predicate], from 1"
        )
    return names[index]
