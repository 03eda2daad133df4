"""Naming a thing: its article or count, its attributes in order, and its plural."""

from dataclasses import dataclass, field

from scenecaps.core.graph import plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import NUMBERS, look_of, name_of, number_word, ordinal
from scenecaps.models.captions.parts import Quality, Step, Thing
from scenecaps.models.captions.text import Text

_INDEFINITE = ("", "a", "an")


@dataclass
class Naming:
    step: Step
    thing: Thing
    qualities: list[Quality] = field(default_factory=list)

    def standing(self, *places: str) -> list[Quality]:
        return [one for one in self.qualities if look_of(one.label).place in places]


def relative_pronoun(thing: Thing) -> str:
    name = name_of(thing.label)
    return "who" if name.proper or lexicon().is_person(name.words) else "that"


class Namer:
    """It remembers what a caption has named, so that each thing is introduced once."""

    def __init__(self, text: Text) -> None:
        self.named: list[Thing] = []
        self._text, self._said = text, 0

    def is_plural(self, naming: Naming) -> bool:
        thing, name = naming.thing, name_of(naming.step.words)
        # A model's "tree" in the setting stands for any number of them.
        is_guess = not thing.facts & (self._text.facts.typed | self._text.edited)
        if name.plural or (thing.setting and is_guess and lexicon().has_flag("noun", thing.label, "many")):
            return True
        counts = (look_of(one.label).words for one in naming.standing("quantity"))
        is_many = len(thing.objects) > 1 or any(count != "one" for count in counts)
        return is_many and not (name.proper or lexicon().is_mass(name.words))

    def name(self, naming: Naming, *, actions_first: bool) -> None:
        """With `actions_first`, "a sleeping cat"; without, "a cat sleeping"."""
        thing, name, text = naming.thing, name_of(naming.step.words), self._text
        alike = [one for one in self.named if plain_label(one.label) == plain_label(thing.label)]
        is_plural = self.is_plural(naming)
        if thing in self.named:
            has_own = name.proper or name.determiner not in _INDEFINITE
            text.put(name.determiner if has_own else "the", ordinal(alike.index(thing)) if alike[1:] else "")
            text.put(lexicon().plural(name.words) if is_plural else name.words, part=thing)
            return
        lead = naming.step.lead
        left = [item for item in thing.objects if not text.facts.objects[item.id] & self._said]
        if is_rest := 0 < len(left) < len(thing.objects):  # "two other dogs"
            is_plural &= len(left) > 1 or name.plural
            lead = number_word(len(left)) if lead in NUMBERS or lead.isdigit() else lead
            lead = lead if is_plural else ""
        looks = naming.standing("before", "action" if actions_first else "before")
        looks.sort(key=lambda one: look_of(one.label).rank)
        follows_people = name.words == "person" and any(lexicon().is_person(one.label) for one in self.named)
        self._determiner(
            naming, lead, looks, is_plural=is_plural, is_other=bool(alike) or is_rest or follows_people
        )
        for before, one in zip([None, *looks], looks, strict=False):
            text.put(
                "and" if before and look_of(before.label).is_colour and look_of(one.label).is_colour else ""
            )
            text.put(look_of(one.label).words, part=one)
        text.point(thing, text.put(lexicon().plural(name.words) if is_plural else name.words), left)
        after = [one for one in naming.standing("action", "after") if one not in looks]
        if after and actions_first:  # in "holding a cat asleep", either could be
            text.put(relative_pronoun(thing), "are" if is_plural else "is")
        for place, one in enumerate(after):
            text.join(place, len(after))
            text.put(look_of(one.label).words, part=one)
        self.named.append(thing)
        self._said |= thing.facts

    def _determiner(
        self, naming: Naming, lead: str, looks: list[Quality], *, is_plural: bool, is_other: bool
    ) -> None:
        name, counts = name_of(naming.step.words), naming.standing("quantity")
        for one in counts:
            self._text.put(look_of(one.label).words, part=one)
        if naming.step.kind == "place" or counts:
            self._text.put(lead)
        elif name.determiner not in _INDEFINITE:
            self._text.put(name.determiner)
        else:
            takes_one = not is_plural and any(map(str.isalnum, name.words))
            article = (
                lexicon().article(name.words, look_of(looks[0].label).words if looks else "") * takes_one
            )
            if is_other and not name.proper:
                article = "another" if article else "other"
            self._text.put(lead, article)
