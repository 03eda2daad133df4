"""Finding again the parts that a caption told, in a graph that may have been edited since."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from scenecaps.core.graph import Caption, Relation, SceneGraph, SceneObject, Tag, Told

Part = SceneObject | Relation | Tag
Item = TypeVar("Item")


def word_of(part: Part) -> str | None:
    return (
        part.predicate
        if isinstance(part, Relation)
        else (isinstance(part, SceneObject) and part.name) or part.label
    )


def told_parts(graph: SceneGraph) -> Iterator[tuple[Told, Part]]:
    """Each pointer with the part that has its word, or else the one that took its place."""
    caption = graph.caption or Caption(text="")
    found = [(one, list(_candidates(graph, one, caption))) for one in caption.told or ()]
    unchanged = {id(part) for one, parts in found for part in parts if word_of(part) == one.label}
    for one, parts in found:
        same = [part for part in parts if word_of(part) == one.label]
        changed = [
            part
            for part in parts
            if id(part) not in unchanged
            and (isinstance(part, SceneObject) or part.score in (None, one.score))  # an id is proof enough
        ]
        yield from ((one, part) for part in (same or changed)[:1])


def _candidates(graph: SceneGraph, told: Told, caption: Caption) -> Iterator[Part]:
    if told.relation is not None:
        subjects = {one.object for one in caption.mentions if one.end <= told.start}
        start = min((one.start for one in caption.mentions if one.start >= told.end), default=None)
        shared = sum((one.start, one.end) == (told.start, told.end) for one in caption.told or ()) > 1
        objects = {
            one.object for one in caption.mentions if one.start == start or (shared and one.start > told.end)
        }
        edges = _back_from(told.relation, graph.relations)
        yield from (edge for edge in edges if edge.subject in subjects and edge.object in objects)
    elif told.setting is not None:
        yield from _back_from(told.setting, graph.setting)
    elif told.kind and graph.kind:
        yield graph.kind
    for item in (item for item in graph.objects if item.id == told.object):
        yield from [item] if told.attribute is None else _back_from(told.attribute, item.attributes)


def _back_from(position: int, items: Sequence[Item]) -> Sequence[Item]:
    """A deletion moves a list's later entries up."""
    return items[: max(position + 1, 0)][::-1]
