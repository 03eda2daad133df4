"""Records on their way to the page and back."""

import json
import re
from typing import Any

from fastapi import Response

from scenecaps.core.graph import SceneGraph, json_line
from scenecaps.edits.work import marked

_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)')


def as_json(content: dict[str, Any]) -> Response:
    """A file's name need not be UTF-8."""
    return Response(json_line(content), media_type="application/json")


def for_the_page(graph: SceneGraph) -> dict[str, Any]:
    """The page knows a person's parts only by a missing score and by the caption's source."""
    return marked(graph).model_dump(exclude_none=True)


def with_exact_integers(edited: SceneGraph, stored: SceneGraph) -> SceneGraph:
    """A browser rounds integers above 2**53, such as a 64-bit hash in a field of the user's own."""
    numbers = filter(None, _STRING_OR_NUMBER.findall(stored.to_json()))
    exact = {
        float(text): text for text in numbers if text.lstrip("-").isdigit() and abs(float(text)) >= 2**53
    }
    if not exact:
        return edited
    text = _STRING_OR_NUMBER.sub(lambda one: exact.get(float(one[1] or 0), one[0]), edited.to_json())
    return SceneGraph.from_record(json.loads(text))
