"""How well a word of a graph answers a word of a query, from 0 to 1."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scenecaps.language.names import label_of, setting_nouns
from scenecaps.language.nouns import coco_class, coco_nouns, plurals
from scenecaps.language.verbs import progressive_forms, verb_of

PREPOSITIONS = frozenset(
    """above across against along around at atop behind below beneath beside between by down during from front
    in inside into left near next of off on onto out outside over past right through to top towards under
    underneath up with""".split()  # noqa: SIM905
)
OPPOSITES = {"above": "under", "on": "under", "behind": "in front of", "left of": "right of"}
OPPOSITES |= {"under": "above", "in front of": "behind", "right of": "left of"}
_SAME = {
    "next to": ("beside", "by", "near"),
    "on": ("on top of", "atop", "onto"),
    "under": ("below", "beneath", "underneath"),
    "above": ("over",),
    "in": ("inside", "inside of", "into"),
    "riding": ("riding on",),
    "laying on": ("lying on", "sleeping on"),
    "looking at": ("watching",),
    "working on": ("using", "typing on"),
    "with": ("has", "have", "having"),
    "gray": ("grey",),
}
_USUAL = {other: word for word, others in _SAME.items() for other in others}
_IMPLIED = {  # what a predicate of a graph says too
    "riding": ("on", "sitting on"),
    "holding": ("with", "carrying"),
    "carrying": ("with", "holding"),
    "wearing": ("with", "in"),
    **dict.fromkeys(("skiing on", "surfing on", "skateboarding on", "snowboarding on"), ("riding",)),
}
_KINDS = {
    "animal": ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"),
    "pet": ("cat", "dog"),
    "vehicle": ("bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"),
    "fruit": ("banana", "apple", "orange"),
    "food": ("sandwich", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "banana", "apple"),
    "child": ("boy", "girl", "baby"),
}
GENERAL_NOUNS = frozenset(_KINDS)
MIN_COSINE = 0.55


def usual(words: str) -> str:
    """The form that graphs have, such as "next to" for "beside"."""
    return _USUAL.get(words, words)


@lru_cache(maxsize=1 << 16)
def of_labels(asked: str, label: str) -> float:
    if asked == label or asked in plurals(label) or label.endswith(f" {asked}"):
        return 1.0
    kind, own_kind = coco_class(asked), coco_class(label)
    name = next((noun.name for noun in coco_nouns().find(asked) if noun.end == len(asked)), asked)
    wanted = label_of(name, kind) if kind else asked
    for general in (word for word in _KINDS if wanted == word or asked in plurals(word)):
        if label in _KINDS[general] or own_kind in _KINDS[general]:
            return 1.0
    if not kind or kind != own_kind:
        return 0.0
    if wanted in (kind, label):
        return 1.0
    return 0.7 if label == kind else 0.3  # a "person" may be the man; a "woman" hardly is


def is_place(words: str) -> bool:
    return setting_nouns().kind_of(words) is not None


@lru_cache(maxsize=1 << 16)
def of_nodes(asked: str, word: str) -> float:
    """For objects and words of the setting."""
    same_place = not coco_class(asked) and is_place(asked) and setting_nouns().kind_of(asked) == word
    return 1.0 if same_place else of_labels(asked, word)


@lru_cache(maxsize=1 << 16)
def of_phrases(asked: str, words: str) -> float:
    """For predicates, actions and attributes."""
    words = usual(words)
    return max(_of_forms(usual(form), words) for form in progressive_forms(asked))


def _of_forms(asked: str, words: str) -> float:
    if asked == words:
        return 1.0
    if words.endswith(f" {asked}") or words.startswith(f"{asked} "):
        return 0.9
    if asked in _IMPLIED.get(words, ()) or (asked == "above" and words.split()[-1] == "on"):
        return 0.7
    same_verb = verb_of(asked) == verb_of(words) and verb_of(asked) not in PREPOSITIONS
    return 0.5 if same_verb or asked.endswith(f" {words}") else 0.0


def of_meanings(asked: str, words: Sequence[str]) -> np.ndarray:
    """The text model's view, for a word that no table knows. It takes seconds to load."""
    from scenecaps.perception.hub import LABEL_ENCODER
    from scenecaps.perception.labels import label_vector

    wanted = label_vector(LABEL_ENCODER, asked)
    cosines = np.array(
        [float(label_vector(LABEL_ENCODER, word) @ wanted) for word in words], dtype=np.float32
    )
    return np.where(cosines >= max(MIN_COSINE, cosines.max(initial=0) - 0.1), 0.8 * cosines, 0)
