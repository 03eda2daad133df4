"""A record's `maybe_shown`: what the witnesses found too doubtful for its graph. Only search reads it."""

import base64
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pydantic import TypeAdapter

_MAX_BYTES = 100_000


class Maybe(NamedTuple):
    label: str
    predicate: str  # of which it is the object, or "" for the thing itself
    percent: int


_LIST = TypeAdapter(list[Maybe])


def packed(some: Iterable[Maybe]) -> str | None:
    """So that nobody takes them for a part of the graph."""
    listed = list(some)
    return base64.b64encode(zlib.compress(_LIST.dump_json(listed), wbits=-15)).decode() if listed else None


def unpacked(text: object) -> list[Maybe]:
    with suppress(ValueError, TypeError, zlib.error):
        return _LIST.validate_json(zlib.decompressobj(-15).decompress(base64.b64decode(text), _MAX_BYTES))  # type: ignore[arg-type]
    return []
