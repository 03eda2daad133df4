"""A record's `as_described`: what the models wrote, against which a person's edits and deletions show.

It is packed, so that a search and replace in the file cannot change it along with the graph.
"""

import base64
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from scenecaps.core.boxes import Corners
from scenecaps.core.graph import Count, Detail, Relation, SceneGraph, SceneObject, Tag, Writing, plain_label
from scenecaps.edits.told import told_parts, word_of
from scenecaps.language.lexicon import lexicon

VERSION = "1"
NOTHING, UNSURE, TURNED = "nothing was found", "unsure of ", "looks turned "  # the models' reasons for review
_MAX_BYTES = 1_000_000

Fact = tuple[int | str | Corners | None, ...]
"""("attribute", id, label), ("relation", id, predicate, id), ("writing", text, box, id) or
("setting" | "kind" | "review", words)."""
Said = Tag | Relation | Writing  # the part that states a fact
Look = tuple[str, Corners | None]  # an object's label and box


class Original(BaseModel):
    objects: dict[int, Look]
    facts: list[Fact]
    counts: dict[int, Count] = {}
    categories: dict[int, str | None] | None = None  # those that are not the label; None if not known
    detail: Detail | None = None
    unseen: dict[int, Look] = {}  # no longer found, but a deleted fact is about them
    is_guessed: bool = False  # the record had none, so earlier deletions are not known
    was_edited: bool = False  # at the time of that guess

    def packed(self, model: str) -> str:
        data = zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 9, wbits=-15)
        return f"{VERSION}:{model}:{base64.b64encode(data).decode()}"


def is_doubt(reason: str) -> bool:
    return reason == NOTHING or reason.startswith((UNSURE, TURNED))


def describing_model(record: dict[str, Any]) -> str:
    """`caption` and `relate` set a record's `model` too. It is "" where that has hidden the describer's."""
    fields = str(record.get("as_described")).split(":")
    return fields[1] if len(fields) == 3 else str(record.get("model") or "") * ("image_vector" in record)


def facts_of(graph: SceneGraph) -> Iterator[tuple[Fact, Said | None]]:
    for item in graph.objects:
        yield from ((("attribute", item.id, tag.label), tag) for tag in item.attributes)
    yield from ((("relation", one.subject, one.predicate, one.object), one) for one in graph.relations)
    yield from ((("setting", tag.label), tag) for tag in graph.setting)
    yield from ((("kind", tag.label), tag) for tag in filter(None, [graph.kind]))
    yield from ((("writing", one.text, one.box, one.object), one) for one in graph.writing or ())
    yield from ((("review", reason), None) for reason in graph.review or () if is_doubt(reason))


def as_it_stands(graph: SceneGraph) -> Original:
    """All that has a score is taken for the models'."""
    scored = [item for item in graph.objects if item.score is not None]
    return Original(
        objects={item.id: (item.label or "", item.box) for item in scored},
        facts=[fact for fact, part in facts_of(graph) if part is None or part.score is not None],
        counts={item.id: item.count for item in scored if item.count},
        categories={item.id: item.category for item in scored if item.category != item.label},
        detail=graph.caption.detail if graph.caption else None,
    )


def with_original(fresh: SceneGraph) -> SceneGraph:
    """For a record that comes straight from the models."""
    return fresh.model_copy(update={"as_described": as_it_stands(fresh).packed(fresh.model or "")})


def original_of(graph: SceneGraph) -> Original:
    version, _, rest = (graph.as_described or "").partition(":")
    if version == VERSION:
        with suppress(ValueError, zlib.error):
            data = zlib.decompressobj(-15).decompress(base64.b64decode(rest.partition(":")[2]), _MAX_BYTES)
            return Original.model_validate_json(data)
    return _guessed(graph)


def _guessed(graph: SceneGraph) -> Original:
    """What has a score, but for the changes that the caption and the categories give away."""
    original = as_it_stands(graph).model_copy(update={"is_guessed": True, "categories": None})
    changed = {id(part) for told, part in told_parts(graph) if told.edited or told.label != word_of(part)}
    typed = {fact for fact, part in facts_of(graph) if id(part) in changed}
    original.facts = [fact for fact in original.facts if fact not in typed]
    for item in (item for item in graph.objects if item.id in original.objects):
        if not item.seen_by:  # no model counted before there were witnesses
            original.counts.pop(item.id, None)
        if id(item) in changed or _is_renamed(item, graph):
            original.objects[item.id] = ("" if item.category == item.label else item.category or "", item.box)
    ids, mentions = {item.id for item in graph.objects}, graph.caption.mentions if graph.caption else []
    original.was_edited = ids != set(range(len(ids))) or not ids >= {one.object for one in mentions}
    return original


def _is_renamed(item: SceneObject, graph: SceneGraph) -> bool:
    caption, words, label = graph.caption, lexicon(), item.label or ""
    if not (caption or (graph.image and graph.image.stamp)):
        return False  # the objects may be another detector's
    category = plain_label(item.category or label)
    if category not in {plain_label(label), *(entry.word for entry in words.lineage(label))}:
        return True
    if graph.image_vector or not graph.model or (caption and caption.told is not None):
        return False
    # Release c411caa has only mentions, and its finer labels are those that the lexicon flags so.
    text, mentions = (caption.text, caption.mentions) if caption and not caption.source else ("", [])
    told = (text[one.start : one.end] for one in mentions if one.object == item.id)
    is_finer = words.has_flag("noun", label, "label") or not words.category(category)
    classes = {words.category(name) or words.plural(name.lower()) for name in (label, *told)}
    return label != plain_label(label) or not (label == category or is_finer) or len(classes) > 1
