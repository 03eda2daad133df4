"""Checking the detector's classes with SigLIP, and finding what the detector has no class for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, Tag, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.features import patch_shares
from scenecaps.perception.siglip import Pooler
from scenecaps.perception.words import Guess, Words

# Chances among all words. A word's includes its narrower ones'.
SURE, FINER, FOUND, PLACE, KIND = 0.5, 0.8, 0.25, 0.35, 0.5
# For a further thing, in a graph that has nothing, that has only people, and that has one of COCO's things.
IN_AN_EMPTY_GRAPH, AMONG_PEOPLE, AMONG_THINGS = 0.1, 0.3, 0.6
DOUBTED, REFUTED = 0.02, 0.001  # of the detector's class, under its own box
# Shares of the photo. A smaller box covers too few patches to be named.
NAMEABLE, NAMEABLE_ANIMAL, LARGE = 0.05, 0.015, 0.15
MAX_CANDIDATES = 30
# A word of the setting goes if more words than this fit the photo better. Fewer do beside only new things.
SETTING_RANK, STRANGE_SETTING_RANK = 100, 20
WHOLE = (0.0, 0.0, 1.0, 1.0)


class View(NamedTuple):
    """A box as fractions of the photo, with each word's chance under it, alone and with its narrower ones."""

    box: boxes.Corners
    chances: Tensor
    totals: Tensor


class Tagger:
    def __init__(self, own_words: Sequence[str] = ()) -> None:
        self._pool, self._words, self._own = Pooler(), Words(own_words), own_words

    @torch.inference_mode()
    def check(self, graph: SceneGraph, unsure: Sequence[SceneObject], grid: Tensor) -> View:
        """Keep, refine, replace or drop each detection, and add what is missing.

        Gives the whole photo's view. `unsure` are the detector's other boxes, for the things that it missed.
        """
        candidates = sorted(unsure, key=confidence, reverse=True)
        candidates = [one for one in candidates if boxes.area(_fractions(one, graph)) >= NAMEABLE_ANIMAL]
        corners = [WHOLE, *(_fractions(one, graph) for one in (*graph.objects, *candidates[:MAX_CANDIDATES]))]
        chances = self._words.chances(
            self._pool(grid.flatten(0, 1), patch_shares(grid, torch.tensor(corners)))
        )
        whole, *views = map(View, corners, chances, self._words.with_narrower(chances))
        graph.kind = self._kind(whole)
        main = self._words.name(self._words.of_sort(whole.chances, "thing"), SURE)
        checked = [
            self._checked(item, view, graph, main) for item, view in zip(graph.objects, views, strict=False)
        ]
        graph.objects = _distinct([item for item in checked if item])
        graph.objects += self._missed(graph, whole, views)
        graph.objects = [item.model_copy(update={"id": number}) for number, item in enumerate(graph.objects)]
        return whole

    def _total(self, view: View, word: str) -> float:
        return float(view.totals[self._words.rows[word]])

    def _kind(self, whole: View) -> Tag | None:
        pictures = self._words.of_sort(whole.chances, "picture")
        if (chance := float(pictures.sum())) < KIND:
            return None
        kinds = [entry.word for entry in lexicon().flagged("picture") if not entry.broader]
        word = max(
            (word for word in kinds if word in self._words.rows), key=lambda word: self._total(whole, word)
        )
        return Tag(label=word, score=round(min(chance, 1), 3))

    def _checked(self, item: SceneObject, view: View, graph: SceneGraph, main: Guess) -> SceneObject | None:
        label, area, words = item.label or "", boxes.area(view.box), self._words
        entry = lexicon().entry("noun", label)
        if not entry or label not in words.rows:
            return item  # another detector's own class
        own = self._total(view, label)
        if graph.kind and graph.kind.label != "drawing":
            return item if own >= DOUBTED else None
        # Among peaches, a small "apple" is one too.
        is_sibling = (
            main.chance >= SURE and not _is_akin(main.word, label) and _root(main.word) == _root(label)
        )
        if is_sibling and not lexicon().category(main.word) and self._total(view, main.word) > 10 * own:
            return _named(item, main)
        if entry.kind == "person" or area < (NAMEABLE_ANIMAL if entry.kind == "animal" else NAMEABLE):
            return item
        things = words.of_sort(view.chances, "thing")
        rival = words.name(words.without(things, label), SURE)
        if own >= DOUBTED and rival.chance < 10 * own:
            finer = words.name(things, FINER)
            is_finer = finer.chance >= FINER and (
                finer.word in self._own or lexicon().category(finer.word) == label
            )
            return _named(item, Guess(finer.word, confidence(item))) if is_finer else item
        # The box of a table or a bowl shows what is on it or in it.
        others = [one for one in graph.objects if one is not item and one.box and item.box]
        inside = [
            one for one in others if one.box and item.box and boxes.share_inside(one.box, item.box) > 0.5
        ]
        if "holds" in entry.flags and (inside or own >= REFUTED or _is_food(rival.word)):
            return item
        if _root(rival.word) == "drink" and entry.kind != "animal":
            return item  # it has no outline of its own
        if any(lexicon().category(rival.word) == one.label for one in others):
            return item  # a fork's box shows the cake
        is_animal = bool((other := lexicon().noun(rival.word)) and other.kind == "animal")
        if rival.chance >= SURE or (rival.chance >= FOUND and (area >= LARGE or is_animal)):
            graph.review = [*(graph.review or ()), f'the detector took the {rival.word} for "{label}"']
            return _named(item, rival)
        return None if own < REFUTED and area >= LARGE else item

    def _missed(self, graph: SceneGraph, whole: View, views: Sequence[View]) -> Iterator[SceneObject]:
        words, labels = self._words, [item.label or "" for item in graph.objects]
        things = words.of_sort(whole.chances, "thing")
        first = words.name(things, SURE)
        second = words.name(words.without(things, first.word), SURE)
        least = AMONG_THINGS if _has_known_thing(graph) else AMONG_PEOPLE
        guesses = [first] * (first.chance >= (least if graph.objects else IN_AN_EMPTY_GRAPH))
        guesses += [second] * (second.chance >= least)
        for word in self._own:  # a user asks for these wherever they are
            if (chance := max(self._total(view, word) for view in (whole, *views))) >= SURE:
                guesses.append(Guess(word, chance))
        for place, guess in enumerate(guesses):
            # A second word for an animal or a tool is mostly a second guess at the first.
            is_rival = place and guess.word not in self._own and _root(guess.word) in map(_root, labels)
            is_poured = _root(guess.word) == "drink" and graph.objects  # it goes to the setting
            if not (is_rival or is_poured or any(_is_akin(guess.word, label) for label in labels)):
                labels.append(guess.word)
                yield _named(SceneObject(id=0, box=self._box(guess.word, whole, views, graph)), guess)

    def _box(self, word: str, whole: View, views: Sequence[View], graph: SceneGraph) -> boxes.Corners:
        """The surest of the detector's boxes that show it about as well as any, and that are no person's."""
        taken = [_fractions(item, graph) for item in graph.objects]
        free = [view for view in views if all(boxes.iou(view.box, box) < 0.7 for box in taken)]
        best = max(self._total(view, word) for view in (whole, *free))
        box = next((view.box for view in free if self._total(view, word) >= 0.75 * best), WHOLE)
        assert graph.size
        x1, y1, x2, y2 = (round(share * side, 1) for share, side in zip(box, graph.size * 2, strict=True))
        return x1, y1, x2, y2

    def check_guesses(self, graph: SceneGraph, whole: View) -> None:
        """The attributes and the setting come from a model that knows only COCO's things and scenes."""
        words, strange = self._words, [item for item in graph.objects if not lexicon().category(item.label)]
        for item in strange:
            item.attributes = []

        def fits(word: str) -> bool:
            is_named = any(_is_akin(word, item.label or "") for item in graph.objects)
            rank = int((whole.chances > self._total(whole, word)).sum()) if word in words.rows else 0
            return (
                rank < (STRANGE_SETTING_RANK if strange and not _has_known_thing(graph) else SETTING_RANK)
                and not is_named
            )

        place, thing = (words.name(words.of_sort(whole.chances, sort), SURE) for sort in ("place", "thing"))
        found = [place] * (place.chance >= (PLACE if graph.objects or graph.setting else 0.05))
        is_drink = thing.chance >= FOUND and _root(thing.word) == "drink" and fits(thing.word)
        found += [thing] * is_drink
        # That model has no word for a drink, and takes one for soup.
        kept = [tag for tag in graph.setting if fits(tag.label) and not (is_drink and _is_food(tag.label))]
        graph.setting = [] if graph.kind else kept
        for guess in found if not graph.kind else ():
            if all(tag.label != guess.word for tag in graph.setting):
                graph.setting.append(Tag(label=guess.word, score=round(min(guess.chance, 1), 3)))
        graph.setting.sort(key=confidence, reverse=True)


def _fractions(item: SceneObject, graph: SceneGraph) -> boxes.Corners:
    assert item.box and graph.size
    return boxes.fractions(item.box, graph.size)


def _named(item: SceneObject, guess: Guess) -> SceneObject:
    category = lexicon().category(guess.word) or lexicon().broader(guess.word) or guess.word
    return item.model_copy(
        update={"label": guess.word, "category": category, "score": round(min(guess.chance, 1), 3)}
    )


def _has_known_thing(graph: SceneGraph) -> bool:
    """One of COCO's that is large enough to have been checked."""
    things = (item for item in graph.objects if lexicon().category(item.label) not in (None, "person"))
    return any(boxes.area(_fractions(item, graph)) >= NAMEABLE_ANIMAL for item in things)


def _distinct(objects: list[SceneObject]) -> list[SceneObject]:
    """Several detections of one harp may all have been renamed."""

    def repeats(item: SceneObject, other: SceneObject) -> bool:
        assert item.box and item.label and other.box and other.label
        is_renamed = not lexicon().category(item.label) and _is_akin(item.label, other.label)
        return is_renamed and (item.label != other.label or boxes.share_inside(item.box, other.box) > 0.7)

    def precedence(item: SceneObject) -> tuple[int, float]:
        return len(list(lexicon().lineage(item.label))), boxes.area(item.box or WHOLE)

    kept: list[SceneObject] = []
    for item in sorted(objects, key=precedence, reverse=True):
        kept += [] if any(repeats(item, other) for other in kept) else [item]
    return [item for item in objects if item in kept]


def _root(word: str) -> str:
    return [word, *(entry.word for entry in lexicon().lineage(word))][-1]


def _is_food(word: str) -> bool:
    return _root(word) in ("food", "drink")


def _is_akin(one: str, other: str) -> bool:
    """Whether one is the other, a kind of it, or of its class."""
    words = lexicon()
    lineages = [{entry.word for entry in words.lineage(word)} | {word} for word in (one, other)]
    return other in lineages[0] or one in lineages[1] or (words.category(one) or one) == words.category(other)
