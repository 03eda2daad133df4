"""The one constraint on a caption: which step may come next, and when it may end.

Allowed are the graph's parts and the joiners. A predicate stands between its own subject and object, where
no reader can take it for another's. The end is allowed once everything required is told.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scenecaps.core.graph import plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import look_of, name_of, placings, verb_forms
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.parts import (
    AND,
    END,
    JOINERS,
    WITH,
    Link,
    Part,
    Quality,
    Step,
    Thing,
    is_frame,
    union,
)

MAX_PLACES = 2
_END, _AND, _WITH = map(JOINERS.index, (END, AND, WITH))


class State(NamedTuple):
    told: int = 0
    named: frozenset[Thing] = frozenset()
    last: Step | None = None  # but for qualities
    subject: Thing | None = None  # of the clause, while it can take a predicate
    head: Thing | None = None  # the thing just introduced
    predicate: Step | None = None  # the subject's last
    is_closed: bool = False  # "and" would start a new clause, and not add to a list
    needs_link: bool = False
    has_action: bool = False
    has_with: bool = False
    prepositions: tuple[str, ...] = ()  # of the places


def _is_site(thing: Thing) -> bool:
    """A building, or a place or a part of one."""
    return any(entry.word == "building" or entry.kind == "place" for entry in lexicon().lineage(thing.label))


class Constraint:
    """Steps are given by their positions in `steps`."""

    def __init__(self, content: Content, steps: Sequence[Step]) -> None:
        self.content, self.steps, self._required = content, steps, content.required
        self._own: dict[tuple[str, Part | None], list[int]] = defaultdict(list)
        for number, step in enumerate(steps):
            self._own[step.kind, step.part].append(number)
        self._links: dict[Thing | None, list[Link]] = defaultdict(list)
        for link in content.links:
            self._links[link.subject].append(link)
        self._qualities: dict[Thing | None, list[Quality]] = defaultdict(list)
        for quality in content.qualities:
            self._qualities[quality.owner].append(quality)
        self._musts = [link for link in content.links if link.facts & self._required]
        self._places = [thing for thing in content.things if ("place", thing) in self._own]
        facts = content.facts
        self._is_typed = facts.typed == facts.all and not any(item.box for item in facts.graph.objects)
        self._lost = {thing: self._lost_in(thing) for thing in content.things}
        self._echoes = {thing: self._echoes_of(thing) for thing in content.things}
        self._allowed: dict[State, list[int]] = {}

    def _echoes_of(self, thing: Thing) -> int:
        """The facts after which it would seem to be a second thing: "on the water in a lake"."""
        others = () if thing.facts & self._required else self.content.things
        rivals = (one for one in others if one is not thing and (one.setting or thing.setting))
        return union(one.facts for one in rivals if lexicon().are_akin(one.label, thing.label))

    def _lost_in(self, thing: Thing) -> int:
        """The required facts about its objects that could no longer be told once it is named."""
        facts, ids = self.content.facts, {item.id for item in thing.objects}
        edges = zip(facts.graph.relations, facts.relations, strict=True)
        about = (
            union(bit for edge, bit in edges if edge.subject in ids or edge.object in ids)
            if self._musts
            else 0
        )
        about |= union(bit for id in ids for bit in facts.attributes[id])
        own: list[Part] = [
            *self._qualities[thing],
            *(link for link in self._musts if thing in (link.subject, link.object)),
        ]
        return about & self._required & ~union(part.facts for part in own)

    def allowed(self, state: State) -> list[int]:
        if state not in self._allowed:
            self._allowed[state] = list(self._next(state))
        return self._allowed[state]

    def _next(self, state: State) -> Iterator[int]:
        last, missing = state.last, self._required & ~state.told
        if last and isinstance(last.part, Link):
            # Nobody rides "a herd of elephants".
            yield from (
                one for one in self._own["name", last.part.object] if not self.steps[one].lead.endswith(" of")
            )
            return
        if last is None or last.part is None:
            yield from (number for thing in self._openers(state) for number in self._own["name", thing])
            return
        qualities = [one for one in self._qualities[state.head] if not one.facts & state.told]
        if must := next((one for one in qualities if one.facts & missing), None):
            yield from self._own["quality", must]
            return
        for one in qualities:
            if look_of(one.label).place != "action" or (not state.needs_link and self._may_act(state)):
                yield from self._own["quality", one]
        predicates = list(self._predicates(state))
        yield from predicates
        if state.needs_link or any(
            part.facts & missing for one in predicates if (part := self.steps[one].part)
        ):
            return
        if not (self._opens_with_a_place(state) or any(link.facts & missing for link in self._musts)):
            yield from self._placed(state)
        yield from (
            one
            for one in (_AND, _WITH)
            if self._may_join(state, one) and self.allowed(self.after(state, one))
        )
        if not missing and not (is_frame(last) and len(self.content.things) > 1):
            yield _END

    def _may_act(self, state: State) -> bool:
        """Whether "standing" may follow, which leaves room for a preposition but not for a verb."""
        is_object = state.is_closed and state.head is not state.subject
        musts = (link for link in self._links[state.head] if link.facts & self._required)
        needs_verb = any(all(map(self._is_verb, self._own["link", link])) for link in musts)
        return not (state.has_action or is_object or needs_verb)

    def _is_verb(self, number: int) -> bool:
        return verb_forms(self.steps[number].words).is_action

    def _predicates(self, state: State) -> Iterator[int]:
        """The subject's, and after a predicate its object's. What is required comes first."""
        missing, before = self._required & ~state.told, state.predicate
        own = [link for link in self._links[state.subject] if self._can_tell(link, state)]
        musts = [link for link in own if link.facts & missing]
        numbers = [number for link in musts or own for number in self._own["link", link]]
        if before:
            fitting = [one for one in numbers if self._is_verb(one) or self.steps[one].words == before.words]
        else:
            fitting = [one for one in numbers if not (state.has_action and self._is_verb(one))]
        yield from fitting or (numbers if musts else ())
        if before and isinstance(before.part, Link) and state.head is before.part.object and not musts:
            links = (link for link in self._links[state.head] if self._can_tell(link, state))
            yield from (number for link in links for number in self._own["link", link])

    def _can_tell(self, link: Link, state: State) -> bool:
        """Only what is required may name a thing again."""
        if link.facts & state.told:
            return False
        if link.object in state.named:
            return bool(link.facts & self._required)
        return not (link.object.facts & state.told or self._lost[link.object] & ~state.told)

    def _placed(self, state: State) -> Iterator[int]:
        """Each preposition comes once, unless what is required has no other."""
        missing = self._required & ~state.told
        for thing in (
            thing for thing in self._places if not (thing.facts | self._echoes[thing]) & state.told
        ):
            numbers = self._own["place", thing]
            if any(map(_is_site, state.named)):  # a palace is not "in the water"
                numbers = [one for one in numbers if self._preposition(one) == "near"] or numbers
            fitting = [one for one in numbers if self._preposition(one) not in state.prepositions]
            if thing.facts & missing:
                yield from fitting or numbers
            elif len(state.prepositions) < MAX_PLACES:
                musts = (self._own["place", other] for other in self._places if other.facts & missing)
                needed = [set(map(self._preposition, some)) for some in musts]
                yield from (one for one in fitting if {self._preposition(one)} not in needed)

    def _preposition(self, number: int) -> str:
        return self.steps[number].lead.partition(" ")[0]

    def _may_join(self, state: State, joiner: int) -> bool:
        return joiner == _WITH if self._opens_with_a_place(state) else joiner == _AND or not state.has_with

    def _opens_with_a_place(self, state: State) -> bool:
        """Its objects come next: "a kitchen with a sink"."""
        last = state.last
        if not (last and last.kind == "name" and len(state.named) == 1 and self.content.facts.objects):
            return False
        return isinstance(last.part, Thing) and bool(last.part.setting and placings(last.words))

    def _openers(self, state: State) -> Iterator[Thing]:
        """The things that may open the caption, or follow a joiner."""
        missing, joiner = self._required & ~state.told, state.last
        musts = [link for link in self._musts if link.facts & missing]
        if joiner is None and not (self._is_typed and self.content.facts.objects):
            yield from (
                thing for thing in self.content.things if thing.setting and self._may_open(thing, musts)
            )
        if musts:
            # "With" leads to a required subject only from the setting: "a kitchen with a man eating".
            if state.is_closed if joiner is AND else not any(thing.objects for thing in state.named):
                yield from self._subjects(musts, state)
            return
        labels = {plain_label(thing.label) for thing in state.named}
        for thing in self.content.things:
            untold, is_required = thing.facts & ~state.told, bool(thing.facts & missing)
            if not untold or self._lost[thing] & ~state.told or self._echoes[thing] & state.told:
                continue
            if thing.setting:
                is_listed = not placings(thing.label) or lexicon().is_mass(thing.label)
                fits = joiner is WITH or (joiner is AND and not state.is_closed and state.has_with)
                if (fits and is_listed and not lexicon().has_flag("noun", thing.label, "picture")) or (
                    joiner is AND and is_required and not placings(thing.label) and state.has_with
                ):
                    yield thing
            elif joiner is WITH and self._is_typed:
                continue  # "a dog with a cat" would add to what was typed
            elif is_required:
                yield thing
            elif untold == thing.facts and plain_label(thing.label) not in labels:
                starts_clause = joiner is AND and state.is_closed
                after = state._replace(told=state.told | thing.facts)
                if not starts_clause or any(self._can_tell(link, after) for link in self._links[thing]):
                    yield thing

    def _may_open(self, thing: Thing, musts: Sequence[Link]) -> bool:
        """A place can open a caption, but not "night" or "snow"."""
        if not self.content.facts.objects:
            return True
        if placings(thing.label):
            return any(lead.endswith((" a", " an")) for lead in placings(thing.label))
        return not (musts or name_of(thing.label).plural or lexicon().is_mass(thing.label))

    def _subjects(self, musts: Sequence[Link], state: State) -> list[Thing]:
        """Of the required links. One that is another's object waits for it."""
        subjects = [
            thing
            for thing in dict.fromkeys(link.subject for link in musts)
            if (thing in state.named or not (thing.facts & state.told or self._lost[thing] & ~state.told))
            and any(self._can_tell(link, state) for link in musts if link.subject is thing)
        ]
        objects = union(link.object.facts for link in musts if link.object is not link.subject)
        return [thing for thing in subjects if not thing.facts & objects] or subjects

    def after(self, state: State, number: int) -> State:
        step = self.steps[number]
        part, last = step.part, state.last
        if part is None:
            is_with = step is WITH and not (last and is_frame(last))
            return state._replace(last=step, has_with=state.has_with or is_with)
        told = state.told | part.facts
        if isinstance(part, Quality):
            return state._replace(
                told=told, has_action=state.has_action or look_of(part.label).place == "action"
            )
        if isinstance(part, Link):
            state = state._replace(has_with=state.has_with or step.words == "with")
            subject = state.subject if part.subject is state.subject else None
            return state._replace(
                told=told, last=step, subject=subject, predicate=step, is_closed=True, needs_link=False
            )
        if step.kind == "place":
            prepositions = (*state.prepositions, self._preposition(number))
            placed = State(told, state.named, step, is_closed=True)
            return placed._replace(has_with=state.has_with, prepositions=prepositions)
        head, named = None if part in state.named else part, state.named | {part}
        if last and last.kind == "link":
            return state._replace(told=told, named=named, last=step, head=head)
        starts_clause = last is AND and state.is_closed
        is_rest = head and part.facts & state.told  # "two other dogs"
        subject = None if is_rest or (last is AND and not starts_clause) else part
        needs_link = starts_clause and not part.facts & self._required & ~state.told
        # After "a kitchen with", the scene is not also "in a bedroom".
        opening = placings(part.label)[:1] if last is None and part.setting else ()
        return State(
            told,
            named,
            step,
            subject,
            head,
            None,
            False,
            needs_link,
            False,
            state.has_with,
            (*state.prepositions, *(lead.partition(" ")[0] for lead in opening)),
        )
