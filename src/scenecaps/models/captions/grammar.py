"""From each state of a caption, the moves that keep it true and well formed.

A move tells one part, after some words that claim nothing. The end is allowed once everything
required is told.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition, look_of, name_of
from scenecaps.language.setting import placings, sort_of
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.moves import Frame, Move, Sentence, Slot
from scenecaps.models.captions.pairs import go_together
from scenecaps.models.captions.parts import END, Link, Part, Step, Thing, prominence, union
from scenecaps.models.captions.predicates import Predicates, is_attached
from scenecaps.models.captions.traits import Traits, is_alive, is_site

MAX_CLAUSES = 3
MAIN_SHARE = 0.25  # of the most prominent object's score times area, which the caption's first one must have


class Grammar:
    def __init__(
        self, content: Content, steps: Sequence[Step], pairs: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        """`pairs` says which things people join by "with"; without it, only a place has things."""
        self.content, self.traits, self._pairs = content, Traits(content), pairs or {}
        self._required = content.required
        self._steps: dict[tuple[str, Part | None], list[Step]] = {}
        for step in steps:
            self._steps.setdefault((step.kind, step.part), []).append(step)
        self._predicates = Predicates(self.traits, self._steps)
        self._musts = [link for link in content.links if link.facts & self._required]

    def moves(self, state: Sentence) -> list[Move]:
        last = state.last
        if last and isinstance(last.part, Link):
            return list(self._namings(state, last.part.object, "object"))
        if not state.frames:
            return list(self._openings(state))
        if (
            last
            and last.kind == "name"
            and self._is_frame(last.part)
            and (inner := list(self._openings(state)))
        ):
            return inner
        moves, missing = list(self._looks(state)), self._required & ~state.told
        is_owed = False
        for depth in reversed(range(len(state.frames))):
            found = list(self._predicates.moves(state, depth))
            owed = [move for move in found if move.facts & missing]
            moves += owed or found
            if is_owed := bool(owed):
                break
        sharing = list(self._further_subjects(state, only_sharing=True)) if not is_owed or depth == 0 else []
        moves += sharing if is_owed or sharing else self._further_subjects(state, only_sharing=False)
        if is_owed or sharing or (state.needs == "verb" and any(move.mood for move in moves)):
            return moves
        moves += self._places(state)
        if not any(move.facts & missing for move in moves if move.step.kind == "place"):
            moves += self._companions(state)
            moves += self._clauses(state)
        return moves + [Move(END)] * (not missing)

    def after(self, state: Sentence, move: Move) -> Sentence:
        step, part, told = move.step, move.step.part, state.told | move.facts
        if isinstance(part, Thing):
            return self._after_naming(state._replace(told=told, last=step), move, part)
        if not part or not move.mood:
            return state._replace(told=told)
        frame, is_verb = state.frames[move.depth], move.mood != "placed"
        words = plain_label(step.words)
        is_acting = is_verb and not is_preposition(verb_of(words))
        passed = {thing for one in state.frames[move.depth + 1 :] for thing in one.things} - {*frame.things}
        frame = frame._replace(
            mood=move.mood if is_verb or frame.mood in ("", "placed") else frame.mood,
            verb=words if is_acting else frame.verb,
            last=words if isinstance(part, Link) else "",
            has_rival=not move.join and (frame.has_rival or any(map(is_alive, passed))),
        )
        is_main = move.depth == 0 and move.mood in ("is", "finite") and move.join not in ("that", "who")
        needs = "" if is_main else state.needs
        frames = (*state.frames[: move.depth], frame)
        has_with = state.has_with or words == "with"
        return state._replace(
            told=told,
            last=step,
            frames=frames,
            is_finite=state.is_finite or is_main,
            needs=needs,
            has_with=has_with,
        )

    def _after_naming(self, state: Sentence, move: Move, thing: Thing) -> Sentence:
        is_new = thing not in state.named
        owners = (
            part.object for part in move.along if isinstance(part, Link) and part.object not in state.named
        )
        state = state._replace(named=(*state.named, *owners, *[thing] * is_new))
        if move.step.kind == "place":
            return state._replace(
                frames=(state.frames[0]._replace(is_open=False),), sorts=(*state.sorts, sort_of(thing.label))
            )
        if is_site(thing):
            state = state._replace(sorts=(*state.sorts, "place"))
        frame = Frame((thing,), is_open=is_new)
        if move.slot == "object":
            return state._replace(frames=(*state.frames, frame))
        if move.slot == "with":
            head = state.frames[move.depth]._replace(last="+", mood=state.frames[move.depth].mood or "placed")
            return state._replace(frames=(*state.frames[: move.depth], head, frame), has_with=True)
        if move.slot == "listed":
            return state._replace(frames=(Frame((*state.frames[0].things, thing)), frame))
        is_there = "there" in move.join
        needs: Literal["", "verb", "no verb"] = ""
        if move.join.startswith((".", "while")) or (move.join == ", and" and state.is_finite):
            needs = "verb"
        elif move.join in (", and", "of"):
            needs = "no verb"
        clauses = 1 if move.join.startswith(".") else state.clauses + (move.join != "of")
        needs = "" if is_there else needs
        return state._replace(frames=(Frame((thing,)),), is_finite=is_there, needs=needs, clauses=clauses)

    def _namings(
        self,
        state: Sentence,
        thing: Thing,
        slot: Slot,
        words: tuple[str, ...] = (),
        join: str = "",
        depth: int = 0,
    ) -> Iterator[Move]:
        """With its required looks, its owner, and the group that it is one of."""
        traits, is_new = self.traits, thing not in state.named
        along: list[Part] = []
        if is_new:
            along += [one for one in traits.looks[thing] if one.facts & self._required]
            for link in traits.owners[thing]:
                looks = traits.looks[link.object] if link.object not in state.named else ()
                along += [link, *(one for one in looks if one.facts & self._required)]
            if (group := traits.groups.get(thing)) and group.object in state.named:
                along.append(group)
        facts = thing.facts | union(
            one.facts | (one.object.facts if isinstance(one, Link) else 0) for one in along
        )
        name = name_of(thing.label)
        is_plain = is_new and not (thing.name or name.proper or name.determiner or thing.writing is not None)
        is_plain &= not any(isinstance(one, Link) or look_of(one.label).place == "quantity" for one in along)
        steps = self._steps["name", thing]
        for step in steps if is_new else steps[:1]:
            if slot == "object" and step.lead.endswith(" of"):
                continue  # nobody rides "a herd of elephants"
            move = Move(step, words, join, facts=facts, depth=depth, slot=slot, along=tuple(along))
            if is_plain and not step.lead and slot == "object" and self._are_parts(thing):
                yield move._replace(words=(*words, "the"))
                continue
            yield move
            if is_plain and not step.lead and slot in ("object", "listed"):
                yield from [move._replace(words=(*words, "the"))] * (slot == "object")
                if self._shares_article(state, thing, slot):
                    yield move._replace(words=(*words, "bare"))
            if not is_new and slot == "object" and self._may_be_pronoun(state, thing):
                yield move._replace(words=("it",))

    def _are_parts(self, thing: Thing) -> bool:
        """As "the shoulders of a man", and not as "bowls of soup"."""
        wholes = [
            one.object for one in self.traits.predicates[thing] if isinstance(one, Link) and one.label == "of"
        ]
        is_many = any(item.count == "many" for item in thing.objects) and not self.traits.looks[thing]
        return is_many and any(
            is_alive(one) or (not self.traits.plural[one] and not lexicon().is_mass(one.label))
            for one in wholes
        )

    def _shares_article(self, state: Sentence, thing: Thing, slot: Slot) -> bool:
        before = state.named[-1] if state.named else None
        if (
            not before
            or before.name
            or self.traits.plural[thing]
            or self.traits.plural[before]
            or self.traits.unit(thing)
        ):
            return False
        if (
            any(one.label == thing.label for one in state.named)
            or lexicon().is_mass(before.label)
            or self.traits.owners[before]
        ):
            return False
        if slot == "listed":
            return bool(state.last and state.last.part is before and before is state.frames[0].things[-1])
        link = state.last.part if state.last and slot == "object" else None
        return isinstance(link, Link) and any(
            one.object is before and one.label == link.label
            for one in self.traits.predicates[link.subject]
            if isinstance(one, Link)
        )

    def _may_be_pronoun(self, state: Sentence, thing: Thing) -> bool:
        """As in "a plate with food on it"."""
        link = state.last.part if state.last else None
        is_placed = (
            isinstance(link, Link) and link.subject is not thing and is_preposition(link.label.split()[-1])
        )
        person = self.traits.person(thing)
        is_only = (
            person in ("he", "she", "they")
            and [self.traits.person(one) for one in state.named].count(person) == 1
        )
        is_holder = person == "it" and any(one.things == (thing,) for one in state.frames[-2:-1])
        return (is_placed and (is_holder or state.frames[0].things == (thing,))) or (
            is_only and thing not in state.frames[-1].things
        )

    def _looks(self, state: Sentence) -> Iterator[Move]:
        top = state.frames[-1]
        if state.last and state.last.kind == "name" and top.is_open and not top.things[0].name:
            for look in self.traits.looks[top.things[0]]:
                if not look.facts & state.told and look_of(look.label).place in ("before", "action"):
                    yield from (Move(step, facts=look.facts) for step in self._steps["quality", look])

    def _further_subjects(self, state: Sentence, *, only_sharing: bool) -> Iterator[Move]:
        if not self._predicates.may_list(state):
            return
        frame = state.frames[0]
        shared = self._predicates.untold(state, frame.things[0])
        is_bare = not frame.mood and len(state.frames) <= 1 + (len(frame.things) > 1)
        for thing in self._predicates.listable(state) if shared else ():
            if any(one.facts & self._required and self._predicates.twin(state, one, thing) for one in shared):
                yield from self._namings(state, thing, "listed", ("and",), "list")
        is_owed = any(one.facts & self._required for one in shared) or state.needs == "verb"
        for thing in self._extras(state) if is_bare and not (only_sharing or is_owed) else ():
            if not any(one.facts & self._required for one in self.traits.predicates[thing]):
                yield from self._namings(state, thing, "listed", ("and",), "list")

    def _extras(self, state: Sentence) -> Iterator[Thing]:
        """What no predicate that is owed will bring in."""
        missing, labels = self._required & ~state.told, {plain_label(one.label) for one in state.named}
        links = (link for link in self._musts if link.facts & missing)
        awaited = union(link.object.facts for link in links if link.object is not link.subject)
        # Not "a man and a shoe", where the graph says how they belong together.
        linked = union(link.object.facts for link in self.content.links if link.subject.facts & state.told)
        for thing in self.content.things:
            untold = thing.facts & ~state.told
            if not untold or thing.facts & awaited or not self._predicates.is_whole(state, thing):
                continue
            if thing.setting and (self._is_frame(thing) or not self._may_be_named(state, thing)):
                continue
            if untold & missing or (
                untold == thing.facts
                and not thing.facts & linked
                and plain_label(thing.label) not in labels
                and not self._echoes(state, thing)
            ):
                yield thing

    def _may_be_named(self, state: Sentence, thing: Thing) -> bool:
        """One place is told once. A second that must be told is named as a thing."""
        sort = sort_of(thing.label)
        return sort == "thing" or (
            sort == "place" and "place" in state.sorts and bool(thing.facts & self._required)
        )

    def _echoes(self, state: Sentence, thing: Thing) -> bool:
        """Whether it would seem to be a second thing, as "water" after "lake"."""
        return any(
            (one.setting or thing.setting) and lexicon().are_akin(one.label, thing.label)
            for one in state.named
        )

    def _is_frame(self, part: Part | None) -> bool:
        return isinstance(part, Thing) and bool(part.setting) and sort_of(part.label) == "frame"

    def _places(self, state: Sentence) -> Iterator[Move]:
        missing = self._required & ~state.told
        if (
            state.last
            and state.last.kind == "name"
            and len(state.named) == 1
            and is_site(state.named[0])
            and missing & union(self.content.facts.objects.values())
        ):
            return
        lineages = [entry for one in state.named for entry in lexicon().lineage(one.label) if one.objects]
        found = [
            one
            for one in self.content.things
            if one.setting and not one.facts & state.told and ("place", one) in self._steps
        ]
        owed = [
            one
            for one in found
            if one.facts & missing and not (sort_of(one.label) == "place" and "place" in state.sorts)
        ]
        for thing in sorted(owed, key=_order_of_setting)[:1] or found:
            sort, steps = sort_of(thing.label), self._steps["place", thing]
            is_placed = sort in state.sorts or (
                sort == "place" and any(one.kind == "place" for one in lineages)
            )
            if thing not in owed and (is_placed or self._echoes(state, thing) or thing.facts & missing):
                continue
            if any(one.word == "building" for one in lineages):  # a palace is not "in the water"
                steps = [step for step in steps if step.lead.startswith("near")] or steps
            yield from (Move(step, facts=thing.facts) for step in steps)

    def _companions(self, state: Sentence) -> Iterator[Move]:
        """ "With" joins two things only where people say so."""
        lists = [depth for depth, frame in enumerate(state.frames[:-1]) if frame.last == "+"]
        depth = lists[-1] if lists else len(state.frames) - 1
        if (state.has_with and not lists) or (lists and state.frames[-1].mood) or not state.last:
            return
        head = state.frames[depth].things[-1]
        place = state.last.part if state.last.kind == "place" else None
        for thing in self._extras(state):
            is_typed = (
                thing.objects and thing.facts & self.content.verbatim and head.facts & self.content.verbatim
            )
            is_inside = is_site(head) or (
                isinstance(place, Thing) and is_site(place) and lexicon().is_mass(thing.label)
            )
            is_shown = thing.writing is not None and lexicon().has_flag("noun", head.label, "picture")
            if not is_typed and (is_inside or is_shown or go_together(self._pairs, head.label, thing.label)):
                yield from self._namings(
                    state, thing, "with", ("and",) if lists else ("with",), "list" if lists else "with", depth
                )

    def _subjects(self, state: Sentence) -> list[Thing]:
        """Of what is owed. One that is another's object waits for it."""
        missing = self._required & ~state.told
        owing = [
            thing
            for thing in self.content.things
            if (
                thing in state.named
                or (not thing.facts & state.told and self._predicates.is_whole(state, thing))
            )
            and any(one.facts & missing for one in self._predicates.untold(state, thing))
        ]
        links = [link for link in self._musts if link.facts & missing and link.object is not link.subject]
        owned = [
            link
            for link in links
            if link in self.traits.owners[link.subject] or link is self.traits.groups.get(link.subject)
        ]
        waiting = union(link.object.facts for link in links if link not in owned)
        waiting |= union(
            link.subject.facts for link in owned if link.object in owing and link.object not in state.named
        )
        # A typed graph may begin with its main subject, whatever points at that.
        first = (
            []
            if state.named
            else [one for one in self.content.facts.graph.objects[:1] if not one.box or one.seen_by]
        )
        waiting &= ~union(self.content.facts.objects[one.id] for one in first)
        return [thing for thing in owing if not thing.facts & waiting] or owing

    def _clauses(self, state: Sentence) -> Iterator[Move]:
        missing, owing = self._required & ~state.told, self._subjects(state)
        listed = {move.step.part for move in self._further_subjects(state, only_sharing=False)}
        for thing in owing or self._extras(state):
            verbs = [
                self.traits.verb(one, one.label, self.traits.plural[thing])
                for one in self._predicates.untold(state, thing)
                if not is_attached(one)
            ]
            has_link = any(isinstance(one, Link) for one in self._predicates.untold(state, thing))
            if not has_link and not thing.facts & missing and thing not in owing:
                continue
            there = "" if verbs or thing in state.named else " there"
            needs_verb = thing in state.named or any(not verb.participle for verb in verbs)
            if thing not in listed and state.clauses < MAX_CLAUSES and (state.is_finite or not needs_verb):
                join = f", and{there * state.is_finite}"
                yield from self._namings(state, thing, "subject", ("and",), join)
            if (
                state.clauses < 2
                and state.frames[0].verb
                and is_alive(thing)
                and any(verb.is_action for verb in verbs)
            ):
                yield from self._namings(state, thing, "subject", ("while",), "while")
            if thing in owing or thing.facts & missing:
                yield from self._namings(state, thing, "subject", (".",), f".{there}")

    def _openings(self, state: Sentence) -> Iterator[Move]:
        """The main subject comes first, or the kind of picture, or a place that holds only things."""
        things, missing = (
            [one for one in self.content.things if not one.facts & state.told],
            self._required & ~state.told,
        )
        frames = [one for one in things if self._is_frame(one)] if not state.named else []
        owed = [one for one in frames if one.facts & missing]
        subjects = self._subjects(state) or self._main(
            [one for one in things if one.objects and self._predicates.is_whole(state, one)], missing
        )
        if (
            not any(map(is_alive, subjects))
            and not self._musts
            and not (subjects and self.content.facts.typed == self.content.facts.all)
        ):
            subjects += [one for one in things if one.setting and self._may_open(one, bool(subjects))]
        subjects = subjects or [one for one in things if not self._is_frame(one) and not state.named]
        for thing in owed[:1] or [*subjects, *frames]:
            yield from self._namings(state, thing, "subject", join="of" * bool(state.named))

    def _main(self, things: list[Thing], missing: int) -> list[Thing]:
        if not self.content.main_first:
            return things
        sizes = {thing: sum(prominence(item)[1] for item in thing.objects) for thing in things}
        least = MAIN_SHARE * max(
            (size for thing, size in sizes.items() if len(thing.objects) == 1), default=0
        )
        large = [
            one for one in things if sizes[one] >= least or one.facts & missing or not one.objects[0].box
        ]
        return [
            one for one in large if (is_alive(one) and not one.facts & self.content.verbatim) or one.name
        ] or large

    def _may_open(self, thing: Thing, has_objects: bool) -> bool:
        """A kitchen can open a caption, but not "night" or "snow"."""
        if sort_of(thing.label) == "place":
            return any(lead.endswith((" a", " an")) for lead, _ in placings(thing.label))
        return sort_of(thing.label) == "thing" and not has_objects


def _order_of_setting(thing: Thing) -> tuple[int, bool]:
    order = ("place", "town", "manner", "time", "frame", "thing")
    return order.index(sort_of(thing.label)), lexicon().is_mass(thing.label)
