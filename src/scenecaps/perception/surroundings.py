"""Checking the setting with SigLIP. The model that guessed it knows only COCO's scenes."""

from scenecaps.core.graph import SceneGraph, Tag, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.sight import View

SURE, PLACE, ONLY_PLACE, DRINK = 0.5, 0.35, 0.05, 0.25  # chances among all words
# A word goes if more words than this fit the photo better. Fewer do beside only things that COCO lacks.
RANK, STRANGE_RANK = 150, 40


def check_setting(graph: SceneGraph, whole: View) -> None:
    """Drop the words that do not fit, and add a likely place or drink."""
    words, labels = lexicon(), [item.label or "" for item in graph.objects]
    things = [label for label in labels if not words.is_person(label)]
    most = STRANGE_RANK if things and not any(map(words.category, things)) else RANK

    def fits(word: str) -> bool:
        rank = whole.rank(word) if word in whole.words.rows else 0
        return rank < most and not any(words.are_akin(word, label) for label in labels)

    place, thing = (whole.best(sort, SURE) for sort in ("place", "thing"))
    is_drink = thing.chance >= DRINK and words.root(thing.word) == "drink"
    # That model has no word for a drink, and takes one for soup.
    kept = [tag for tag in graph.setting if fits(tag.label) and not (is_drink and words.root(tag.label) == "food")]
    found = [place] * (place.chance >= (PLACE if labels or kept else ONLY_PLACE)) + [thing] * is_drink
    tags = [Tag(label=word, score=round(min(chance, 1), 3)) for word, chance in found if fits(word)]
    surest = {tag.label: tag for tag in sorted([*kept, *tags], key=confidence)}
    graph.setting = [] if graph.kind else sorted(surest.values(), key=confidence, reverse=True)
