"""Values that many layouts share. A wrong one raises an error that `expecting` gives a place."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from scenecaps.core.boxes import Corners

_JSON_KINDS = {dict: "an object", list: "a list", str: "text", type(None): "null", bool: "true or false"}


def as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError(f"{name} should be a list, not {_kind(value)}")
    return value


def as_dict(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"{name} should be a JSON object, not {_kind(value)}")
    return value


def as_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} should be text, not {_kind(value)}")
    return value


def key_of(value: Any) -> str:
    """An id as text, so that 7, 7.0 and "7" name the same thing."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise TypeError(f"an id is a number or text, not {_kind(value)}")
    return str(_whole(value) if isinstance(value, float) else value)


def typed_id(text: str) -> str:
    """An id in a table or a list, where a column of numbers may have been saved as 7.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", text.strip())


def numbered(names: Any, what: str, start: int = 0) -> dict[str, str]:
    """A list of names as a table, in which -1 is no index."""
    return {str(index): name for index, name in enumerate(as_list(names, what), start)}


def name_of(index: Any, names: Mapping[str, str], what: str) -> str:
    if (key := key_of(index)) not in names:
        raise ValueError(f"no {what} has the id {key}")
    return as_text(names[key], f"the name of {what} {key}")


def four_numbers(box: Any) -> Corners:
    if len(as_list(box, "a box")) != 4:
        raise ValueError(f"a box has 4 numbers, not {len(box)}")
    try:
        a, b, c, d = map(float, box)
    except (TypeError, ValueError) as error:
        raise ValueError(f"a box holds numbers, but this is {json.dumps(box)}") from error
    if not math.isfinite(a + b + c + d):
        raise ValueError(f"a box holds finite numbers, but this is {json.dumps(box)}")
    return a, b, c, d


def corners_of(extent: Any) -> Corners:
    """[x, y, width, height] as [x1, y1, x2, y2]."""
    x, y, width, height = four_numbers(extent)
    if width < 0 or height < 0:
        raise ValueError(f"a box has a negative width or height: {width:g} x {height:g}")
    return x, y, _sum(x, width), _sum(y, height)


def extent_of(box: Corners) -> list[float]:
    """[x1, y1, x2, y2] as [x, y, width, height], in integers where they are exact."""
    x1, y1, x2, y2 = box
    return [_whole(value) for value in (x1, y1, _sum(x2, -x1), _sum(y2, -y1))]


def _kind(value: Any) -> str:
    return _JSON_KINDS.get(type(value), "a number")


def _sum(a: float, b: float) -> float:
    return round(a + b, 9)  # or 0.1 + 0.2 would be written with 17 digits


def _whole(value: float) -> float:
    return int(value) if value.is_integer() else value
