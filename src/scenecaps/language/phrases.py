"""The forms that a label, a predicate or an attribute takes in a sentence."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from scenecaps.core.graph import plain_label
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import (
    conjugation,
    is_known_verb,
    is_progressive,
    parts_of_speech,
    progressive,
)
from scenecaps.language.lexicon import lexicon

NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_QUANTITY = re.compile(rf"\d+|{'|'.join(NUMBERS[1:])}|several|many|(?:group|pair|bunch|herd) of")
# A label may bring its own: "my dog", "Anna's hat", "two cups".
_DETERMINED = re.compile(
    rf"((?:an?|the|my|our|your|his|her|their|some|this|these|those|no|{_QUANTITY.pattern})) (.+)",
    re.IGNORECASE,
)
_POSSESSED = re.compile(r"((?-i:[A-Z])\S*['\u2019]s) (.+)")
_LOOK_ORDER = ("size", "age", "colour", "material")
_STATES = ("set", "cut", "put", "spread", "split", "shut")  # their participle is their bare form
_AUXILIARIES = ("was", "were", "can", "cannot", "will", "must", "did", "had")


def number_word(count: int) -> str:
    return NUMBERS[count] if count < len(NUMBERS) else str(count)


def ordinal(place: int) -> str:
    """From 0."""
    number = place + 1
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return ORDINALS[place] if place < len(ORDINALS) else f"{number}{ending}"


class Name(NamedTuple):
    words: str
    determiner: str  # its own, if it has one
    plural: bool
    proper: bool


@lru_cache(maxsize=1 << 14)
def name_of(label: str) -> Name:
    """A label as a sentence has it: "Dining_Table" is "dining table", and "Rex" and "TV" stay."""
    words, determiner = " ".join(label.replace("_", " ").split()), ""
    if not lexicon().noun(words) and (own := _DETERMINED.fullmatch(words) or _POSSESSED.fullmatch(words)):
        determiner, words = own[1] if own.re is _POSSESSED else own[1].lower(), own[2]
    proper = lexicon().is_name(words)
    if proper and " " in words and not determiner:
        head = lexicon().noun(words.split()[-1])
        determiner = "the" if head and head.kind != "person" else ""  # "the Eiffel Tower"
    is_shouted = words.isupper() and len(words) > 3
    if lexicon().noun(words) and (words[1:].islower() or words.istitle() or is_shouted):
        words = words.lower()
    return Name(words, determiner, not proper and lexicon().is_plural(words), proper)


class Verb(NamedTuple):
    """A predicate after "a dog", after "the dog" in a full sentence, and after "the dogs"."""

    participle: str | None  # None if it has to be a sentence's verb, as "owns"
    singular: str
    plural: str
    is_action: bool  # as against a preposition


@lru_cache(maxsize=1 << 14)
def verb_forms(predicate: str, plural: bool = False) -> Verb:
    """A bare verb, such as "play", is the sentence's own after a `plural` subject, and else takes -ing."""
    words = plain_label(predicate) or predicate
    first, space, rest = words.partition(" ")

    def after_is(said: str, *, alone: bool = True, is_action: bool = True) -> Verb:
        return Verb(said if alone else None, f"is {said}", f"are {said}", is_action)

    if first in ("is", "are", "be") and rest:
        return after_is(rest, alone=False, is_action=False)
    if words.endswith(" than") or words == closed.ONE_OF:
        return after_is(words, alone=False, is_action=False)
    if (
        is_preposition(first)
        or lexicon().has_flag("predicate", first, "stative")
        or not re.fullmatch("[a-z-]+", first)
    ):
        return after_is(words, is_action=False)
    if is_progressive(first) and first != "spring":
        return after_is(words)
    if first.endswith("ly") and rest and not is_known_verb(first):
        adverbed = (
            one and re.sub("^(is |are )?", rf"\1{first} ", one) for one in verb_forms(rest, plural)[:3]
        )
        return Verb(*adverbed, True)  # type: ignore[call-arg, arg-type]
    if first in _AUXILIARIES:
        return Verb(None, words, words, True)
    return _conjugated(first, space + rest, plural) or after_is(
        words
        if rest != "of" or "adj" in parts_of_speech(first) or first == "part"
        else f"the {words}",  # "mother of"
        alone=rest != "of" or "adj" in parts_of_speech(first),
        is_action=False,
    )


def _conjugated(verb: str, rest: str, plural: bool) -> Verb | None:
    """None if it is no verb, as "full" of "full of"."""
    forms = conjugation(verb)
    is_placed = is_preposition(rest.split()[0]) if rest else False
    if (
        verb == forms.participle
        and (is_placed or verb != forms.past)
        and (verb != forms.base or verb in _STATES)
    ):
        return Verb(verb + rest, f"is {verb}{rest}", f"are {verb}{rest}", True)
    if rest == " of" or (parts_of_speech(verb) and not is_known_verb(verb)):
        return None
    if verb == forms.past != forms.base:
        return Verb(None, verb + rest, verb + rest, True)
    if verb != forms.base or plural or verb == "have":
        return Verb(None, forms.third + rest, forms.base + rest, True)
    ongoing = progressive(verb) + rest
    return Verb(ongoing, f"is {ongoing}", f"are {ongoing}", True)


def is_preposition(word: str) -> bool:
    return bool(lexicon().entry("preposition", word)) or word in closed.PREPOSITIONS


class Look(NamedTuple):
    words: str
    # An action may stand before its noun or after. A unit is such as "slice of".
    place: Literal["quantity", "unit", "before", "action", "after"]
    rank: int  # among the words before a noun; 0 if it is not known
    is_colour: bool


@lru_cache(maxsize=1 << 14)
def look_of(label: str) -> Look:
    words = " ".join(label.replace("_", " ").split()) or label
    first, *rest = plain_label(words).split() or [words]
    entry = lexicon().entry("look", plain_label(words)) or lexicon().entry("look", "".join(rest[-1:]))
    entry = (
        None
        if rest and (is_preposition(first) or is_progressive(first)) and entry and entry.word != words
        else entry
    )
    flags = entry.flags if entry else ()
    words = words.lower() if (entry and "sensitive" not in flags) or is_progressive(first) else words
    rank = next((rank for rank, flag in enumerate(_LOOK_ORDER, 1) if flag in flags), 0)
    if rest[-1:] == ["of"]:
        return Look(plain_label(words).removeprefix("a ").removesuffix(" of"), "unit", 0, False)
    if _QUANTITY.fullmatch(plain_label(words)) or plain_label(words) in closed.AMOUNTS:
        said = number_word(int(words)) if words.isascii() and words.isdecimal() else plain_label(words)
        return Look("a few" if said == "few" else said, "quantity", 0, False)
    is_phrase = rest and not entry and any(map(is_preposition, (first, *rest)))
    if "after" in flags or is_phrase or (rest and is_progressive(first) and not entry):
        return Look(words, "after", 0, False)
    return Look(words, "action" if is_progressive(first) and not entry else "before", rank, "colour" in flags)


def is_action(attribute: str) -> bool:
    return look_of(attribute).place == "action"


def can_have(label: str | None, attribute: str) -> bool:
    """Of COCO's classes only animals and vehicles act. A pizza "sitting" is a way of speaking."""
    kind = lexicon().category(label)
    return not (kind and is_action(attribute)) or lexicon().root(kind) in ("animal", "vehicle")
