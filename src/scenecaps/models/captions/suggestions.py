"""Which of a captioner's labels to offer a person. The shipped ones come from captions, typos and all."""

import json
from collections import Counter
from functools import cache
from itertools import pairwise

from scenecaps.language.inflection import (
    conjugation,
    is_known_verb,
    known_singular,
    parts_of_speech,
    verb_of,
    words_of,
)
from scenecaps.language.lexicon import lexicon
from scenecaps.language.word_classes import PREPOSITIONS
from scenecaps.models.model_folder import SHIPPED

COMMONER = 10  # how many times as many predicates a verb has as a slip for it


def suggested(role: str, labels: list[str]) -> list[str]:
    """`role` names a list of the settings. What a user's own data brought is offered as it is."""
    shipped, unsound = _shipped(role)
    left_out = unsound if shipped <= set(labels) else frozenset()
    return sorted(label for label in labels if "<" not in label and label not in left_out)


@cache
def _shipped(role: str) -> tuple[frozenset[str], frozenset[str]]:
    """The shipped labels, and those of them that are not good English."""
    labels = json.loads((SHIPPED / "captions.json").read_bytes())["settings"][role]
    unsound = {label for label in labels if not _is_spelt_well(label)}
    if role == "predicates":
        slips = _slips(Counter(map(verb_of, labels)))
        unsound |= {label for label in labels if verb_of(label) in slips or not _opens_well(label)}
    return frozenset(labels), frozenset(unsound)


@cache
def _listed_words() -> frozenset[str]:
    return PREPOSITIONS.union(*(words_of(name) for entry in lexicon().entries for name in entry.names))


def _is_spelt_well(label: str) -> bool:
    words = words_of(label)
    return all(one != other for one, other in pairwise(words)) and all(
        word in _listed_words()
        or parts_of_speech(word)
        or is_known_verb(word)
        or known_singular(word)
        or lexicon().noun(word)
        for word in words
    )


def _opens_well(predicate: str) -> bool:
    """Not a scrap of a sentence, such as "two with"."""
    first = verb_of(predicate)
    is_listed = any(lexicon().entry(part, first) for part in ("predicate", "preposition"))
    return is_listed or is_known_verb(first) or first in PREPOSITIONS or first in ("being", "asleep")


def _slips(counts: Counter[str]) -> set[str]:
    """The dictionary has "siting" and "waring", but each is one letter from a far likelier verb."""
    verbs = {verb for verb in counts if verb.endswith("ing")}
    pairs = [
        (verb, shorter)
        for verb in verbs
        for place in range(1, len(verb))  # a slip seldom changes the first letter
        if (shorter := verb[:place] + verb[place + 1 :]) in verbs
    ]
    return {
        one
        for pair in pairs
        for one, other in (pair, pair[::-1])
        if conjugation(one).base != conjugation(other).base
        and (
            counts[other] >= COMMONER * counts[one]
            or (counts[one] == 1 and lexicon().entry("predicate", other))
        )
    }
