"""Checking the setting with SigLIP. The model that guessed it knows only COCO's scenes."""

from scenecaps.core.graph import SceneGraph, Tag, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.sight import View

SURE, PLACE, ONLY_PLACE, DRINK = 0.5, 0.35, 0.05, 0.25  # chances among all words
THING = 0.5  # the least score of a word such as "sign", which is false more often than a place
# A word goes if more words than this fit the photo better. Fewer do beside only things that COCO lacks.
RANK, STRANGE_RANK = 150, 40


def check_setting(graph: SceneGraph, whole: View) -> None:
    """Drop the words that do not fit, and add a likely place or drink."""
    words, labels = lexicon(), [item.label or "" for item in graph.objects]
    things = [label for label in labels if not words.is_person(label)]
    most = STRANGE_RANK if things and not any(map(words.category, things)) else RANK

    strange = {words.root(label) for label in things if not words.category(label)}

    def fits(word: str) -> bool:
        """Beside a temple, "church" is a second guess at it."""
        rank = whole.rank(word) if word in whole.words.rows else 0
        is_named = words.root(word) in strange or any(words.are_akin(word, label) for label in labels)
        return rank < most and not is_named

    place, thing = (whole.best(sort, SURE) for sort in ("place", "thing"))
    is_drink = thing.chance >= DRINK and words.root(thing.word) == "drink"
    kept = [tag for tag in graph.setting if fits(tag.label) and confidence(tag) >= _least(tag.label)]
    # That model has no word for a drink, and takes one for soup.
    kept = [tag for tag in kept if not (is_drink and words.root(tag.label) == "food")]
    found = [place] * (place.chance >= (PLACE if labels or kept else ONLY_PLACE)) + [thing] * is_drink
    tags = [Tag(label=word, score=round(min(chance, 1), 3)) for word, chance in found if fits(word)]
    graph.setting = [] if graph.kind else _narrowest([*kept, *tags])


def _least(word: str) -> float:
    entry = lexicon().noun(word)
    return THING if entry and entry.kind == "thing" else 0


def _narrowest(tags: list[Tag]) -> list[Tag]:
    """The surest first. "Room" goes where "bedroom" is about as sure."""
    kept: list[Tag] = []
    for tag in sorted(tags, key=lambda tag: -confidence(tag) - 0.1 * len(list(lexicon().lineage(tag.label)))):
        said = {
            word
            for one in kept
            for word in (one.label, *(entry.word for entry in lexicon().lineage(one.label)))
        }
        kept += [] if tag.label in said else [tag]
    return sorted(kept, key=confidence, reverse=True)
