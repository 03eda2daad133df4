"""Whether captions stutter, and whether they follow edits of their graphs."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scenecaps.core.graph import Relation, SceneGraph, Tag
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.language.finder import coco_nouns
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.vocabulary import DANGLING, synonym_groups
from scenecaps.pipeline import Describer

COLOURS = ("black", "blue", "brown", "gray", "green", "orange", "pink", "purple", "red", "white", "yellow")
PLACES = ("on", "in", "under", "above", "behind", "in front of", "next to")
DEEDS = ("riding", "feeding", "holding", "carrying", "pulling", "looking at", "sitting on", "playing with")
NEW_LABELS = ("aardvark", "harpsichord", "kayak", "lawn mower", "wheelbarrow", "samovar", "tuk-tuk", "llama")


class Shares(Resampled):
    """From each image's yes-or-no outcomes, by name."""

    def __init__(self, outcomes: Sequence[Mapping[str, Sequence[bool]]]) -> None:
        self.images = len(outcomes)
        self._counts = {
            name: np.array([(sum(one[name]), len(one[name])) for one in outcomes]).T for name in outcomes[0]
        }

    def _scores(self, times: NDArray[np.float64]) -> dict[str, float]:
        return {
            f"{name} ({tried.sum()})": 100 * (yes @ times) / max(tried @ times, 1)
            for name, (yes, tried) in self._counts.items()
        }


def stutters(caption: str) -> bool:
    """Whether two "a …" phrases end in the same noun. A phrase ends before a function word or a verb."""
    heads: list[str] = []
    inside = False
    for word in words_of(caption):
        if word in ("a", "an"):
            heads.append("")
            inside = True
        elif inside and heads[-1] and word != "building" and (word in DANGLING or word.endswith("ing")):
            inside = False
        elif inside:
            heads[-1] = word
    return max(Counter(heads).values(), default=0) > 1


def followed_edits(describer: Describer, graph: SceneGraph) -> dict[str, list[bool]]:
    """Change one thing that the caption names to a random other, and see whether the new caption has that."""
    rng, text = random.Random(graph.caption.text), graph.caption.text
    named = {mention.object for mention in graph.caption.mentions}
    renamed = rng.choice(sorted(named)) if named else None
    classes = sorted(
        set(coco_nouns().kinds.values()) - {lexicon().category(item.label) for item in graph.objects}
    )
    outcomes: dict[str, list[bool]] = {"label": [], "new label": [], "predicate": [], "colour": []}

    def attempt(kind: str, edited: SceneGraph, words: str) -> None:
        outcomes[kind].append(_says(describer.caption(edited).caption.text, words))

    for place, item in enumerate(graph.objects):
        if item.id not in named:
            continue
        if item.id == renamed:
            for kind, labels in (("label", classes), ("new label", NEW_LABELS)):
                edited, label = graph.model_copy(deep=True), rng.choice(labels)
                edited.objects[place].label, edited.objects[place].score = label, None
                attempt(kind, edited, label)
        for number, tag in enumerate(item.attributes):
            if tag.label in COLOURS and _says(text, tag.label):
                edited = graph.model_copy(deep=True)
                colour = rng.choice([other for other in COLOURS if not _says(text, other)])
                edited.objects[place].attributes[number] = Tag(label=colour)
                attempt("colour", edited, colour)
    labels = {item.id: item.label for item in graph.objects}
    for place, edge in enumerate(graph.relations):
        if {edge.subject, edge.object} <= named and _says(text, edge.predicate):
            others = DEEDS if lexicon().is_person(labels[edge.subject]) else PLACES
            words = rng.choice([other for other in others if not _says(text, other)])
            edited = graph.model_copy(deep=True)
            edited.relations[place] = Relation(subject=edge.subject, predicate=words, object=edge.object)
            attempt("predicate", edited, words)
    return outcomes


def _says(caption: str, words: str) -> bool:
    """A label's own synonyms and plurals count, such as "sofa" for a couch."""
    text = f" {' '.join(words_of(caption))} "
    if words == "person":
        return any(noun.kind == words for noun in coco_nouns().find(caption))
    names = (" ".join(words_of(name)) for name in synonym_groups().get(words, (words,)))
    return any(f" {form} " in text for name in names for form in (name, *lexicon().plurals(name)))
