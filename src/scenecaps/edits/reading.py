"""A sentence's attributes, relations, setting and writing, sorted into those that a record has and lacks."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag, Writing, plain_label
from scenecaps.edits.matching import Matching
from scenecaps.edits.wordings import holds, is_preposition, puts_in, says_predicate, setting_key, verb_key
from scenecaps.language.actions import BOTH_WAYS, NO_ROLE
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.word_classes import ONE_OF

Part = SceneObject | Relation | Tag | Writing


class Lacking(NamedTuple):
    """A part of the sentence, with the nouns that it is about."""

    part: Part
    nouns: tuple[SceneObject, ...] = ()


class Reading:
    """`found` has the `id()` of each part of the record that the sentence says."""

    def __init__(self, graph: SceneGraph, matching: Matching) -> None:
        self._graph, self.sentence, self.meant = graph, matching.sentence, matching.meant
        self.found = {id(item) for objects in self.meant.values() for item in objects}
        self.lacking: list[Lacking] = []
        self._nouns = {noun.id: noun for noun in self.sentence.objects}
        self.places = self._read_places()
        for noun in self.sentence.objects:
            if not self.meant[noun.id] and noun.id not in self.places:
                self.lacking.append(Lacking(noun, (noun,)))
        for edge in self.sentence.relations:
            self._read_relation(edge)
        for noun in self.sentence.objects:
            for tag in noun.attributes:
                self._read_attribute(noun, tag)
        for tag in self.sentence.setting:
            self._note(self._in_setting(tag.label) or self._as_objects(tag.label), tag)
        for writing in self.sentence.writing or ():
            same = [one for one in graph.writing or () if words_of(one.text) == words_of(writing.text)]
            self._note(same, writing, *([] if writing.object is None else [self._nouns[writing.object]]))

    def keys_of(self, lack: Lacking) -> list[tuple[object, ...]]:
        """The same for one phrase in two sentences, also if its nouns were swapped or joined in a plural."""
        ends: list[Sequence[int | str]] = [
            [item.id for item in self.meant[noun.id]] or [setting_key(words_in(noun))] for noun in lack.nouns
        ]
        return list(product([type(lack.part)], [verb_key(words_in(lack.part))], *ends))

    def _note(self, parts: Sequence[Part], said: Part, *nouns: SceneObject) -> None:
        self.found.update(map(id, parts))
        if not parts:
            self.lacking.append(Lacking(said, nouns))

    def _in_setting(self, label: str) -> list[Tag]:
        tags = filter(None, (*self._graph.setting, self._graph.kind))
        return [tag for tag in tags if setting_key(tag.label) == setting_key(label)]

    def _as_objects(self, label: str) -> list[Part]:
        return [item for item in self._graph.objects if setting_key(item.label or "") == setting_key(label)]

    def _read_places(self) -> set[int]:
        """The nouns that are words of the record's setting. One that has more said of it needs an object."""
        places = set()
        for noun in (noun for noun in self.sentence.objects if not noun.name):
            tags = self._in_setting(noun.label or "")
            self.found.update(map(id, tags))
            if tags and not self.meant[noun.id] and is_only_a_place(noun, self.sentence):
                places.add(noun.id)
        return places

    def _read_relation(self, edge: Relation) -> None:
        subject, object_ = self._nouns[edge.subject], self._nouns[edge.object]
        verb, _, preposition = plain_label(edge.predicate).rpartition(" ")
        if self.places & {edge.subject, edge.object}:
            if verb and edge.subject not in self.places:  # "running on a beach"
                self._read_attribute(subject, Tag(label=verb, role=NO_ROLE))
            return
        subjects, objects = ({item.id for item in self.meant[noun.id]} for noun in (subject, object_))
        if edge.predicate == ONE_OF and subjects and subjects <= objects:
            return
        forth = [one for one in self._graph.relations if one.subject in subjects and one.object in objects]
        back = [one for one in self._graph.relations if one.subject in objects and one.object in subjects]
        same: list[Part] = [one for one in forth if says_predicate(edge.predicate, one.predicate)]
        same += [one for one in back if _says_backwards(edge.predicate, one.predicate)]
        if verb and not same:  # the record may have "sitting" and "on" apart
            plain = [one for one in forth if says_predicate(preposition, one.predicate)]
            actions = self._attributes(subject, verb)
            same = [*plain, *actions] if plain and actions else []
        self._note(same, edge, subject, object_)

    def _attributes(self, noun: SceneObject, words: str) -> list[Tag]:
        tags = (tag for item in self.meant[noun.id] for tag in item.attributes)
        return [tag for tag in tags if verb_key(tag.label) == verb_key(words)]

    def _read_attribute(self, noun: SceneObject, tag: Tag) -> None:
        objects = self.meant[noun.id]
        is_amount = tag.label.endswith(" of") or tag.label in ("several", "many", "some", "few")
        is_in_label = any(holds(item.label or "", tag.label) for item in objects)
        same = self._attributes(noun, tag.label)
        if same or not (is_in_label or (is_amount and objects[1:])):
            self._note(same, tag, noun)


def words_in(part: Part) -> str:
    if isinstance(part, SceneObject):
        return part.name or part.label or ""
    return (
        part.predicate if isinstance(part, Relation) else part.label if isinstance(part, Tag) else part.text
    )


def is_only_a_place(noun: SceneObject, sentence: SceneGraph) -> bool:
    """Whether the sentence says no more of it than that the scene is there."""
    return not noun.attributes and all(
        puts_in(edge.predicate.split()[-1], noun.label or "")
        if edge.object == noun.id
        else edge.predicate == "with"
        for edge in sentence.relations
        if noun.id in (edge.subject, edge.object)
    )


def _says_backwards(said: str, predicate: str) -> bool:
    key, entry = verb_key(said), lexicon().entry("predicate", verb_key(predicate))
    is_mutual = key == "with" or (key in BOTH_WAYS and key == verb_key(predicate))
    return is_mutual or bool(entry and is_preposition(key.split()[0]) and entry.opposite == key)
