"""Naming a thing: its article, owner or count, its looks in order, and its plural."""

from collections.abc import Sequence

from scenecaps.core.graph import SceneObject, plain_label
from scenecaps.language.inflection import indefinite_article
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import NUMBERS, look_of, name_of, number_word, ordinal
from scenecaps.models.captions.moves import Move
from scenecaps.models.captions.parts import Link, Quality, Step, Thing
from scenecaps.models.captions.text import Text
from scenecaps.models.captions.traits import Traits, is_alive

_INDEFINITE = ("", "a", "an")
_OWN = {"he": "his", "she": "her", "it": "its", "they": "their", "one": "their"}
_OBJECT = {"he": "him", "she": "her", "it": "it", "they": "them", "one": "them"}
_SELF = {"he": "himself", "she": "herself", "it": "itself", "they": "themselves", "one": "themselves"}


class Namer:
    """It remembers what a caption has named, so that each thing is introduced once."""

    def __init__(self, text: Text, traits: Traits) -> None:
        self.named: list[Thing] = []
        self.subjects: tuple[Thing, ...] = ()  # of the clause
        self._text, self._traits, self._said = text, traits, 0

    def name(self, move: Move, chosen: Sequence[Quality] = (), *, is_own_object: bool = False) -> None:
        """`chosen` are its looks that were not required."""
        thing, text, person = move.step.part, self._text, self._traits.person
        assert isinstance(thing, Thing)
        looks = [one for one in (*move.along, *chosen) if isinstance(one, Quality)]
        links = [one for one in move.along if isinstance(one, Link)]
        if is_own_object or "it" in move.words:
            text.put((_SELF if is_own_object else _OBJECT)[person(thing)], part=thing)
        elif thing in self.named:
            self._again(thing, move.step.words)
        elif thing.writing is not None:
            text.put("the words")
            text.put(f'"{thing.label}"', part=thing)
        elif thing.name:
            self._by_name(thing, looks)
        elif group := next((link for link in links if link is self._traits.groups.get(thing)), None):
            self._one_of(group, move.step, looks)
        else:
            self._owners(links, looks)
            self._new(
                move.step, [one for one in looks if one.owner is thing], "" if links else None, move.words
            )
        self.named += [thing] * (thing not in self.named)
        self._said |= thing.facts

    def is_plural(self, thing: Thing) -> bool:
        """Of those of its objects that are still to be named."""
        is_last = len(self._left(thing)) == 1 < len(thing.objects) and not name_of(thing.label).plural
        return thing.writing is not None or (self._traits.plural[thing] and not is_last)

    def _left(self, thing: Thing) -> list[SceneObject]:
        return [item for item in thing.objects if not self._text.facts.objects[item.id] & self._said]

    def _alike(self, thing: Thing) -> list[Thing]:
        return [
            one for one in self.named if not one.name and plain_label(one.label) == plain_label(thing.label)
        ]

    def _noun(self, words: str, is_plural: bool) -> str:
        return lexicon().plural(name_of(words).words) if is_plural else name_of(words).words

    def _again(self, thing: Thing, words: str) -> None:
        name, is_plural = name_of(words), self._traits.plural[thing]
        if thing.name:
            self._text.put(thing.name, part=thing)
            return
        alike = [one for one in self._alike(thing) if self._traits.plural[one] == is_plural]
        has_own = name.proper or name.determiner not in _INDEFINITE
        self._text.put(
            name.determiner if has_own else "the", ordinal(alike.index(thing)) if alike[1:] else ""
        )
        self._text.put(self._noun(words, is_plural and not self._traits.counts_units(thing)), part=thing)

    def _by_name(self, thing: Thing, looks: Sequence[Quality]) -> None:
        """ "Rex", or "Rex, a white dog,"."""
        self._text.put(thing.name or "", part=thing)
        if looks:
            self._text.mark(",")
            self._new(Step("name", thing, "", thing.label), looks, None, (), points=False)
            self._text.mark(",")

    def _one_of(self, group: Link, step: Step, looks: Sequence[Quality]) -> None:
        thing, text = group.subject, self._text
        count = thing.objects[0].count
        is_second = any(
            self._traits.groups.get(one) and self._traits.groups[one].object is group.object
            for one in self.named
        )
        if looks or count == "many":
            text.point(
                group,
                text.put("other" if count == "many" else "" if count else "another" if is_second else "one"),
            )
            self._new(step, looks, "", ())
            return
        is_last = is_second and group.object.objects[0].count == 2
        words = (
            f"{number_word(count)} of them"
            if isinstance(count, int)
            else "the other"
            if is_last
            else "another"
            if is_second
            else "one of them"
        )
        text.point(group, text.put(words, part=thing))

    def _owners(self, links: Sequence[Link], looks: Sequence[Quality]) -> None:
        owners, text = [link.object for link in links], self._text
        rivals = [one for one in self.named if is_alive(one) and one not in owners]
        is_clear = (
            tuple(owners) == self.subjects
            or (
                set(owners) <= set(self.named)
                and not any(self._traits.person(one) == self._traits.person(owners[0]) for one in rivals)
                and all(map(is_alive, owners))
            )
            if owners
            else False
        )
        if is_clear:
            span = text.put("their" if owners[1:] else _OWN[self._traits.person(owners[0])])
            for link in links:
                text.point(link, span)
            return
        for place, link in enumerate(links):
            text.put("and" * bool(place))
            own = tuple(one for one in looks if one.owner is link.object)
            self.name(Move(Step("name", link.object, "", link.object.label), along=own))
            is_plural = self._traits.plural[link.object] and self._noun(link.object.label, True).endswith("s")
            text.point(link, text.mark("'" if is_plural else "'s"))

    def _new(
        self,
        step: Step,
        qualities: Sequence[Quality],
        article: str | None,
        words: Sequence[str],
        *,
        points: bool = True,
    ) -> None:
        """An `article` of "" says that an owner or a number stands in its place."""
        thing, text, traits = step.part, self._text, self._traits
        assert isinstance(thing, Thing)
        name, is_plural, left = name_of(step.words), self.is_plural(thing), self._left(thing)
        lead, count = step.lead, thing.objects[0].count if thing.objects else None
        if is_rest := 0 < len(left) < len(thing.objects):  # "two other dogs"
            lead = (number_word(len(left)) if lead in NUMBERS or lead.isdigit() else lead) * is_plural
        amounts = [one for one in qualities if look_of(one.label).place == "quantity"]
        units = [one for one in qualities if look_of(one.label).place == "unit"]
        looks = _in_order([one for one in qualities if one not in (*amounts, *units)])
        number = number_word(count) if isinstance(count, int) else ""
        counts_units = traits.counts_units(thing)
        is_other = (bool(self._alike(thing)) or is_rest) and not (
            name.proper or thing.name or units or article == ""
        )
        is_other &= (
            is_alive(thing)
            or is_rest
            or (not looks and not traits.owners[thing] and not lexicon().is_mass(name.words))
        )
        if article is None and name.determiner not in _INDEFINITE:
            article = name.determiner
        elif article is None and "the" in words:
            article = "the"
        elif article is None and units and not (amounts or (counts_units and is_plural)):
            unit = look_of(units[0].label).words
            article = "" if lexicon().is_plural(unit) else indefinite_article(unit)
        elif (
            article is None
            and not (is_plural or amounts or units or "bare" in words)
            and any(map(str.isalnum, name.words))
        ):
            article = lexicon().article(name.words, look_of(looks[0].label).words if looks else "")
            article = "another" if is_other and article in ("a", "an") else article
        text.put(article or "")
        for one in amounts:
            text.put(look_of(one.label).words, part=one)
        for place, one in enumerate(units):
            unit, is_counted = look_of(one.label).words, counts_units and not place
            text.put(number * is_counted)
            text.put(lexicon().plural(unit) if is_counted and count else unit, "of", part=one)
        text.put(lead, "" if counts_units else number, "other" * (is_other and article != "another"))
        self._looks(looks)
        span = text.put(self._noun(step.words, is_plural and not counts_units))
        if points:
            text.point(thing, span, left)

    def _looks(self, looks: Sequence[Quality]) -> None:
        colours = [look_of(one.label).is_colour for one in looks] + [False]
        for place, one in enumerate(looks):
            if place and colours[place - 1] and colours[place]:
                self._text.mark(",") if colours[place + 1] else self._text.put("and")
            self._text.put(look_of(one.label).words, part=one)


def _in_order(looks: Sequence[Quality]) -> list[Quality]:
    """Size, age, colour and material take their usual order, and the others stay where the graph has them."""
    ranked = iter(
        sorted((one for one in looks if look_of(one.label).rank), key=lambda one: look_of(one.label).rank)
    )
    return [next(ranked) if look_of(one.label).rank else one for one in looks]
