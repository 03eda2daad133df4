"""Which object of an old record each object of a new description is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from math import inf

from scenecaps.core import boxes
from scenecaps.core.graph import Count, SceneGraph, SceneObject
from scenecaps.edits.original import Fact, Look, facts_of
from scenecaps.edits.work import Work
from scenecaps.language.lexicon import lexicon

SAME_BOX, NEAR_BOX = 0.7, 0.1  # the overlap of one object, under any name and under a like one
IN_A_GROUP = 0.5  # the share of a member's box that lies in the group's


def renumber(fresh: SceneGraph, old: SceneGraph, work: Work, *, photo_changed: bool) -> set[int]:
    """An object that the old record had, or had lost, gets that one's id, and any other a free one.

    Gives the ids of the others that belong to a group which a person has counted or deleted.
    """
    known = [
        *(work.original.unseen | work.original.objects).items(),
        *((one.id, _look(one)) for one in old.objects),
    ]
    ids = _old_ids(fresh, old, known, work, photo_changed)
    others = [item for item in fresh.objects if item.id not in ids]
    ids |= zip((item.id for item in others), count(max((id_ + 1 for id_, _ in known), default=0)))
    for item in fresh.objects:
        item.id = ids[item.id]
    for edge in fresh.relations:
        edge.subject, edge.object = ids[edge.subject], ids[edge.object]
    for writing in fresh.writing or ():
        writing.object = None if writing.object is None else ids[writing.object]
    return set(_members(others, fresh, work))


def _old_ids(
    fresh: SceneGraph, old: SceneGraph, known: list[tuple[int, Look]], work: Work, photo_changed: bool
) -> dict[int, int]:
    """Boxes decide. Without them it is the label, then what is said; and a kept one before a deleted one."""
    now = _traits((fact for fact, _ in facts_of(fresh)), {item.id: _look(item) for item in fresh.objects})
    before = _traits([*work.original.facts, *(fact for fact, _ in work.facts)], dict(known[::-1]))
    present = {item.id for item in old.objects}

    def agreement(item: SceneObject, id_: int, look: Look) -> tuple[int, ...]:
        shared, is_as_many = len(now[item.id] & before[id_]), item.count == work.original.counts.get(id_)
        is_placed_alike = bool(item.box) == bool(look[1])
        return item.label == look[0], shared, is_as_many, id_ in present, is_placed_alike

    pairs = [
        (likeness, agreement(item, id_, look), item.id, id_)
        for item in fresh.objects
        for id_, look in known
        if (likeness := _likeness(item, look, photo_changed))
    ]
    ids = dict[int, int]()
    for *_, new, id_ in sorted(pairs, reverse=True):
        if new not in ids and id_ not in ids.values():
            ids[new] = id_
    return ids


def _likeness(item: SceneObject, look: Look, photo_changed: bool) -> float:
    label, box = look
    overlap = boxes.iou(item.box, box) if item.box and box else None
    if label and lexicon().are_akin(item.label or "", label):
        # Without a sketch, it is not known how a photo was cropped.
        return 1 + (overlap or 0) if overlap is None or overlap >= NEAR_BOX or photo_changed else 0
    return overlap if overlap and overlap >= SAME_BOX else 0


def _traits(facts: Iterable[Fact], looks: Mapping[int, Look]) -> dict[int, set[Fact]]:
    """What is said of each object, without ids. A relation also counts without its other end."""
    traits = defaultdict[int, set[Fact]](set)
    for fact in facts:
        words = tuple(
            looks.get(one, ("",))[0] if isinstance(one, int) else one
            for one in fact
            if isinstance(one, int | str)
        )
        for place, id_ in enumerate(fact):
            if isinstance(id_, int):
                traits[id_] |= {(place, *words), (place, *(one for one in fact if isinstance(one, str)))}
    return traits


def _members(others: list[SceneObject], fresh: SceneGraph, work: Work) -> Iterator[int]:
    """One model's "sheep x3" is another's three boxes."""
    found = {item.id: _size(item.count) for item in fresh.objects}
    groups = [(id_, look, work.original.counts.get(id_)) for id_, look in work.original.objects.items()]
    groups = [group for group in groups if group[0] in work.lost or group[0] in work.objects]
    groups += [(id_, _look(item), item.count) for id_, item in work.objects.items()]
    for item in others:
        for id_, (label, box), size in groups:
            is_inside = not (item.box and box) or boxes.share_inside(item.box, box) >= IN_A_GROUP
            has_room = size and found.get(id_, 0) < _size(size)
            if has_room and is_inside and lexicon().are_akin(item.label or "", label):
                found[id_] = found.get(id_, 0) + _size(item.count)
                yield item.id
                break


def _size(several: Count | None) -> float:
    return inf if several == "many" else several or 1


def _look(item: SceneObject) -> Look:
    return item.label or "", item.box
