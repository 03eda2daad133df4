"""Which parts of a record a person made, changed or deleted. Nothing else decides that."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from scenecaps.core.graph import Detail, ImageInfo, SceneGraph, SceneObject
from scenecaps.edits.original import Fact, Look, Original, Said, facts_of, is_doubt, original_of

Claim = tuple[Fact, Said]
FROM_TAGS = ("taken", "place")  # the fields of `image` that follow the photo's metadata
_MODELS_FIELDS = {"protocol"}


@dataclass
class Work:
    """It is true if a person has done anything to the record but settle a doubt or choose the detail."""

    original: Original
    objects: dict[int, SceneObject]  # added, renamed, moved or counted
    renamed: set[int]  # those of them that were not just moved or counted
    facts: list[Claim]  # added or changed, with or without a score
    noted: list[Claim]  # the models', with a person's fields on them
    fields: dict[int | str, dict[str, Any]]  # on an object, by its id, on "image" and on "record"
    lost: dict[int, Look]  # deleted objects
    deleted: set[Fact]
    caption: str | None
    detail: Detail | None  # of a caption that was asked for afterwards
    notes: list[str]  # in `review`

    def __bool__(self) -> bool:
        return any(item[:2] != ("deleted", "review") for item in self.items())

    def items(self) -> Iterator[tuple[object, ...]]:
        """Each piece of it, in a form that can be compared with another version of the record."""
        for number, item in self.objects.items():
            yield from ((number, value) for value in (item.label, item.box) if value)
            if item.count != self.original.counts.get(number):
                yield number, "count", item.count
        for fact, part in (*self.facts, *self.noted):
            yield *fact, json.dumps(part.model_extra, sort_keys=True)
        for owner, fields in self.fields.items():
            yield from (
                (owner, name, json.dumps(value, sort_keys=True, default=dict))
                for name, value in fields.items()
            )
        yield from (("lost", number) for number in self.lost)
        yield from (("deleted", *fact) for fact in self.deleted)
        yield from (("note", note) for note in self.notes)
        if self.caption is not None:
            yield "caption", self.caption


def work_of(graph: SceneGraph) -> Work:
    """A part is a person's if it has no score, or differs from what the models wrote."""
    original = original_of(graph)
    objects = {item.id: item for item in graph.objects}
    own = {
        number: item
        for number, item in objects.items()
        if item.score is None
        or original.objects.get(number) != (item.label or "", item.box)
        or original.counts.get(number) != item.count
    }
    # Writing outlives the object that it was on, and stays the models'.
    was = {
        (*fact[:-1], None) if fact[0] == "writing" and fact[-1] not in objects else fact
        for fact in original.facts
    }
    stands = list(facts_of(graph))
    claims = [(fact, part, part.score is None or fact not in was) for fact, part in stands if part]
    detail = (graph.caption.detail or "brief") if graph.caption else None
    return Work(
        original,
        own,
        {number for number, item in own.items() if original.objects.get(number, ("",))[0] != item.label},
        facts=[(fact, part) for fact, part, is_typed in claims if is_typed],
        noted=[(fact, part) for fact, part, is_typed in claims if part.model_extra and not is_typed],
        fields=_fields(graph, original),
        lost={number: look for number, look in original.objects.items() if number not in objects},
        deleted=set() if _was_cleared(graph, original) else was.difference(fact for fact, _ in stands),
        caption=own_caption(graph),
        detail=detail if detail != (original.detail or "brief") else None,
        notes=[reason for reason in graph.review or () if not is_doubt(reason)],
    )


def own_caption(graph: SceneGraph) -> str | None:
    """`work_of(graph).caption`, for callers that need no more."""
    if not (caption := graph.caption):
        return None
    if caption.check:
        is_models = caption.check == text_check(caption.text)
    else:
        is_models = bool(graph.model or caption.source or caption.mentions or caption.told is not None)
    return None if is_models and caption.source != "person" else caption.text


def text_check(text: str) -> str:
    """A caption's `check`."""
    return f"{zlib.crc32(text.encode(errors='backslashreplace')):08x}"


def make_persons(part: SceneObject | Said) -> None:
    """No model's score or witness speaks for what a person changed."""
    part.score = part.seen_by = None


def marked(graph: SceneGraph) -> SceneGraph:
    """A copy that shows a person's parts outright: they have no score, and their caption says so."""
    copy = graph.model_copy(deep=True)
    work = work_of(copy)
    for part in (*work.objects.values(), *(part for _, part in work.facts)):
        make_persons(part)
    mark_caption(copy)
    return copy


def mark_caption(graph: SceneGraph) -> None:
    """The pointers of a text that was typed over point at other words."""
    if graph.caption and graph.caption.source != "person" and own_caption(graph) is not None:
        marks: dict[str, Any] = {"source": "person", "mentions": [], "told": None, "check": None}
        graph.caption = graph.caption.model_copy(update=marks)


def without_guesses(graph: SceneGraph) -> SceneGraph:
    """A copy without the relations, attributes and setting that a model gave. Counts and writing stay."""
    copy = graph.model_copy(deep=True)
    for _, part in work_of(copy).facts:
        make_persons(part)
    copy.relations = [edge for edge in copy.relations if edge.score is None]
    copy.setting = [tag for tag in copy.setting if tag.score is None]
    for item in copy.objects:
        item.attributes = [tag for tag in item.attributes if tag.score is None]
    return copy


def _was_cleared(graph: SceneGraph, original: Original) -> bool:
    """Outside a library, emptying the list of relations is how a program asks for new ones."""
    is_in_library = graph.image and graph.image.stamp
    return not (is_in_library or graph.relations) and any(fact[0] == "relation" for fact in original.facts)


def _typed_over_tags(image: ImageInfo | None) -> list[str]:
    tagged = image and image.as_tagged
    return [name for name in FROM_TAGS if getattr(image, name, None) != getattr(tagged, name, None)]


def _fields(graph: SceneGraph, original: Original) -> dict[int | str, dict[str, Any]]:
    def of(part: BaseModel | None, *names: str) -> dict[str, Any]:
        fields = {name: getattr(part, name) for name in names} | (part.model_extra or {}) if part else {}
        return {name: one for name, one in fields.items() if one is not None and name not in _MODELS_FIELDS}

    found: dict[int | str, dict[str, Any]] = {
        "record": of(graph, "references"),
        "image": of(graph.image, "id", *_typed_over_tags(graph.image)),
    }
    for item in graph.objects:
        found[item.id] = of(item, "name", "unlabelled", "is_not")
        look, known = original.objects.get(item.id), original.categories
        if item.category if not look else known is not None and item.category != known.get(item.id, look[0]):
            found[item.id]["category"] = item.category
    return {owner: fields for owner, fields in found.items() if fields}
