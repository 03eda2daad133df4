"""A new description of a photo, fitted around what a person did to its old record."""

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel

from scenecaps.core import boxes
from scenecaps.core.boxes import Corners
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
from scenecaps.language.lexicon import lexicon
from scenecaps.library.edits.original import (
    Fact,
    Original,
    as_it_stands,
    facts_of,
    has_typed_caption,
    original_of,
)
from scenecaps.models.review import doubts, is_doubt

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

Part = TypeVar("Part", bound=BaseModel)

SAME_BOX, NEAR_BOX = 0.7, 0.1  # the overlap of one object, under any name and under a like one
CHANGED = "the photo changed after it was edited"


def with_original(fresh: SceneGraph) -> SceneGraph:
    return fresh.model_copy(update={"as_described": as_it_stands(fresh).packed(fresh.model or "")})


def described_again(describer: "Describer", old: SceneGraph, fresh: SceneGraph) -> SceneGraph:
    assert old.image and fresh.image
    is_other = old.image.digest not in (None, fresh.image.digest) or old.size not in (None, fresh.size)
    is_alike = bool(old.image_vector) and (old.image_vector, old.size) == (fresh.image_vector, fresh.size)
    merge = _Merge(old, fresh, photo_changed=is_other and not is_alike)  # new tags change only the bytes
    graph = merge.graph
    if not graph.caption and all(item.label for item in graph.objects):
        graph.caption = describer.caption(graph).caption  # only that, as --neutral would change typed labels
    graph.review = [*(graph.review or ()), *filter(merge.is_open, doubts(graph))] or None
    return graph


class _Merge:
    """`graph` is the result, with a caption only if a person wrote one."""

    def __init__(self, old: SceneGraph, fresh: SceneGraph, *, photo_changed: bool) -> None:
        self._old, self._original = old.model_copy(deep=True), original_of(old)
        self._photo_changed = photo_changed
        self._scale_to(fresh.size)
        was, stands = set(self._original.facts), dict(facts_of(self._old))
        self._typed = {fact: part for fact, part in stands.items() if part and _is_typed(part, fact in was)}
        self._deleted = was - stands.keys()
        self._present = {item.id: item for item in self._old.objects}
        self._lost = {id_: one for id_, one in self._original.objects.items() if id_ not in self._present}
        self._own = {item.id for item in self._old.objects if self._is_own(item)}
        self._is_cautious = self._original.is_guessed and (self._original.was_edited or self._has_edits())
        self._stands = stands
        self.graph = self._renumbered(fresh)
        self.graph.as_described = self._remembered().packed(fresh.model or "")
        self._merge_objects()
        self._merge_facts()
        self._carry_the_rest()

    def _remembered(self) -> Original:
        """The new description with all that was ever deleted, since a later model may find that again."""
        new = as_it_stands(self.graph)
        new.objects = self._lost | new.objects
        new.facts += sorted(self._deleted.difference(new.facts), key=str)
        ends = {end for fact in self._deleted for end in fact} - new.objects.keys()
        new.unseen = {
            id_: look for id_, look in (self._original.unseen | self._original.objects).items() if id_ in ends
        }
        return new

    def _has_edits(self) -> bool:
        return bool(
            self._typed or self._own or self._lost or any(one[0] != "review" for one in self._deleted)
        )

    def _scale_to(self, size: tuple[int, int] | None) -> None:
        before = self._old.size
        if not size or not before or size == before:
            return

        def scaled(box: Corners | None) -> Corners | None:
            return box and tuple(round(box[n] * size[n % 2] / before[n % 2], 1) for n in range(4))  # type: ignore[return-value]

        for item in self._old.objects:
            item.box = scaled(item.box)
        for looks in (self._original.objects, self._original.unseen):
            looks.update({id_: (name, scaled(box)) for id_, (name, box) in looks.items()})

    def _is_own(self, item: SceneObject) -> bool:
        return item.score is None or self._original.objects.get(item.id) != (item.label, item.box)

    def _renumbered(self, fresh: SceneGraph) -> SceneGraph:
        """A copy in which an object that the old record had, or had lost, has that one's id."""
        graph, ids = fresh.model_copy(deep=True), dict[int, int]()
        known = [
            *(self._original.unseen | self._original.objects).items(),
            *((one.id, (one.label or "", one.box)) for one in self._old.objects),
        ]
        pairs = [(self._likeness(item, *look), item.id, id_) for item in graph.objects for id_, look in known]
        for likeness, new, old in sorted(pairs, reverse=True):
            if likeness and new not in ids and old not in ids.values():
                ids[new] = old
        free = count(max((id_ + 1 for id_, _ in known), default=0))
        for item in graph.objects:
            ids[item.id] = ids[item.id] if item.id in ids else next(free)
            item.id = ids[item.id]
        for edge in graph.relations:
            edge.subject, edge.object = ids[edge.subject], ids[edge.object]
        return graph

    def _likeness(self, item: SceneObject, label: str, box: Corners | None) -> float:
        overlap = boxes.iou(item.box, box) if item.box and box else None
        if label and lexicon().are_akin(item.label or "", label):
            # A cropped or turned photo has its things elsewhere.
            return 1 + (overlap or 0) if overlap is None or overlap >= NEAR_BOX or self._photo_changed else 0
        return overlap if overlap and overlap >= SAME_BOX else 0

    def _merge_objects(self) -> None:
        ends = {end for fact in self._typed for end in fact if isinstance(end, int)}
        objects = []
        for item in self.graph.objects:
            if old := self._present.get(item.id):
                objects.append(
                    self._kept(old, item.attributes) if item.id in self._own else _with_extras(item, old)
                )
            elif not self._was_deleted(item):
                objects.append(item)
        found = {item.id for item in objects}
        for old in self._old.objects:
            if old.id not in found and (old.id in self._own or old.id in ends or old.model_extra):
                objects.append(self._kept(old, []))
        self.graph.objects = objects

    def _kept(self, old: SceneObject, attributes: list[Tag]) -> SceneObject:
        return old.model_copy(update={"attributes": attributes, "score": None})

    def _was_deleted(self, item: SceneObject) -> bool:
        if item.id in self._lost or ("setting", item.label or "") in self._deleted:
            return True
        # The detector is the same as ever, so what it finds and an old record lacks was taken out.
        return self._original.is_guessed and not self._photo_changed and bool(lexicon().category(item.label))

    def _merge_facts(self) -> None:
        objects = {item.id: item for item in self.graph.objects}
        fresh = [(fact, part) for fact, part in facts_of(self.graph) if part and self._is_welcome(fact)]
        typed = [(fact, part.model_copy(update={"score": None})) for fact, part in self._typed.items()]
        self.graph.relations, self.graph.setting, self.graph.kind = [], [], None
        for item in objects.values():
            item.attributes = []
        for fact, part in (*fresh, *typed):
            if isinstance(part, Relation):
                self.graph.relations += [part] * (part.subject in objects and part.object in objects)
            elif fact[0] == "attribute":
                objects[int(fact[1])].attributes.append(part)
            elif fact[0] == "setting":
                self.graph.setting.append(part)
            else:
                self.graph.kind = part

    def _is_welcome(self, fact: Fact) -> bool:
        if fact in self._deleted or fact in self._typed:
            return False
        ends = {end for end in fact if isinstance(end, int)}
        if (
            self._is_cautious
            and fact[0] != "kind"
            and fact not in self._stands
            and ends <= self._present.keys()
        ):
            return False  # it may have been deleted
        if fact[0] == "relation":  # the person has had their say on this pair, in whichever words
            return ends not in list(self._pairs_ruled_on())
        lost = {label for label, _ in self._lost.values()}
        return fact[0] != "setting" or fact[1] not in lost or fact in self._stands

    def _pairs_ruled_on(self) -> Iterator[set[int | str]]:
        return ({fact[1], fact[3]} for fact in (*self._typed, *self._deleted) if fact[0] == "relation")

    def _carry_the_rest(self) -> None:
        old, graph = self._old, self.graph
        assert old.image and graph.image
        graph.image = _with_extras(graph.image, old.image).model_copy(update={"id": old.image.id})
        self.graph = graph = _with_extras(graph, old)
        is_typed = has_typed_caption(old)
        graph.references, graph.caption = old.references, old.caption if is_typed else None
        if graph.caption:
            graph.caption.source, graph.caption.mentions = "person", []
            graph.caption.told = graph.caption.check = None
        notes = [reason for reason in old.review or () if not is_doubt(reason)]
        is_stranded = self._photo_changed and (is_typed or self._has_edits()) and CHANGED not in notes
        graph.review = [*notes, *[CHANGED] * is_stranded]

    def is_open(self, doubt: str) -> bool:
        return ("review", doubt) not in self._deleted


def _is_typed(part: Tag | Relation, was_described: bool) -> bool:
    return part.score is None or not was_described or bool(part.model_extra)


def _with_extras(part: Part, old: Part) -> Part:
    return part.model_copy(update=old.model_extra)
