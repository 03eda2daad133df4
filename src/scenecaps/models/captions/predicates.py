"""What may be said next of a thing that a sentence has named, and in which form."""

from collections.abc import Iterator, Mapping, Sequence

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import is_progressive, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import Verb, is_preposition
from scenecaps.language.word_classes import BELONGS
from scenecaps.models.captions.moves import Frame, Mood, Move, Sentence, Way
from scenecaps.models.captions.parts import Link, Part, Quality, Step, Thing, union
from scenecaps.models.captions.traits import Predicate, Traits, is_alive, is_person, is_site

_WORN = ("wearing", "dressed", "covered", "filled", "topped")


class Predicates:
    def __init__(self, traits: Traits, steps: Mapping[tuple[str, Part | None], Sequence[Step]]) -> None:
        self.traits, self.content, self._steps = traits, traits.content, steps
        self._required = self.content.required
        self._musts = [link for link in self.content.links if link.facts & self._required]

    def moves(self, state: Sentence, depth: int) -> Iterator[Move]:
        frame = state.frames[depth]
        first, *others = frame.things
        untold = self.untold(state, first) if frame.is_open else []
        is_member = depth == 1 and len(state.frames[0].things) > 1 and first is state.frames[0].things[-1]
        owed = [one for one in untold if one.facts & self._required]
        if not (frame.mood or others):  # these can only follow the noun at once
            is_relative = depth or state.is_finite or state.needs == "no verb"
            finite = [
                one
                for one in owed
                if is_relative and not self.traits.verb(one, one.label, self.traits.plural[first]).participle
            ]
            untold = list(filter(is_attached, owed)) or finite or untold
        untold = [one for one in owed if _goes_on(frame.last, one)] or untold
        for predicate in untold:
            twins = [self.twin(state, predicate, other) for other in others]
            if None in twins or self._waits(state, depth, predicate, untold, is_member):
                continue
            if (
                isinstance(predicate, Quality)
                and not predicate.facts & self._required
                and (depth or frame.verb)
            ):
                continue  # not "Anna standing with Rex standing"
            verb = verb_of(predicate.label)
            implied = [
                one
                for one in untold
                if isinstance(one, Quality) and plain_label(one.label) == verb and one is not predicate
            ]
            along = (*filter(None, twins), *implied * (not others))
            facts = predicate.facts | union(one.facts for one in along)
            for step in self._steps["link" if isinstance(predicate, Link) else "quality", predicate]:
                forms = self.traits.verb(predicate, step.words, bool(others) or self.traits.plural[first])
                for words, join, text, mood in self._ways(state, depth, step, forms, untold):
                    yield Move(step, words, join, text, facts, depth, mood, along=along)

    def untold(self, state: Sentence, thing: Thing) -> list[Predicate]:
        return [one for one in self.traits.predicates[thing] if self._can_tell(state, one)]

    def _can_tell(self, state: Sentence, predicate: Predicate) -> bool:
        """Only what is required may name a thing again."""
        if predicate.facts & state.told:
            return False
        if isinstance(predicate, Quality):
            return True
        target = predicate.object
        if target in state.named or target is predicate.subject:
            return bool(predicate.facts & self._required)
        return not (target.facts & state.told or self.traits.lost[target] & ~state.told)

    def twin(self, state: Sentence, predicate: Predicate, thing: Thing) -> Predicate | None:
        """The same, said of another thing."""
        target = predicate.object if isinstance(predicate, Link) else None
        for one in self.traits.predicates[thing]:
            is_same = (
                one.label == predicate.label and (one.object if isinstance(one, Link) else None) is target
            )
            if is_same and not one.facts & (state.told | predicate.facts) and thing is not target:
                return one
        return None

    def _waits(
        self, state: Sentence, depth: int, predicate: Predicate, untold: Sequence[Predicate], is_member: bool
    ) -> bool:
        """For the link that tells it too, its verb's object, a shorter one, or others of whom it is said."""
        words, owed = plain_label(predicate.label), [one for one in untold if one.facts & self._required]
        links = [plain_label(one.label) for one in owed if isinstance(one, Link)]
        if isinstance(predicate, Quality) and any(verb_of(link) == words for link in links):
            return True
        if not is_preposition(verb_of(words)) and any(words.startswith(f"{link} ") for link in links):
            return True
        if (
            words != "with"
            and self._leads_far(state, predicate)
            and not all(self._leads_far(state, one) for one in owed)
        ):
            return True
        if is_member:
            return all(self.twin(state, predicate, other) for other in state.frames[0].things[:-1])
        if depth or not self.may_list(state) or not predicate.facts & self._required:
            return False
        return any(self.twin(state, predicate, other) for other in self.listable(state))

    def _leads_far(self, state: Sentence, predicate: Predicate) -> bool:
        """Whether its object needs a clause of its own, after which little can be said of its subject."""
        if (
            not isinstance(predicate, Link)
            or predicate.object in state.named
            or predicate.object is predicate.subject
        ):
            return False
        own = (one for one in self.traits.predicates[predicate.object] if one.facts & self._required)
        verbs = (self.traits.verb(one, one.label, False) for one in own if not is_attached(one))
        return any(not verb.participle for verb in verbs)

    def _ways(
        self, state: Sentence, depth: int, step: Step, verb: Verb, untold: Sequence[Predicate]
    ) -> Iterator[Way]:
        frame, passed = state.frames[depth], state.frames[depth + 1 :]
        passed = passed[1:] if len(frame.things) > 1 and not frame.mood else passed
        words = plain_label(step.words)
        is_plural = len(frame.things) > 1 or self.traits.plural[frame.things[0]]
        finite = verb.plural if is_plural else verb.singular
        mood: Mood = "is" if finite.startswith(("is ", "are ")) else "finite"
        finite = {"is with": "has", "are with": "have"}.get(finite, finite)
        may_be_main = depth == 0 and not state.is_finite and state.needs != "no verb" and words != "of"
        if isinstance(step.part, Quality) and step.part.writing is not None:
            yield from [Way((), "that", finite, "placed")] * (not passed)
            return
        # After "a man holding a cat that is asleep", all but the sentence's own verb would be the cat's.
        if any(one.mood in ("is", "finite") for one in passed):
            yield from [Way(("is",) * (mood == "is"), "", finite, mood)] * may_be_main
            return
        goes_on = isinstance(step.part, Link) and _goes_on(frame.last, step.part)
        if goes_on or (
            isinstance(step.part, Link) and frame.last == words and not any(one.mood for one in passed)
        ):
            yield Way(("and",), "list", "", frame.mood if verb.is_action else "placed")
            if goes_on or words == "of":
                return
        if rest := _continuation(frame.verb, words):
            yield Way((), "", rest, frame.mood)
            return
        is_light = not verb.is_action or verb_of(words) in _WORN  # it describes, and leaves room for a verb
        if verb.participle and not self._must_be_finite(state, depth, step, is_light, untold):
            yield from _without_a_tense(frame, passed, step, verb, is_subject=depth == 0)
        if frame.mood in ("is", "finite") and (verb.is_action or not verb.participle):
            is_ongoing = is_progressive(verb_of(verb.participle or "")) and is_progressive(
                verb_of(frame.verb)
            )
            shares_is = mood == frame.mood == "is" and is_ongoing and not any(one.verb for one in passed)
            yield Way(("and",), "and", verb.participle or "" if shares_is else finite, mood)
        elif may_be_main:
            yield Way(("is",) * (mood == "is"), "", finite, mood)
        elif not (passed or frame.mood or is_preposition(verb_of(words))):  # not "a cup that is on a table"
            is_who = is_person(frame.things[-1]) or frame.things[-1].name
            yield Way(("that",), "who" if is_who else "that", finite, mood)

    def _must_be_finite(
        self, state: Sentence, depth: int, step: Step, is_light: bool, untold: Sequence[Predicate]
    ) -> bool:
        """A clause that needs a verb keeps one predicate for it."""
        if not (depth or state.is_finite or is_light) and isinstance(
            step.part, Quality
        ):  # not "a boy eating winks"
            is_plural = len(state.frames[0].things) > 1 or self.traits.plural[step.part.owner]
            if (
                any(not self.traits.verb(one, one.label, is_plural).participle for one in untold)
                and state.needs != "no verb"
            ):
                return True
        if depth or state.needs != "verb" or step.words == "of":  # not "a cup is of coffee"
            return False
        others = (
            one for one in untold if one.facts & self._required and verb_of(one.label) != verb_of(step.words)
        )
        return not (
            is_light
            and any(
                self.traits.verb(one, one.label, False).is_action and not is_attached(one) for one in others
            )
        )

    def may_list(self, state: Sentence) -> bool:
        frame = state.frames[0]
        is_early = frame.is_open and frame.mood in ("", "placed") and frame.last != "+"
        return is_early and not (len(frame.things) > 1 and frame.mood) and not is_site(frame.things[0])

    def listable(self, state: Sentence) -> Iterator[Thing]:
        targets = {
            link.object for link in self._musts if not link.facts & state.told and link.label != BELONGS
        }
        return (
            one
            for one in self.content.things
            if not one.facts & state.told and one not in targets and self.is_whole(state, one)
        )

    def is_whole(self, state: Sentence, thing: Thing) -> bool:
        """Whether naming it loses nothing that is required."""
        return not self.traits.lost[thing] & ~state.told


def _without_a_tense(
    frame: Frame, passed: Sequence[Frame], step: Step, verb: Verb, *, is_subject: bool
) -> Iterator[Way]:
    """A preposition or participle: alone where no noun in between could claim it, or else after a joiner."""
    words, text = plain_label(step.words), verb.participle or ""
    mood: Mood = "ongoing" if verb.is_action else "placed"
    has_rival = any(one.verb or any(map(is_alive, one.things)) for one in passed)
    has_verb = bool(frame.verb) and (verb_of(frame.verb) not in _WORN or frame.mood != "ongoing")
    if verb.is_action:
        is_worn = verb_of(words) in _WORN and frame.mood not in ("is", "finite")
        leads_on = is_preposition(frame.last.rpartition(" ")[2]) or is_worn
        may_follow = not has_verb or (leads_on and verb_of(frame.verb) not in ("is", "are"))
        is_clear = may_follow and not (has_rival or frame.has_rival)
    elif is_preposition(verb_of(words)):
        is_clear = not (has_rival and words == "with") and not (passed and words == "of")
    else:
        is_clear = not passed or (isinstance(step.part, Link) and not has_rival)
    if is_clear:
        yield Way((), "", text, frame.mood if has_verb and verb.is_action else mood)
    is_parallel = frame.mood == "ongoing" if verb.is_action else False
    if (
        is_parallel or (frame.mood and not is_clear and (frame.mood == "placed" or not verb.is_action))
    ) and not any(one.verb for one in passed):
        yield Way(("and",), "and", text, mood)
    if is_subject and has_verb and is_progressive(verb_of(text)):
        yield Way(("while",), "while", text, frame.mood)


def is_attached(predicate: Predicate) -> bool:
    """Whether it must follow its noun at once."""
    return predicate.label == "of" if isinstance(predicate, Link) else predicate.writing is not None


def _goes_on(last: str, predicate: Predicate) -> bool:
    """Whether it is the next item of a list, which nothing may interrupt."""
    if not isinstance(predicate, Link) or plain_label(predicate.label) != last:
        return False
    return last not in ("on", "in", "at", "of") or lexicon().root(predicate.object.label) == "clothing"


def _continuation(before: str, words: str) -> str:
    """After "playing in", "playing with" is just "with"."""
    old, new = before.split(), words.split()
    shared = next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
        min(len(old), len(new)),
    )
    shared = min(shared, len(new) - 1)
    while shared > 1 and not is_preposition(new[shared]):
        shared -= 1
    is_rest = shared > 0 and is_preposition(new[shared]) and new[shared] != "of"
    return " ".join(new[shared:]) if is_rest else ""
