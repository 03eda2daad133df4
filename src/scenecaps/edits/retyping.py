"""Correcting a graph by typing: what a retyped caption asks of its record."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple, TypeVar

from scenecaps.core import boxes
from scenecaps.core.display import display_names, shown_name
from scenecaps.core.graph import Caption, Relation, SceneGraph, SceneObject, Tag, Writing, plain_label
from scenecaps.edits.matching import Matching, kind_of, size_of
from scenecaps.edits.original import original_of
from scenecaps.edits.reading import Lacking, Part, Reading, is_only_a_place, words_in
from scenecaps.edits.told import told_parts, word_of
from scenecaps.edits.wordings import holds, is_broader, says_noun, sort_of, verb_key
from scenecaps.edits.work import make_persons, own_caption
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities

Kind = Literal["changed", "added", "removed"]
Item = TypeVar("Item", bound=Part)
_NEGATION = re.compile(r"\b(?:no|not|without|never)\b|n['\u2019]t\b", re.IGNORECASE)


class Change(NamedTuple):
    kind: Kind
    words: str  # "cat → dog"


class Retyped(NamedTuple):
    graph: SceneGraph
    changes: list[Change]


def retyped(record: SceneGraph, text: str, parse: Callable[[str], SceneGraph], first_id: int = 0) -> Retyped:
    """The record with `text` as its caption, and with the changes that it makes to the old caption.

    What the old caption never told stays, and what changes loses its score. New ids are `first_id` or more.
    """
    graph = record.model_copy(deep=True)
    old = graph.caption.text.strip() if graph.caption else ""
    before = parse(old) if old else SceneGraph(objects=[])
    changes = _Retyping(graph, before, parse(text), text, first_id).changes
    fields = graph.caption.model_extra if graph.caption else None
    graph.caption = Caption.model_validate({**(fields or {}), "text": text, "source": "person"})
    order = ("changed", "added", "removed")
    return Retyped(graph, sorted(dict.fromkeys(changes), key=lambda change: order.index(change.kind)))


class _Retyping:
    """Changes the graph in place. Both captions are read against it, so a phrase in both changes nothing."""

    def __init__(
        self, graph: SceneGraph, before: SceneGraph, after: SceneGraph, text: str, first_id: int
    ) -> None:
        self._graph, self._text, self.changes = graph, text, list[Change]()
        self._old_names, self._known = display_names(graph), identities(graph)
        original = original_of(graph)
        used = [first_id - 1, *self._known, *original.objects, *original.unseen]  # a deleted one's too
        self._ids = count(max(used) + 1)
        self._spans = _told_words(graph)
        told = [id_ for id_ in _mentioned(graph) if id_ in self._known]
        self._earlier = Matching(before, graph, told)
        told += [item.id for objects in self._earlier.meant.values() for item in objects]
        matching = Matching(after, graph, list(dict.fromkeys(told)), self._earlier)
        self._old, self._new = Reading(graph, self._earlier), Reading(graph, matching)
        self._dropped = {id(part): part for part in _parts(graph) if self._is_dropped(part)}
        lacking = self._newly_lacking()
        self._meant = {number: list(objects) for number, objects in matching.meant.items()}
        for noun in after.objects:
            self._rename(noun)
            self._recount(noun)
        for part, nouns in lacking:
            self._add(part, nouns)
        self._remove_dropped()

    def _is_dropped(self, part: Part) -> bool:
        was_read = id(part) in self._old.found
        if id(part) in self._new.found or not (was_read or id(part) in self._spans):
            return False
        words, old_text = self._spans.get(id(part), words_in(part)), self._graph.caption
        if not holds(self._text, words) or (was_read and isinstance(part, Relation)):
            return True
        # The words are still there. They may now be about something else, or the parser has passed over them.
        is_denied = len(_NEGATION.findall(self._text)) > len(
            _NEGATION.findall(old_text.text if old_text else "")
        )
        return was_read and (is_denied or holds(" ".join(map(words_in, _parts(self._new.sentence))), words))

    def _newly_lacking(self) -> list[Lacking]:
        """What the graph lacks of the old caption too is the parser's mistake, or was turned down."""
        old, lacking = Counter(key for lack in self._old.lacking for key in self._old.keys_of(lack)), []
        for lack in self._new.lacking:
            old.subtract(keys := self._new.keys_of(lack))
            lacking += [lack] * any(old[key] < 0 for key in keys)
        return lacking

    def _say(self, kind: Kind, *words: str) -> None:
        self.changes.append(Change(kind, " → ".join(words)))

    def _rename(self, noun: SceneObject) -> None:
        objects = self._meant[noun.id]
        for item in objects:
            (label, name), said, earlier = self._known[item.id], kind_of(noun), self._earlier.nouns_of(item)
            if name and not noun.name and plain_label(name) == plain_label(said or ""):
                continue  # the parser took the name for a noun
            if any((one.label, one.name) == (noun.label, noun.name) for one in earlier):
                continue
            wordings = [said, *(f"{tag.label} {said}" for tag in noun.attributes)]
            is_said = any(says_noun(one, label) for one in wordings)
            was_called_so = any(says_noun(said, kind_of(one)) for one in earlier)
            only_sums_up = is_broader(said, label) and (noun.count or not earlier or name)
            new_label = label if not said or is_said or was_called_so or only_sums_up else said
            is_label = not name and plain_label(noun.name or "") == plain_label(label or "")
            is_unnamed = not noun.count and any(one.name for one in earlier)
            new_name = None if is_label else noun.name or (None if is_unnamed else name)
            if (new_label, plain_label(new_name or "")) != (label, plain_label(name or "")):
                item.label, item.name = new_label or noun.label, new_name
                make_persons(item)
                self._known[item.id] = self._known[item.id]._replace(label=item.label, name=item.name)
                was = self._old_names[item.id] + f" ({label})" * bool(name and label)
                self._say("changed", was, _in_full(item))

    def _recount(self, noun: SceneObject) -> None:
        """The last of its objects stands for those that have no box."""
        *others, last = self._meant[noun.id] or [noun]
        earlier, have = self._earlier.nouns_of(last), size_of([*others, last])
        if last is noun or any(one.count == noun.count for one in earlier):
            return
        wanted: int | Literal["many"] | None
        if noun.count == "many":
            wanted = last.count if have > 1 or lexicon().is_plural(last.label or "") else "many"
        elif noun.count or earlier:
            rest = (noun.count or 1) - size_of(others)
            wanted = int(rest) if rest > 1 else None
        else:
            return  # "a dog" does not deny the others that were never told
        if wanted != last.count:
            was = display_names(self._graph)[last.id]
            last.count = wanted
            make_persons(last)
            self._say("changed", was, display_names(self._graph)[last.id])

    def _add(self, part: Part, nouns: Sequence[SceneObject]) -> None:
        if isinstance(part, SceneObject):
            self._add_object(part)
        elif isinstance(part, Writing):
            self._add_writing(part, self._objects(nouns[0]) if nouns else [])
        elif isinstance(part, Relation):
            self._add_relation(part, *nouns)
        elif nouns:
            for item in self._objects(nouns[0]):
                self._add_attribute(item, part)
        else:
            self._add_setting(part.label)

    def _objects(self, noun: SceneObject) -> list[SceneObject]:
        """A noun that the graph lacks gets an object as soon as something new is said of it."""
        if not self._meant[noun.id] and noun.id not in self._new.places:
            self._add_object(noun)
        return self._meant[noun.id]

    def _add_object(self, noun: SceneObject) -> None:
        is_place = sort_of(noun.label) == "place" and is_only_a_place(noun, self._new.sentence)
        if is_place and any(id(tag) in self._dropped for tag in self._graph.setting):
            self._new.places.add(noun.id)
            self._add_setting(noun.label or "")
            return
        item = SceneObject(id=next(self._ids), label=noun.label, name=noun.name, count=noun.count)
        self._graph.objects.append(item)
        self._meant[noun.id] = [item]
        self._say("added", _in_full(item))

    def _replaced(self, parts: Sequence[Item]) -> Item | None:
        """The first of them that the new words drop. It now stays as a person's, for the caller to change."""
        if old := next((part for part in parts if self._dropped.pop(id(part), None)), None):
            make_persons(old)
        return old

    def _add_setting(self, label: str) -> None:
        if any(tag.label == label for tag in self._graph.setting):
            return
        if old := self._replaced(
            [tag for tag in self._graph.setting if sort_of(tag.label) == sort_of(label)]
        ):
            self._say("changed", f"setting: {old.label}", label)
            old.label = label
        else:
            self._graph.setting.append(Tag(label=label))
            self._say("added", f"setting: {label}")

    def _add_writing(self, said: Writing, objects: Sequence[SceneObject]) -> None:
        on, writing = objects[0].id if objects else None, self._graph.writing or []
        if old := self._replaced([one for one in writing if on is None or one.object in (None, on)]):
            self._say("changed", f"writing: “{old.text}”", f"“{said.text}”")
            old.text = said.text
        else:
            self._graph.writing = [*writing, Writing(text=said.text, object=on)]
            self._say("added", f"writing: “{said.text}”")

    def _add_attribute(self, item: SceneObject, said: Tag) -> None:
        """An action that one of the object's relations has is there already."""
        verb, name = verb_key(said.label), display_names(self._graph)[item.id]
        edges = (
            one for one in self._graph.relations if one.subject == item.id and id(one) not in self._dropped
        )
        if any(f"{verb_key(edge.predicate)} ".startswith(f"{verb} ") for edge in edges):
            return
        if any(verb_key(tag.label) == verb and id(tag) not in self._dropped for tag in item.attributes):
            return
        if old := self._replaced([tag for tag in item.attributes if _is_action(tag) == _is_action(said)]):
            self._say("changed", f"{name}: {old.label}", said.label)
            old.label, old.role = said.label, said.role
        else:
            item.attributes.append(Tag(label=said.label, role=said.role))
            self._say("added", f"{name}: {said.label}")

    def _add_relation(self, said: Relation, subject: SceneObject, object_: SceneObject) -> None:
        subjects, objects = self._objects(subject), self._objects(object_)
        if not objects and (verb := said.predicate.rpartition(" ")[0]):  # its place went to the setting
            for item in subjects:
                self._add_attribute(item, Tag(label=verb, role="agent"))
        names, pairs = (
            display_names(self._graph),
            [(one.id, other.id) for one in subjects for other in objects],
        )
        is_changed = False
        for first, second in pairs:
            joining = [one for one in self._graph.relations if {one.subject, one.object} == {first, second}]
            if old := self._replaced(joining):
                was, is_changed = _triplet(old, self._old_names), True
                old.subject, old.predicate, old.object = first, said.predicate, second
                old.source = old.role = None
                self._say("changed", was, _triplet(old, names))
        for first, second in () if is_changed else _likely_pairs(subjects, objects):
            self._graph.relations.append(
                edge := Relation(subject=first, predicate=said.predicate, object=second)
            )
            self._say("added", _triplet(edge, names))

    def _remove_dropped(self) -> None:
        graph, names = self._graph, self._old_names

        def kept(parts: Sequence[Item], words: Callable[[Item], str]) -> list[Item]:
            self.changes += [Change("removed", words(part)) for part in parts if id(part) in self._dropped]
            return [part for part in parts if id(part) not in self._dropped]

        graph.objects = kept(graph.objects, lambda item: names[item.id])
        ids = {item.id for item in graph.objects}
        self._dropped |= {id(one): one for one in graph.relations if not {one.subject, one.object} <= ids}
        graph.relations = kept(graph.relations, lambda edge: _triplet(edge, names))
        for item in graph.objects:
            item.attributes = kept(item.attributes, lambda tag: f"{names[item.id]}: {tag.label}")  # noqa: B023
        graph.setting = kept(graph.setting, lambda tag: f"setting: {tag.label}")
        graph.kind = next(
            iter(kept([graph.kind] if graph.kind else [], lambda tag: f"kind: {tag.label}")), None
        )
        graph.writing = kept(graph.writing or [], lambda one: f"writing: “{one.text}”") or None
        for writing in graph.writing or ():
            writing.object = writing.object if writing.object in ids else None


def _parts(graph: SceneGraph) -> Iterator[Part]:
    yield from graph.objects
    yield from graph.relations
    yield from graph.setting
    yield from graph.writing or ()
    yield from (tag for item in graph.objects for tag in item.attributes)
    yield from filter(None, [graph.kind])


def _mentioned(graph: SceneGraph) -> list[int]:
    """The pointers of a caption that was typed over point at other words."""
    mentions = graph.caption.mentions if graph.caption and own_caption(graph) is None else []
    return [one.object for one in sorted(mentions, key=lambda one: one.start)]


def _told_words(graph: SceneGraph) -> dict[int, str]:
    """The old caption's words for each part that it points at, by the part's `id()`."""
    if not graph.caption or own_caption(graph) is not None:
        return {}
    text, objects = graph.caption.text, {item.id: item for item in graph.objects}
    spans = {id(objects[one.object]): one for one in graph.caption.mentions if one.object in objects}
    words = {part: text[one.start : one.end] for part, one in spans.items()}
    told = ((one, part) for one, part in told_parts(graph) if one.label == word_of(part))
    return words | {id(part): text[one.start : one.end] for one, part in told}


def _likely_pairs(subjects: Sequence[SceneObject], objects: Sequence[SceneObject]) -> list[tuple[int, int]]:
    """In "two men riding two horses", each rides the nearest."""

    def distance(one: SceneObject, other: SceneObject) -> tuple[float, float]:
        return (
            (boxes.gap(one.box, other.box), -boxes.iou(one.box, other.box))
            if one.box and other.box
            else (0, 0)
        )

    pairs = [(one, other) for one in subjects for other in objects if one is not other]
    if subjects[1:] and objects[1:]:
        pairs.sort(key=lambda pair: distance(*pair))
        pairs = [next(pair for pair in pairs if pair[0] is one) for one in subjects]
    return [(one.id, other.id) for one, other in pairs]


def _is_action(tag: Tag) -> bool:
    return bool(tag.role) or tag.label.split()[0].endswith("ing")


def _in_full(item: SceneObject) -> str:
    return shown_name(item) + f" ({item.label})" * bool(item.name)


def _triplet(edge: Relation, names: dict[int, str]) -> str:
    return f"{names[edge.subject]} {edge.predicate} {names[edge.object]}"
