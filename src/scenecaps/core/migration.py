"""Records of earlier releases in today's form. Every record passes through here as it is read."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenecaps.core.graph import Caption, SceneGraph

_PLAIN_SENTENCE = re.compile(r"[A-Z][a-z' -]*\.")  # all that release c411caa's captioner could write
WITNESSES = ("detector", "tagger", "narrator", "relations", "interactions", "attributes", "reader", "taught")
# The fields of each kind of part that were once free, and its fields that hold further parts.
_ONCE_FREE = {"record": ("writing",), "objects": ("name", "count", "seen_by", "is_not")}
_PARTS = {"record": ("objects", "relations", "setting", "kind", "writing"), "objects": ("attributes",)}


def with_own_fields_renamed(record: dict[str, Any]) -> dict[str, Any]:
    """Some of today's fields were free for a person's own values. One of another form gets `own_`."""
    if "format" not in record:  # so no release wrote it
        return record
    ids = [item.get("id") for item in record["objects"] if isinstance(item, dict)]

    def is_writing(one: Any) -> bool:
        if not isinstance(one, dict):
            return _is_text(one, 2000) or hasattr(one, "text")
        return _is_text(one.get("text"), 2000) and one.get("object") in (None, *ids)

    fits = {
        "name": lambda value: _is_text(value, 200),
        "count": lambda value: value == "many" or (type(value) is int and 2 <= value <= 10**9),
        "writing": lambda value: isinstance(value, list) and all(map(is_writing, value)),
        "seen_by": _names_witnesses,
        "is_not": lambda value: isinstance(value, list) and all(isinstance(one, str) for one in value),
    }

    def renamed(part: Any, kind: str) -> Any:
        if not isinstance(part, dict):
            return part
        for name in _ONCE_FREE.get(kind, ("seen_by",)):
            if part.get(name) is not None and not fits[name](part[name]):
                part = {f"own_{name}" if field == name else field: value for field, value in part.items()}
        for name in _PARTS.get(kind, ()):
            if held := part.get(name):
                inner = (
                    [renamed(one, name) for one in held] if isinstance(held, list) else renamed(held, name)
                )
                part = part | {name: inner}
        return part

    return renamed(record, "record")


def _names_witnesses(value: Any) -> bool:
    """One known witness is enough, since a later release may have more. ["Gran"] is a person's."""
    is_names = isinstance(value, list) and all(isinstance(one, str) for one in value)
    return is_names and (not value or any(one in WITNESSES for one in value))


def _is_text(value: Any, longest: int) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= longest


def migrate(graph: "SceneGraph") -> None:
    """Release c411caa's captions have no `check`. One that its models cannot have written gets a `source`."""
    caption = graph.caption
    if not caption or caption.check or caption.source or caption.told is not None:
        return
    if (graph.model or caption.mentions) and not _may_be_a_models(caption, graph.references):
        graph.caption = caption.model_copy(update={"source": "person"})


def _may_be_a_models(caption: "Caption", references: list[str] | None) -> bool:
    if "mentions" not in caption.model_fields_set or not _PLAIN_SENTENCE.fullmatch(caption.text):
        return False
    if not caption.mentions:
        return references != [caption.text]  # the page made a person's caption the only reference
    words = list(re.finditer(r"\w+", caption.text))
    starts, ends = {word.start() for word in words}, {word.end() for word in words}
    return all(one.start in starts and one.end in ends for one in caption.mentions)
