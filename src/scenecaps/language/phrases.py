"""The forms that a label, a predicate or an attribute takes in a sentence."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import is_progressive, progressive, stem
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
def verb_forms(predicate: str) -> Verb:
    words = plain_label(predicate) or predicate
    first, space, rest = words.partition(" ")
    entry = lexicon().entry("predicate", first)
    flags = entry.flags if entry else ()

    def after_is(said: str, *, alone: bool = True, is_action: bool = True) -> Verb:
        return Verb(said if alone else None, f"is {said}", f"are {said}", is_action)

    if first in ("is", "are", "be") and rest:
        return after_is(rest, alone=False, is_action=False)
    if words.endswith(" than"):
        return after_is(words, alone=False, is_action=False)
    if (
        lexicon().entry("preposition", first)
        or "stative" in flags
        or not first.isalpha()
        or not first.isascii()
    ):
        return after_is(words, is_action=False)
    if first in ("has", "have"):
        return Verb(None, f"has{space}{rest}", f"have{space}{rest}", True)
    if is_progressive(first) or (first.endswith("ly") and len(first) > 5 and rest):
        return after_is(words)
    is_past = "participle" in flags or bool(re.fullmatch(r".{2,}[^e]ed|used|tied", first))
    if is_past and rest:
        return after_is(words)
    if is_past or "past" in flags or first in _AUXILIARIES:
        return Verb(None, words, words, True)
    if stem(first) != first:
        return Verb(None, words, stem(first) + space + rest, True)
    if rest == "of":  # "part of", "mother of"
        return after_is(words if first == "part" else f"the {words}", alone=False, is_action=False)
    return after_is(progressive(words))


class Look(NamedTuple):
    words: str
    place: Literal["quantity", "before", "action", "after"]  # an action may stand before its noun or after
    rank: int  # among the words before a noun
    is_colour: bool


@lru_cache(maxsize=1 << 14)
def look_of(label: str) -> Look:
    words = " ".join(label.replace("_", " ").split()) or label
    first, *rest = plain_label(words).split() or [words]
    entry = lexicon().entry("look", plain_label(words)) or lexicon().entry("look", "".join(rest[-1:]))
    flags = entry.flags if entry else ()
    words = words.lower() if (entry and "sensitive" not in flags) or is_progressive(first) else words
    rank = next((rank for rank, flag in enumerate(_LOOK_ORDER, 1) if flag in flags), 0)
    if _QUANTITY.fullmatch(plain_label(words)):
        said = number_word(int(words)) if words.isdecimal() else plain_label(words)
        return Look(f"a {said}" if said.endswith(" of") else said, "quantity", 0, False)
    is_phrase = rest and not entry and any(lexicon().entry("preposition", word) for word in (first, *rest))
    if "after" in flags or is_phrase or (rest and is_progressive(first) and not entry):
        return Look(words, "after", 0, False)
    return Look(words, "action" if is_progressive(first) and not entry else "before", rank, "colour" in flags)


def is_action(attribute: str) -> bool:
    return look_of(attribute).place == "action"


def can_have(label: str | None, attribute: str) -> bool:
    """Of COCO's classes only animals and vehicles act. A pizza "sitting" is a way of speaking."""
    kind = lexicon().category(label)
    return not (kind and is_action(attribute)) or lexicon().root(kind) in ("animal", "vehicle")


@lru_cache(maxsize=1 << 12)
def placings(label: str) -> tuple[str, ...]:
    """What may stand before a word of the setting to put a scene there: "on a" for "beach".

    A thing, such as "fence", has none: only a relation can say what is on it or behind it.
    """
    name, words = name_of(label), lexicon()
    entry = words.noun(name.words) or words.noun(name.words.rpartition(" ")[2])
    if name.proper or name.determiner:
        preposition = entry.placed[0].split()[0] if entry and entry.placed else "in"
        return (f"{preposition} {name.determiner}".strip(),)
    if entry and not entry.placed and entry.kind != "place":
        return ()
    forms = entry.placed if entry and entry.placed else ("in a",)
    article = "the" if name.plural else words.article(name.words)
    return tuple(dict.fromkeys(re.sub(r"\ba$", article, form).strip("_ ") for form in forms))
