"""A library's rules, applied to one record and taken back.

A rule changes `as_described` along with the graph, so it is no edit of that record, and an edit outranks it.
The record's `by_rules` keeps what it was before. It is packed, for the same reason as `as_described`.
"""

import base64
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pydantic import BaseModel

from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag, json_line, plain_label
from scenecaps.edits.original import Fact, Said, describing_model, facts_of
from scenecaps.edits.work import make_persons, marked, text_check, work_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities

VERSION = "1"
_MAX_BYTES = 10_000_000
_CHANGED = {"objects", "relations", "setting", "kind", "writing", "review", "caption", "as_described"}
Part = SceneObject | Said


class Rule(NamedTuple):
    old: str
    new: str | None = None  # None takes the word out

    def __str__(self) -> str:
        return f"never {self.old}" if self.new is None else f"rename {self.old} = {self.new}"

    @property
    def code(self) -> str:
        return text_check(str(self))

    @property
    def words(self) -> frozenset[str]:
        return _forms(plain_label(self.old))

    def is_for_name(self, name: str) -> bool:
        """A rule about roses is none about Rose."""
        is_word = self.old.islower() and lexicon().noun(self.old)
        return plain_label(name) == plain_label(self.old) and not is_word

    def renamed(self, word: str) -> str | None:
        is_plural = self.new and plain_label(word) in lexicon().plurals(plain_label(self.old))
        return lexicon().plural(self.new) if self.new and is_plural else self.new


@lru_cache(maxsize=1024)
def _forms(word: str) -> frozenset[str]:
    """Itself, its plural, and the label for which a caption says it: "couch" for "sofa"."""
    words = lexicon()
    entries = filter(None, (words.entry(part, word) for part in ("noun", "predicate")))
    plural = [] if words.is_mass(word) or not words.noun(word) else [words.plural(word)]
    return frozenset({word, *plural, *(entry.word for entry in entries if word in entry.said)})


class _Past(BaseModel):
    rules: list[Rule]
    before: dict[str, object]
    after: str  # a check of the same fields, which shows whether the record has changed since


def codes_in(by_rules: object) -> list[str]:
    """Those of the rules that have changed a record, without unpacking it."""
    fields = str(by_rules).split(":")
    return fields[1].split(",") if len(fields) == 3 and fields[0] == VERSION else []


def applied(graph: SceneGraph, rules: Iterable[Rule]) -> tuple[SceneGraph, list[Rule]]:
    """A copy after the rules, in their order, and those that changed it. Its caption is as it was."""
    change = _Change(graph)
    used = [rule for rule in rules if change.apply(rule)]
    return change.result() if used else graph, used


def by_hand(graph: SceneGraph, rule: Rule) -> SceneGraph:
    """A copy in which a person has made this one change, to their own parts too."""
    change = _Change(graph, is_by_hand=True)
    if not change.apply(rule):
        return graph
    return marked(change.graph)


def remembering(before: SceneGraph, after: SceneGraph, rules: Sequence[Rule]) -> SceneGraph:
    """`after` with its `by_rules`."""
    fields = before.model_dump(include=_CHANGED, exclude_none=True)
    data = json_line({"rules": rules, "before": fields, "after": _check(after)}).encode()
    packed = base64.b64encode(zlib.compress(data, wbits=-15)).decode()
    return after.model_copy(update={"by_rules": f"{VERSION}:{','.join(one.code for one in rules)}:{packed}"})


def undone(graph: SceneGraph) -> tuple[SceneGraph, bool]:
    """The record without any rule's changes, and whether its caption fits that. Later edits stay."""
    if not (past := _past_of(graph)):
        return graph, True
    kept = graph.model_dump(exclude={*_CHANGED, "by_rules"}, exclude_none=True)
    before = SceneGraph.from_record(kept | past.before)
    if past.after == _check(graph):
        return before, True
    change = _Change(graph.model_copy(update={"by_rules": None}))
    change.take_back(before, past.rules)
    return change.result(), False


def _past_of(graph: SceneGraph) -> _Past | None:
    if graph.by_rules and codes_in(graph.by_rules):
        with suppress(ValueError, zlib.error):
            data = base64.b64decode(graph.by_rules.rpartition(":")[2])
            return _Past.model_validate_json(zlib.decompressobj(-15).decompress(data, _MAX_BYTES))
    return None


def _check(graph: SceneGraph) -> str:
    return text_check(json_line(graph.model_dump(include=_CHANGED, exclude_none=True)))


def _word(part: Part) -> str:
    return part.predicate if isinstance(part, Relation) else getattr(part, "label", None) or ""


def _stated(graph: SceneGraph) -> Iterator[tuple[Fact, Tag | Relation]]:
    return ((fact, part) for fact, part in facts_of(graph) if isinstance(part, Tag | Relation))


class _Change:
    """A record and its `as_described`, which change in step."""

    def __init__(self, graph: SceneGraph, *, is_by_hand: bool = False) -> None:
        self.graph, self._is_by_hand = graph.model_copy(deep=True), is_by_hand
        work = work_of(self.graph)
        self._was = work.original
        objects = (work.objects[number] for number in work.renamed)
        # In a graph that no model wrote, a missing score sets nothing apart.
        own = [*objects, *(part for _, part in work.facts)] if graph.model or self._was.objects else []
        self._own: list[Part] = own

    def result(self) -> SceneGraph:
        if self.graph.as_described:
            model = describing_model({"as_described": self.graph.as_described})
            self.graph.as_described = self._was.packed(model)
        return self.graph

    def _is_free(self, part: Part) -> bool:
        return self._is_by_hand or not any(part is one for one in self._own)

    def apply(self, rule: Rule) -> bool:
        is_used, known = False, identities(self.graph)
        for item in list(self.graph.objects):
            name = known[item.id].name
            if name and rule.is_for_name(name) and name != rule.new:
                item.label, item.name, is_used = (
                    known[item.id].label or rule.new or item.label,
                    rule.new,
                    True,
                )
                item.name = None if item.name == item.label else item.name
            label = item.label or ""
            if self._is_free(item) and plain_label(label) in rule.words and label != rule.renamed(label):
                if rule.new:
                    self._relabel(item, rule.renamed(label) or label)
                    is_used = True
                elif self._is_by_hand or not self._has_work(item):
                    self._remove_object(item)
                    is_used = True
        for fact, part in list(_stated(self.graph)):
            word = _word(part)
            if self._is_free(part) and plain_label(word) in rule.words and word != rule.renamed(word):
                self._restate(fact, part, rule.renamed(word))
                is_used = True
        return is_used

    def _has_work(self, item: SceneObject) -> bool:
        """Whether a person has said something of it, and so vouched that it is there."""
        edges = (edge for edge in self.graph.relations if item.id in (edge.subject, edge.object))
        parts: list[Part] = [*edges, *item.attributes]
        is_moved = item.id in self._was.objects and self._was.objects[item.id][1] != item.box
        return bool(item.name) or is_moved or not all(map(self._is_free, parts))

    def _relabel(self, item: SceneObject, label: str, category: str | None = None) -> None:
        words = lexicon()
        if item.category and not words.is_name(label):
            item.category = category or words.category(label) or words.broader(label) or label
        item.label = label
        self._note(item)

    def _note(self, item: SceneObject) -> None:
        if item.id in self._was.objects:
            self._was.objects[item.id] = item.label or "", self._was.objects[item.id][1]
            if self._was.categories is not None:
                self._was.categories[item.id] = item.category

    def _remove_object(self, item: SceneObject) -> None:
        for fact, part in list(_stated(self.graph)):
            if item.id in fact:
                self._restate(fact, part, None)
        self.graph.objects.remove(item)
        self._was.objects.pop(item.id, None)
        for writing in (one for one in self.graph.writing or () if one.object == item.id):
            writing.object = None

    def _restate(self, fact: Fact, part: Tag | Relation, word: str | None) -> None:
        """Without a word, or with one that is stated already, the part goes."""
        new = _reworded(fact, word)
        if word is None or new in dict(facts_of(self.graph)):
            self._was.facts = [one for one in self._was.facts if one != fact]
            self.graph.kind = None if part is self.graph.kind else self.graph.kind
            holder = self._list_for(fact)
            holder[:] = [one for one in holder if one is not part]
        else:
            self._was.facts = [new if one == fact else one for one in self._was.facts]
            setattr(part, "predicate" if isinstance(part, Relation) else "label", word)

    def _list_for(self, fact: Fact) -> list[Part]:
        owner = (item.attributes for item in self.graph.objects if fact[:2] == ("attribute", item.id))
        lists = {"relation": self.graph.relations, "setting": self.graph.setting}
        return lists.get(str(fact[0]), next(owner, []))  # type: ignore[return-value]

    def take_back(self, before: SceneGraph, rules: Sequence[Rule]) -> None:
        """The same rules on the old record show what they did to each of its parts."""
        again = _Change(before)
        objects, facts = list(again.graph.objects), [part for _, part in _stated(again.graph)]
        for rule in rules:
            again.apply(rule)
        for own in self._own:
            make_persons(own)  # lest it pass for the models' word once that is back
        ids = {}
        for place, (old, new) in enumerate(zip(before.objects, objects, strict=True)):
            if new in again.graph.objects:
                ids[old.id] = self._words_back(old, new)
            else:
                ids[old.id] = self._object_back(old, place, max(one.id for one in before.objects))
        left = {id(part): fact for fact, part in _stated(again.graph)}
        for (fact, said), twin in zip(_stated(before), facts, strict=True):
            if id(twin) not in left:
                self._fact_back(fact, said, ids)
            elif (changed := left[id(twin)]) != fact:
                part = dict(_stated(self.graph)).get(changed)
                if part and self._is_free(part):
                    self._restate(changed, part, _word(said))
                else:  # it was deleted or typed over, and stays so
                    self._was.facts = [fact if one == changed else one for one in self._was.facts]

    def _object_back(self, old: SceneObject, place: int, last_id: int) -> int:
        """Gives its id, since a new object may have taken the old one."""
        taken = {*(item.id for item in self.graph.objects), *self._was.objects}
        number = old.id if old.id not in taken else max(*taken, last_id) + 1
        self.graph.objects.insert(place, item := old.model_copy(update={"id": number, "attributes": []}))
        if item.score is not None:
            self._was.objects[number] = "", item.box
            self._was.counts |= {number: item.count} if item.count else {}
            self._note(item)
        return number

    def _words_back(self, old: SceneObject, new: SceneObject) -> int:
        item = next((one for one in self.graph.objects if one.id == old.id), None)
        if item and item.label == old.label != new.label:
            return old.id  # a person has typed the old word back, and that must go on showing
        if item:
            item.name = old.name if item.name == new.name else item.name
            if item.label == new.label != old.label and (self._is_free(item) or old.name != new.name):
                item.label, item.category = old.label, old.category
        if new.label != old.label and self._was.objects.get(old.id, ("",))[0] == new.label:
            self._note(old)
        return old.id

    def _fact_back(self, fact: Fact, old: Tag | Relation, ids: dict[int, int]) -> None:
        fact = tuple(ids[one] if isinstance(one, int) else one for one in fact)
        ends, present = (
            [one for one in fact if isinstance(one, int)],
            {item.id for item in self.graph.objects},
        )
        if present.issuperset(ends) and fact not in dict(facts_of(self.graph)):
            if isinstance(old, Relation):
                old = old.model_copy(update=dict(zip(("subject", "object"), ends, strict=True)))
            elif fact[0] == "kind":
                self.graph.kind = self.graph.kind or old
            self._list_for(fact).append(old)
            self._was.facts += [fact] * (old.score is not None)


def _reworded(fact: Fact, word: str | None) -> Fact:
    return (fact[0], *(word if isinstance(one, str) else one for one in fact[1:]))
