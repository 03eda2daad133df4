"""A record's `as_described`: what the models wrote, against which a person's edits and deletions show.

It is packed, so that a search and replace in the file cannot change it along with the graph.
"""

import base64
import re
import zlib
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from scenecaps.core.boxes import Corners
from scenecaps.core.graph import Relation, SceneGraph, Tag, has_own_caption, plain_label, text_check
from scenecaps.language.lexicon import lexicon
from scenecaps.models.review import is_doubt

VERSION = "1"
_MAX_BYTES = 1_000_000
_FIRST_RELEASE_CAPTION = re.compile(r"[A-Z][a-z' -]*\.")

Fact = tuple[int | str, ...]
"""("attribute", id, label), ("relation", id, predicate, id), ("setting" | "kind" | "review", words)."""


class Original(BaseModel):
    objects: dict[int, tuple[str, Corners | None]]
    facts: list[Fact]
    unseen: dict[int, tuple[str, Corners | None]] = {}  # no longer found, but a deleted fact is about them
    is_guessed: bool = False  # the record had none, so earlier deletions are not known
    was_edited: bool = False  # at the time of that guess

    def packed(self, model: str) -> str:
        data = zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 9, wbits=-15)
        return f"{VERSION}:{model}:{base64.b64encode(data).decode()}"


def describing_model(record: dict[str, Any]) -> str:
    """`caption` and `relate` set a record's `model` too. One without a vector is of an earlier release."""
    model, fields = record["model"], str(record.get("as_described")).split(":")
    return fields[1] if len(fields) == 3 else str(model) * ("image_vector" in record)


def facts_of(graph: SceneGraph) -> Iterator[tuple[Fact, Tag | Relation | None]]:
    for item in graph.objects:
        yield from ((("attribute", item.id, tag.label), tag) for tag in item.attributes)
    yield from ((("relation", one.subject, one.predicate, one.object), one) for one in graph.relations)
    yield from ((("setting", tag.label), tag) for tag in graph.setting)
    yield from ((("kind", tag.label), tag) for tag in filter(None, [graph.kind]))
    yield from ((("review", reason), None) for reason in graph.review or () if is_doubt(reason))


def as_it_stands(graph: SceneGraph) -> Original:
    objects = {item.id: (item.label or "", item.box) for item in graph.objects}
    return Original(objects=objects, facts=[fact for fact, _ in facts_of(graph)])


def original_of(graph: SceneGraph) -> Original:
    version, _, rest = (graph.as_described or "").partition(":")
    try:
        data = zlib.decompressobj(-15).decompress(base64.b64decode(rest.partition(":")[2]), _MAX_BYTES)
        return Original.model_validate_json(data) if version == VERSION else _guessed(graph)
    except (ValueError, zlib.error):
        return _guessed(graph)


def _guessed(graph: SceneGraph) -> Original:
    """The parts that have a score, where a label that is no kind of its category has been changed."""
    scored = [item for item in graph.objects if item.score is not None and item.label]
    kept = [item for item in scored if _is_models_label(item.label or "", item.category)]
    every = list(facts_of(graph))
    facts = [fact for fact, part in every if part is None or part.score is not None]
    ids, mentions = {item.id for item in graph.objects}, graph.caption.mentions if graph.caption else []
    is_intact = ids == set(range(len(ids))) and ids >= {one.object for one in mentions}
    is_all_scored = len(kept) == len(ids) and len(facts) == len(every)
    return Original(
        objects={item.id: (item.label if item in kept else item.category or "", item.box) for item in scored},
        facts=facts,
        is_guessed=True,
        was_edited=not (is_intact and is_all_scored) or has_typed_caption(graph),
    )


def _is_models_label(label: str, category: str | None) -> bool:
    words, name = lexicon(), plain_label(category or label)
    if label != plain_label(label):
        return False
    # Release c411caa's finer labels are those flagged so; only later ones have a category outside COCO.
    is_finer = words.has_flag("noun", label, "label") or not words.category(name)
    return label == name or (is_finer and name in (entry.word for entry in words.lineage(label)))


def has_typed_caption(graph: SceneGraph) -> bool:
    """Whether a person wrote or changed it, even without saying so. A model's always has `mentions`."""
    return bool(graph.caption and "mentions" not in graph.caption.model_fields_set) or is_plainly_typed(graph)


def is_plainly_typed(graph: SceneGraph) -> bool:
    """Whether no model can have written its text."""
    caption = graph.caption
    if caption is None or has_own_caption(graph):
        return caption is not None
    if caption.check:
        return caption.check != text_check(caption.text)
    if not _FIRST_RELEASE_CAPTION.fullmatch(caption.text):
        return True
    starts, ends = (
        {getattr(word, end)() for word in re.finditer(r"\w+", caption.text)} for end in ("start", "end")
    )
    return any(one.start not in starts or one.end not in ends for one in caption.mentions)
