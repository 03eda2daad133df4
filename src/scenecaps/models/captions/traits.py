"""What the grammar needs to know of a caption's parts, worked out once for a graph."""

from collections import defaultdict
from functools import lru_cache
from typing import Literal

from scenecaps.core.graph import plain_label
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import is_progressive, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import Verb, look_of, name_of, verb_forms
from scenecaps.language.setting import sort_of
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.parts import Link, Quality, Thing, union

Predicate = Link | Quality
Person = Literal[
    "he", "she", "it", "they", "one"
]  # "one" is a person of whom neither "he" nor "she" is known


@lru_cache(maxsize=1 << 14)
def is_person(thing: Thing) -> bool:
    entry = lexicon().head(thing.label)
    return bool(thing.objects) and (thing.name == thing.label or bool(entry and entry.kind == "person"))


def is_alive(thing: Thing) -> bool:
    entry = lexicon().head(thing.label)
    return is_person(thing) or bool(thing.objects and entry and entry.kind == "animal")


def is_site(thing: Thing) -> bool:
    return bool(thing.setting) and sort_of(thing.label) == "place"


class Traits:
    def __init__(self, content: Content) -> None:
        self.content = content
        self.looks: dict[Thing, list[Quality]] = defaultdict(list)  # that stand before its noun
        self.predicates: dict[Thing, list[Predicate]] = defaultdict(list)  # that follow it
        self.owners: dict[Thing, list[Link]] = defaultdict(list)
        self.groups: dict[Thing, Link] = {}  # of which it is one
        for link in content.links:
            label, is_loop = plain_label(link.label), link.subject is link.object
            if (
                label == closed.BELONGS
                and not is_loop
                and not link.subject.name
                and not self.owners[link.object]
            ):
                self.owners[link.subject].append(link)
                continue
            if label == closed.ONE_OF and not is_loop and not link.subject.name:
                self.groups[link.subject] = link
            self.predicates[link.subject].append(link)
        for quality in content.qualities:
            (self.predicates if self._follows(quality) else self.looks)[quality.owner].append(quality)
        self.plural = {thing: self._is_plural(thing) for thing in content.things}
        self.lost = {thing: self._lost_in(thing) for thing in content.things}

    def _follows(self, quality: Quality) -> bool:
        thing, look = quality.owner, look_of(quality.label)
        if quality.is_action or quality.writing is not None or look.place == "after":
            return True
        if self.predicates[thing] == [self.groups.get(thing)] and look.place in (
            "before",
            "action",
        ):  # "one of them is red"
            return True
        if thing.name:  # not "smiling Anna", nor "white Rex"
            return is_progressive(verb_of(look.words)) or thing.label in (thing.name, closed.SOMEONE)
        verbs = (
            one for one in self.predicates[thing] if isinstance(one, Link) and verb_forms(one.label).is_action
        )
        is_guess = not quality.facts & self.content.verbatim
        return look.place == "action" and (is_guess or (is_alive(thing) and not any(verbs)))

    def verb(self, predicate: Predicate, words: str, plural: bool) -> Verb:
        if isinstance(predicate, Link):
            return verb_forms(words, plural)
        if predicate.writing is not None:
            return Verb(None, f'says "{words}"', f'say "{words}"', True)
        look = look_of(words)
        if predicate.is_action or is_progressive(verb_of(words)):
            is_state = words.endswith(("ed", "en")) and " " not in words
            return Verb(words, f"is {words}", f"are {words}", True) if is_state else verb_forms(words, plural)
        return Verb(
            look.words if look.place == "after" else None, f"is {look.words}", f"are {look.words}", False
        )

    def unit(self, thing: Thing) -> Quality | None:
        return next((one for one in self.looks[thing] if look_of(one.label).place == "unit"), None)

    def counts_units(self, thing: Thing) -> bool:
        """In "two slices of pizza", as against "a group of two dogs"."""
        unit = self.unit(thing)
        is_portion = unit and look_of(unit.label).words.rpartition(" ")[2] in closed.PORTIONS
        is_numbered = any(isinstance(item.count, int) for item in thing.objects) and lexicon().is_mass(
            thing.label
        )
        return bool(is_portion or (unit and (name_of(thing.label).plural or is_numbered)))

    def _is_plural(self, thing: Thing) -> bool:
        name = name_of(thing.label)
        is_counted = len(thing.objects) > 1 or any(item.count for item in thing.objects)
        if thing.name or name.proper or thing.writing is not None:
            return False
        if self.counts_units(thing):
            return is_counted or (name.plural and is_alive(thing))
        # A model's "tree" in the setting stands for any number of them.
        is_guess = bool(thing.setting) and not thing.facts & self.content.verbatim
        if name.plural or (is_guess and lexicon().has_flag("noun", thing.label, "many")):
            return True
        looks = [look_of(one.label) for one in self.looks[thing] if one.facts & self.content.required]
        is_counted |= any(look.place == "quantity" and look.words not in ("one", "some") for look in looks)
        is_counted |= any(
            look.place == "unit" and look.words.rpartition(" ")[2] in closed.GROUPS for look in looks
        )
        return is_counted and (any(item.count for item in thing.objects) or not lexicon().is_mass(name.words))

    def person(self, thing: Thing) -> Person:
        word = plain_label(thing.label).rpartition(" ")[2]
        if self.plural[thing]:
            return "they"
        return (
            "he"
            if word in closed.MALE
            else "she"
            if word in closed.FEMALE
            else "one"
            if is_person(thing)
            else "it"
        )

    def _lost_in(self, thing: Thing) -> int:
        """The required facts about its objects that could no longer be told once it is named."""
        content, ids = self.content, {item.id for item in thing.objects}
        facts = content.facts
        if not any(other.facts & thing.facts for other in content.things if len(other.objects) > 1):
            return 0
        edges = zip(facts.graph.relations, facts.relations, strict=True)
        about = union(bit for edge, bit in edges if edge.subject in ids or edge.object in ids)
        about |= union(bit for id in ids for bit in facts.attributes[id])
        own = [one.facts for one in content.qualities if one.owner is thing]
        own += [link.facts for link in content.links if thing in (link.subject, link.object)]
        return about & content.required & ~union(own)
