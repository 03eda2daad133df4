"""How well a word of a graph answers a word of a query, from 0 to 1."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scenecaps.language.finder import setting_nouns
from scenecaps.language.inflection import progressive_forms, verb_of
from scenecaps.language.lexicon import lexicon

MIN_COSINE = 0.55


def is_preposition(word: str) -> bool:
    return lexicon().entry("preposition", word) is not None


@lru_cache(maxsize=1 << 16)
def of_labels(asked: str, label: str) -> float:
    words = lexicon()
    if asked == label or asked in words.plurals(label):
        return 1.0
    entry = words.noun(asked)
    # "Ball" finds a "tennis ball" and "bale" a "hay bale", but "horse" no "sea horse".
    if label.endswith(f" {asked}") and words.category(asked) in (None, words.category(label)):
        return 1.0
    if entry and "general" in entry.flags and entry in words.lineage(label):
        return 1.0
    kind = words.category(asked)
    if not kind or kind != words.category(label):
        return 0.0
    wanted = words.nearest(asked, "label") or kind
    if wanted == kind or wanted in (one.word for one in words.lineage(label)):
        return 1.0
    return 0.7 if label == kind else 0.3  # a "person" may be the man; a "woman" hardly is


def is_place(words: str) -> bool:
    return setting_nouns().kind_of(words) is not None


@lru_cache(maxsize=1 << 16)
def of_nodes(asked: str, word: str) -> float:
    """For objects and words of the setting."""
    same_place = not lexicon().category(asked) and is_place(asked) and setting_nouns().kind_of(asked) == word
    return 1.0 if same_place else of_labels(asked, word)


@lru_cache(maxsize=1 << 16)
def of_phrases(asked: str, words: str) -> float:
    """For predicates, actions and attributes."""
    words = lexicon().usual(words)
    return max(_of_forms(lexicon().usual(form), words) for form in progressive_forms(asked))


def _of_forms(asked: str, words: str) -> float:
    if asked == words:
        return 1.0
    if words.endswith(f" {asked}") or words.startswith(f"{asked} "):
        return 0.9
    entry = lexicon().entry("predicate", words)
    if (entry and asked in entry.broader) or (asked == "above" and words.split()[-1] == "on"):
        return 0.7
    same_verb = verb_of(asked) == verb_of(words) and not is_preposition(verb_of(asked))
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
