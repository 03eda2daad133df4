"""Which things a word may mean, and which of them a sentence does."""

import math
from collections.abc import Callable, Sequence

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.claims import (
    Claims,
    Thing,
    are_akin,
    class_of,
    entry_of,
    is_person,
    is_place,
    lineage_of,
)
from scenecaps.perception.witnesses.detector import thing_of
from scenecaps.perception.witnesses.sight import Sight

UNSURE = 0.05  # the least score of a box of the right class
FREE_BOXES, FREE_AREA = 50, (0.005, 0.95)  # of any class, under which the encoder looks
SHOWN = 0.002  # a word's least chance under such a box
SAME_BOX = 0.7
PIECE = 0.85  # the share of a box that lies in a thing of its class
PEER = 0.25  # the least that one of several covers, as a share of the middle one
NameFit = Callable[[Thing, str], float]
PairFit = Callable[[Thing, str, Thing], float]


class Grounder:
    def __init__(self, claims: Claims, detections: Sequence[SceneObject], sight: Sight) -> None:
        self._claims, self._sight = claims, sight
        self._detected = [thing_of(one, claims.size) for one in sorted(detections, key=confidence)[::-1]]
        sized = (one.box for one in self._detected if one.box and not is_person(one.word))
        free = [box for box in sized if FREE_AREA[0] <= boxes.area(box) <= FREE_AREA[1]]
        self.views = sight.views(free[:FREE_BOXES])

    def may_be(self, thing: Thing, label: str) -> bool:
        """The box of a table shows what is on it, and a fork's box the cake, so neither is called that."""
        if is_person(thing.word) or is_person(label):
            return is_person(thing.word) and is_person(label)
        if _is_called(thing, label):
            return True
        if not thing.detection:
            return False
        is_elsewhere = any(one is not thing and _is_of_class(one, label) for one in self._claims.things)
        contents = ("drink", "food") if lexicon().has_flag("noun", thing.word, "holds") else ("drink",)
        return not (is_elsewhere or lineage_of(label)[-1] in contents or self._is_laden(thing))

    def _is_laden(self, thing: Thing) -> bool:
        others = (one.box for one in self._claims.things if one.box and one.word != thing.word)
        is_holder = lexicon().has_flag("noun", thing.word, "holds")
        return is_holder and any(thing.box and boxes.share_inside(box, thing.box) > 0.5 for box in others)

    def candidates(self, label: str, beside: Sequence[str] = (), *, may_be_place: bool = True) -> list[Thing]:
        """The most prominent first, and a new one if there is none. `beside` are named as other things."""
        things = sorted(self._claims.things, key=lambda one: -one.prominence)
        if may_be_place and is_place(label):
            return [self.setting(label)]
        if known := [one for one in things if _is_of_class(one, label)]:
            return known
        if known := [one for one in things if _is_called(one, label)]:
            return known
        free = [one for one in things if not any(_is_called(one, other) for other in beside)]
        found = self._unsure(label) or self._look_alike(label, free) or self._by_encoder(label, free)
        return [found or self._claims.add(Thing(label))]

    def setting(self, label: str) -> Thing:
        word = entry.word if (entry := entry_of(label)) else label
        known = (one for one in self._claims.things if one.is_setting and one.word == word)
        return next(known, None) or self._claims.add(Thing(word, is_setting=True))

    def _at(self, box: boxes.Corners) -> list[Thing]:
        return [one for one in self._claims.things if one.box and boxes.iou(one.box, box) >= SAME_BOX]

    def _is_piece(self, found: Thing) -> bool:
        """A second, smaller box of a spoon is not free for the coffee beside it."""
        wholes = [one.box for one in self._claims.things if one.box and one.word == found.word]
        return bool(
            found.box
            and any(boxes.share_inside(found.box, whole) > PIECE for whole in wholes)
            and not self._at(found.box)
        )

    def _unsure(self, label: str) -> Thing | None:
        for thing in self._detected:
            if thing.detection and confidence(thing.detection) >= UNSURE and _is_of_class(thing, label):
                assert thing.box
                same = (one for one in self._at(thing.box) if self.may_be(one, label))
                return next(same, None) or self._claims.add(thing)
        return None

    def _look_alike(self, label: str, free: Sequence[Thing]) -> Thing | None:
        """What one witness calls a dog and another a sheep is one animal."""
        root = lineage_of(label)[-1]
        alike = (
            one for one in free if one.box and lineage_of(one.word)[-1] == root and not is_person(one.word)
        )
        return next(alike, None) if root in ("animal", "vehicle") and not is_person(label) else None

    def _by_encoder(self, label: str, free: Sequence[Thing]) -> Thing | None:
        """A patch knows of the whole photo, so a piece of a thing fits its name too. Larger boxes win."""
        word = next((word for word in lineage_of(label)[:2] if word in self._sight.words.rows), None)
        if not word or is_person(label):
            return None
        least = max(SHOWN, self._sight.whole.chance(word) / 2)
        pieces = {one.box for one in self._detected if self._is_piece(one)}
        views = (view for view in self.views if view.chance(word) >= least and view.box not in pieces)
        for view in sorted(views, key=lambda view: -view.chance(word) * boxes.area(view.box) ** 0.3):
            if not (there := self._at(view.box)):
                return self._claims.add(Thing(label, view.box))
            for thing in there:
                is_better = thing.word not in view.words.rows or view.chance(word) > view.chance(thing.word)
                if thing in free and is_better and self.may_be(thing, label):
                    return thing
        return None


def _is_of_class(thing: Thing, label: str) -> bool:
    kind = thing.detection.label if thing.detection else None
    return bool(kind and (are_akin(kind, label) or (class_of(kind) or kind) == class_of(label)))


def _is_called(thing: Thing, label: str) -> bool:
    names = (thing.word, *(claim.words for claim in thing.names))
    return _is_of_class(thing, label) or (not thing.is_setting and any(are_akin(one, label) for one in names))


def placed(
    sentence: SceneGraph, candidates: dict[int, list[Thing]], name_fit: NameFit, pair_fit: PairFit
) -> dict[int, list[Thing]]:
    """The things that each of a sentence's objects stands for. Single ones choose first."""
    found: dict[int, list[Thing]] = {}

    def merit(item: SceneObject, thing: Thing) -> float:
        total = math.log(thing.prominence + 1e-3) + 2 * math.log(name_fit(thing, item.label or "") + 0.05)
        for edge in (edge for edge in sentence.relations if item.id in (edge.subject, edge.object)):
            other = edge.object if edge.subject == item.id else edge.subject
            pairs = (
                (thing, one) if edge.subject == item.id else (one, thing)
                for one in (candidates | found)[other]
            )
            total += math.log(
                max((pair_fit(one, edge.predicate, two) for one, two in pairs), default=0) + 0.02
            )
        return total

    for item in sorted(sentence.objects, key=lambda one: bool(one.count)):
        taken = {thing for some in found.values() for thing in some if not thing.is_setting}
        free = [one for one in candidates[item.id] if one not in taken]
        free.sort(key=lambda one: -merit(item, one))
        found[item.id] = _several(free, item.count) if item.count and free else free[:1]
    return found


def _several(things: Sequence[Thing], count: int | str) -> list[Thing]:
    """As many as stand out together, whatever number the sentence gives."""
    said = things[: count if isinstance(count, int) else 3]
    middle = sorted(one.prominence for one in said)[len(said) // 2]
    more = (one for one in things[len(said) :] if one.prominence >= 2 * PEER * middle > 0)
    return [*(one for one in said if one.prominence >= PEER * middle / 2), *more]
