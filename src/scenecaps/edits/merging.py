"""What the models say anew of a picture, fitted around what a person did to its old record."""

from collections.abc import Callable

from scenecaps.core import boxes
from scenecaps.core.boxes import Corners
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
from scenecaps.edits.original import (
    Fact,
    Original,
    as_it_stands,
    describing_model,
    facts_of,
    original_of,
)
from scenecaps.edits.renumbering import SAME_BOX, renumber
from scenecaps.edits.rereading import merged_writing
from scenecaps.edits.work import make_persons, mark_caption, work_of
from scenecaps.language.lexicon import lexicon

CHANGED = "the photo changed after it was edited"


Carry = Callable[[Corners], Corners]  # from fractions of the old frame to fractions of the new one


def merged(
    old: SceneGraph, fresh: SceneGraph, *, same_objects: bool = False, retouched: Carry | None = None
) -> SceneGraph:
    """`fresh`, with all of a person's work in `old`, and the caption of `old`, which may need writing anew.

    With `same_objects`, `fresh` has the objects of `old`, whose writing stays too, and only the rest is new.
    `retouched` is given if the photo's pixels have changed.
    """
    return _Merge(old, fresh, same_objects, retouched).graph


def with_relations_of_edits(old: SceneGraph, fresh: SceneGraph) -> SceneGraph:
    """`old`, with the relations of `fresh` for its edited objects, or with all of them if it has none."""
    edited, joined = work_of(old).objects.keys(), [{edge.subject, edge.object} for edge in old.relations]
    added = [
        edge
        for edge in fresh.relations
        if (ends := {edge.subject, edge.object}) not in joined and (ends & edited or not joined)
    ]
    return old.model_copy(update={"relations": [*old.relations, *added]})


def share_objects(one: SceneGraph, other: SceneGraph) -> bool:
    """Whether the models found most objects of the first in the second too, at the same places."""
    old, new = (
        [
            boxes.fractions(box, graph.size)
            for _, box in original_of(graph).objects.values()
            if box and graph.size
        ]
        for graph in (one, other)
    )
    return 2 * sum(any(boxes.iou(box, found) >= SAME_BOX for found in new) for box in old) > len(old)


class _Merge:
    def __init__(
        self, old: SceneGraph, fresh: SceneGraph, same_objects: bool, retouched: Carry | None
    ) -> None:
        self._old, self._photo_changed = old.model_copy(deep=True), retouched is not None
        if old.writing and not same_objects and original_of(old).is_guessed:
            for writing in (one for one in self._old.writing or () if not one.seen_by):
                make_persons(writing)  # it is another program's, so no model would bring it back
        self._work = work = work_of(self._old)
        for _, part in work.facts:
            make_persons(part)
        self._original, self._stands = work.original, dict(facts_of(self._old))
        self._present = {item.id: item for item in self._old.objects}
        self._typed = {fact for fact, _ in (*work.facts, *work.noted)}
        self._pairs = [_ends(fact) for fact in (*self._typed, *work.deleted) if fact[0] == "relation"]
        self._original.was_edited |= self._original.is_guessed and bool(work)
        self._is_cautious = self._original.was_edited and not same_objects
        self.graph = fresh.model_copy(deep=True)
        if retouched and old.size and fresh.size:
            self._reframe(retouched, old.size, fresh.size)
        if same_objects:
            self.graph.writing = self._old.writing
        else:
            self._members = renumber(self.graph, self._old, work, photo_changed=self._photo_changed)
        model = describing_model(old.model_dump(exclude_none=True)) if same_objects else fresh.model
        self.graph.as_described = self._remembered(same_objects).packed(model or "")
        if not same_objects:
            self._merge_objects()
            self._merge_writing()
        self._merge_facts()
        self._carry_the_rest()

    def _reframe(self, carry: Carry, before: tuple[int, int], after: tuple[int, int]) -> None:
        def moved(box: Corners | None) -> Corners | None:
            if not box:
                return None
            shares = carry(boxes.fractions(box, before))
            x1, y1, x2, y2 = (round(share * side, 1) for share, side in zip(shares, after * 2, strict=True))
            return (x1, y1, x2, y2) if x1 < x2 and y1 < y2 else None  # it was cropped away

        def carried(fact: Fact) -> Fact:
            return tuple(moved(one) if isinstance(one, tuple) else one for one in fact)

        for item in self._old.objects:
            item.box = moved(item.box) or (None if item.label else item.box)
        for writing in self._old.writing or ():
            writing.box = moved(writing.box)
        self._work.deleted = set(map(carried, self._work.deleted))
        self._work.noted = [(carried(fact), part) for fact, part in self._work.noted]
        for looks in (self._original.objects, self._original.unseen, self._work.lost):
            looks.update({id_: (name, moved(box)) for id_, (name, box) in looks.items()})

    def _remembered(self, same_objects: bool) -> Original:
        """The new description with all that was ever deleted, since a later model may find that again."""
        work, new = self._work, as_it_stands(self.graph)
        new.facts += sorted({*work.deleted, *(fact for fact, _ in work.noted)} - set(new.facts), key=str)
        if same_objects:
            return self._original.model_copy(update={"facts": new.facts})
        new.objects = work.lost | new.objects
        new.counts = {id_: was for id_, was in self._original.counts.items() if id_ in work.lost} | new.counts
        ends = {end for fact in work.deleted for end in _ends(fact)} - new.objects.keys()
        looks = self._original.unseen | self._original.objects
        new.unseen = {id_: look for id_, look in looks.items() if id_ in ends}
        return new

    def _merge_objects(self) -> None:
        work, objects = self._work, []
        for item in self.graph.objects:
            if item.id in work.objects:
                objects.append(self._as_a_persons(item.id).model_copy(update={"attributes": item.attributes}))
            elif old := self._present.get(item.id):
                # Where the models' categories are not known, another one for the same label is a person's.
                is_kept = self._original.categories is None and old.label == item.label
                fields = {"category": old.category} if is_kept else {}
                objects.append(item.model_copy(update=fields | work.fields.get(item.id, {})))
            elif not self._was_deleted(item):
                objects.append(item)
        needed = {*work.objects, *work.fields, *(end for fact in self._typed for end in _ends(fact))}
        needed -= {item.id for item in objects}
        self.graph.objects = objects + [self._as_a_persons(id_) for id_ in self._present if id_ in needed]

    def _as_a_persons(self, number: int) -> SceneObject:
        item = self._present[number].model_copy(update={"attributes": []})
        make_persons(item)
        return item

    def _was_deleted(self, item: SceneObject) -> bool:
        if item.id in {*self._work.lost, *self._members} or ("setting", item.label) in self._work.deleted:
            return True
        # The detector is the same as ever, so what it finds and an old record lacks was taken out.
        return self._original.is_guessed and bool(lexicon().category(item.label))

    def _merge_writing(self) -> None:
        graph, ids = self.graph, {item.id for item in self.graph.objects}
        old, fresh = self._old.writing or [], graph.writing or []
        for writing in fresh:
            writing.object = writing.object if writing.object in ids else None
        graph.writing = merged_writing(old, fresh, self._work, photo_changed=self._photo_changed) or None

    def _merge_facts(self) -> None:
        graph, objects = self.graph, {item.id: item for item in self.graph.objects}
        fresh = [(fact, part) for fact, part in facts_of(graph) if part and self._is_welcome(fact)]
        graph.relations, graph.setting, graph.kind = [], [], None
        for item in objects.values():
            item.attributes = []
        for fact, part in (*self._work.facts, *self._work.noted, *fresh):
            match fact, part:
                case _, Relation() as edge if _ends(fact) <= objects.keys():
                    graph.relations.append(edge)
                case ("attribute", int(owner), _), Tag() as tag:
                    objects[owner].attributes.append(tag)
                case ("setting", _), Tag() as tag:
                    graph.setting.append(tag)
                case ("kind", _), Tag() as tag:
                    graph.kind = graph.kind or tag

    def _is_welcome(self, fact: Fact) -> bool:
        if fact in self._work.deleted or fact in self._typed:
            return False
        if fact in self._stands:
            return True
        if self._is_cautious and fact[0] != "kind" and _ends(fact) <= self._present.keys():
            return False  # it may have been deleted
        if fact[0] == "relation":  # the person has had their say on this pair, in whichever words
            return _ends(fact) not in self._pairs
        return fact[0] != "setting" or all(fact[1] != label for label, _ in self._work.lost.values())

    def _carry_the_rest(self) -> None:
        work = self._work
        self.graph = graph = self.graph.model_copy(update=work.fields.get("record"))
        graph.image = graph.image and graph.image.model_copy(update=work.fields.get("image"))
        graph.caption = self._old.caption
        mark_caption(graph)
        doubts = [fact for fact, _ in facts_of(graph) if fact[0] == "review" and fact not in work.deleted]
        flags = [CHANGED] * (self._photo_changed and bool(work) and CHANGED not in work.notes)
        graph.review = [*work.notes, *flags, *(str(reason) for _, reason in doubts)] or None


def _ends(fact: Fact) -> set[int]:
    return {end for end in fact if isinstance(end, int)}
