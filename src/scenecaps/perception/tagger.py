"""Checking the detector's classes with SigLIP, and finding what the detector has no class for."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, Tag, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.object_scores import Evidence, Origin
from scenecaps.perception.sight import Sight, View
from scenecaps.perception.words import Guess

# Chances among all words. A word's includes its narrower ones'.
SURE, NAME, FINER, FOUND, KIND = 0.5, 0.35, 0.8, 0.25, 0.5
SURE_KIND = 0.9
# For a further thing, in a graph that has nothing, that has only people, and that has one of COCO's things.
IN_AN_EMPTY_GRAPH, AMONG_PEOPLE, AMONG_THINGS = 0.1, 0.2, 0.4
DOUBTED, REFUTED = 0.02, 0.001  # of the detector's class, under its own box
# Shares of the photo. A smaller box covers too few patches to be named.
NAMEABLE, NAMEABLE_ANIMAL, LARGE = 0.05, 0.015, 0.15
MIN_CHANCE = 0.55  # of an object, after all the evidence
MAX_CANDIDATES = 30
_SPANS = ((0.0, 1.0), (0.0, 0.5), (0.25, 0.75), (0.5, 1.0))
WINDOWS = [(x1, y1, x2, y2) for (x1, x2), (y1, y2) in product(_SPANS, repeat=2)]


class Finding(NamedTuple):
    item: SceneObject
    view: View
    evidence: Evidence | None  # None for another detector's own class

    @property
    def label(self) -> str:
        return self.item.label or ""


def name_objects(graph: SceneGraph, unsure: Sequence[SceneObject], sight: Sight, *, rescore: bool) -> None:
    """Keep, refine, replace or drop each detection, and add what is missing.

    `unsure` are the detector's other boxes. Without `rescore`, a detection that stays keeps its score.
    """
    graph.kind = kind_of(sight.whole)
    objects: list[SceneObject] = []
    for item, _, evidence in Tagger(graph, sight, MIN_CHANCE * rescore).findings(unsure):
        is_scored = evidence and (rescore or evidence.origin == "named")
        score = evidence.chance() if evidence and is_scored else item.score
        objects.append(item.model_copy(update={"id": len(objects), "score": score}))
    graph.objects = objects


def kind_of(whole: View) -> Tag | None:
    if (chance := float(whole.words.of_sort(whole.chances, "picture").sum())) < KIND:
        return None
    kinds = [one.word for one in lexicon().flagged("picture") if "seen" in one.flags and not one.broader]
    return Tag(label=max(kinds, key=whole.chance), score=round(min(chance, 1), 3))


def holds_no_things(whole: View) -> bool:
    """Surely a screenshot, a document, a chart or a map, which the detector need not look at."""
    kind = kind_of(whole)
    return bool(kind and kind.label != "drawing" and confidence(kind) >= SURE_KIND)


class Tagger:
    """For one photo, whose graph holds the sure detections."""

    def __init__(self, graph: SceneGraph, sight: Sight, min_chance: float) -> None:
        self._graph, self._sight, self._min_chance = graph, sight, min_chance
        self._whole, self._own = sight.whole, sight.words.own
        self._main = self._whole.best("thing", NAME)

    def findings(self, unsure: Sequence[SceneObject]) -> list[Finding]:
        graph = self._graph
        others = (self._fractions(one) for one in sorted(unsure, key=confidence, reverse=True))
        candidates = [box for box in others if boxes.area(box) >= NAMEABLE_ANIMAL][:MAX_CANDIDATES]
        views = self._sight.views([*map(self._fractions, graph.objects), *candidates])
        checked = filter(None, map(self._checked, graph.objects, views))
        found = _distinct(list(filter(self._is_likely, checked)))
        missed = list(self._missed(found, views))
        return (
            found + list(filter(self._is_likely, missed)) or missed[:1]
        )  # a doubtful name is better than none

    def _fractions(self, item: SceneObject) -> boxes.Corners:
        assert item.box and self._graph.size
        return boxes.fractions(item.box, self._graph.size)

    def _is_likely(self, finding: Finding) -> bool:
        evidence = finding.evidence
        return not evidence or finding.label in self._own or evidence.chance() >= self._min_chance

    def _named(self, item: SceneObject, view: View, guess: Guess) -> Finding:
        evidence = Evidence.of("named", *guess, view, self._whole)
        return Finding(_relabelled(item, guess.word), view, evidence)

    def _checked(self, item: SceneObject, view: View) -> Finding | None:
        label, area, main, words = item.label or "", boxes.area(view.box), self._main, lexicon()
        entry = words.entry("noun", label)
        if not entry or label not in view.words.rows:
            return Finding(item, view, None)
        origin: Origin = "holder" if "holds" in entry.flags and self._is_laden(item) else "detected"
        origin = "person" if entry.kind == "person" else origin
        kept = Finding(item, view, Evidence.of(origin, label, confidence(item), view, self._whole))
        own = view.chance(label)
        if self._graph.kind:
            return kept if own >= DOUBTED else None
        # Among peaches, a small "apple" is one too.
        is_sibling = not words.are_akin(main.word, label) and words.root(main.word) == words.root(label)
        is_sure = main.chance >= SURE and not words.category(main.word)
        if is_sibling and is_sure and view.chance(main.word) > 10 * own:
            return self._named(item, view, main)
        if entry.kind == "person" or area < (NAMEABLE_ANIMAL if entry.kind == "animal" else NAMEABLE):
            return kept
        rival = view.best("thing", NAME, but=label)
        if own >= DOUBTED and rival.chance < 10 * own:
            finer = view.best("thing", FINER)
            is_finer = finer.word in self._own or words.category(finer.word) == label
            return (
                kept._replace(item=_relabelled(item, finer.word))
                if is_finer and finer.chance >= FINER
                else kept
            )
        if self._shows_another(item, own, rival):
            return kept
        is_animal = words.root(rival.word) == "animal"
        if rival.chance >= SURE or (rival.chance >= FOUND and (area >= LARGE or is_animal)):
            return self._named(item, view, rival)
        return None if own < REFUTED and area >= LARGE else kept

    def _is_laden(self, item: SceneObject) -> bool:
        others = (self._fractions(one) for one in self._graph.objects if one.label != item.label)
        return any(boxes.share_inside(box, self._fractions(item)) > 0.5 for box in others)

    def _shows_another(self, item: SceneObject, own: float, rival: Guess) -> bool:
        """The box of a table or a bowl shows what is on it or in it, and a fork's box the cake."""
        words, others = lexicon(), [one for one in self._graph.objects if one is not item]
        root = words.root(rival.word)
        holds = words.has_flag("noun", item.label or "", "holds")
        return (
            (holds and (self._is_laden(item) or own >= REFUTED or root == "food"))
            or (root == "drink" and words.root(item.label or "") != "animal")  # it has no outline
            or any(words.category(rival.word) == one.label for one in others)
        )

    def _missed(self, found: Sequence[Finding], views: Sequence[View]) -> Iterator[Finding]:
        words, labels = lexicon(), [one.label for one in found]
        for place, guess in enumerate(self._guesses(found, views)):
            # A second word for an animal or a tool is mostly a second guess at the first.
            root = words.root(guess.word)
            is_rival = place and guess.word not in self._own and root in map(words.root, labels)
            is_poured = root == "drink" and found  # it goes to the setting
            if not (is_rival or is_poured or any(words.are_akin(guess.word, label) for label in labels)):
                labels.append(guess.word)
                view = self._where(guess.word, views, [one.view.box for one in found])
                assert self._graph.size
                sides = zip(view.box, self._graph.size * 2, strict=True)
                x1, y1, x2, y2 = (round(share * side, 1) for share, side in sides)
                yield self._named(SceneObject(id=0, box=(x1, y1, x2, y2)), view, guess)

    def _guesses(self, found: Sequence[Finding], views: Sequence[View]) -> Iterator[Guess]:
        kind, first = self._graph.kind, self._main
        things = (one for one in found if lexicon().category(one.label) not in (None, "person"))
        has_thing = any(boxes.area(one.view.box) >= NAMEABLE_ANIMAL for one in things)
        least = AMONG_THINGS if has_thing else AMONG_PEOPLE
        if not kind or kind.label == "drawing":
            second = self._whole.best("thing", NAME, but=first.word)
            yield from [first] * (first.chance >= (least if found or kind else IN_AN_EMPTY_GRAPH))
            yield from [second] * (second.chance >= least)
        for word in self._own:  # a user asks for these wherever they are
            if (chance := max(view.chance(word) for view in (self._whole, *views))) >= SURE:
                yield Guess(word, chance)

    def _where(self, word: str, views: Sequence[View], taken: Sequence[boxes.Corners]) -> View:
        """A free box of the detector's that shows it about as well as any, or else a window.

        A patch knows of the whole photo, so a piece of a thing fits its name too. Larger boxes are preferred.
        """

        def merit(view: View) -> float:
            return float(view.chance(word) * boxes.area(view.box) ** 0.3)

        free = [view for view in views if all(boxes.iou(view.box, box) < 0.7 for box in taken)]
        window = max(self._sight.views(WINDOWS), key=merit)
        return max((view for view in free if merit(view) >= 0.75 * merit(window)), key=merit, default=window)


def _relabelled(item: SceneObject, word: str) -> SceneObject:
    category = lexicon().category(word) or lexicon().broader(word) or word
    return item.model_copy(update={"label": word, "category": category})


def _distinct(found: list[Finding]) -> list[Finding]:
    """Several detections of one harp may all have been renamed."""

    def repeats(one: Finding, other: Finding) -> bool:
        is_renamed = not lexicon().category(one.label) and lexicon().are_akin(one.label, other.label)
        return is_renamed and (
            one.label != other.label or boxes.share_inside(one.view.box, other.view.box) > 0.7
        )

    def precedence(place: int) -> tuple[int, float]:
        return len(list(lexicon().lineage(found[place].label))), boxes.area(found[place].view.box)

    kept: list[int] = []
    for place in sorted(range(len(found)), key=precedence, reverse=True):
        kept += [] if any(repeats(found[place], found[other]) for other in kept) else [place]
    return [found[place] for place in sorted(kept)]
