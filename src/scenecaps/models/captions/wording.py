"""From steps to sentences: clauses, agreement and commas."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from scenecaps.core.graph import Caption, plain_label
from scenecaps.language.inflection import is_progressive, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import Verb, look_of, verb_forms
from scenecaps.models.captions.noun_phrases import Namer, Naming, relative_pronoun
from scenecaps.models.captions.parts import AND, END, WITH, Facts, Link, Quality, Step, Thing, is_frame
from scenecaps.models.captions.text import Span, Text


@dataclass
class _Phrase(Naming):
    before: Step = END  # the joiner or link that leads to it

    @property
    def link(self) -> Link | None:
        return self.before.part if isinstance(self.before.part, Link) else None

    @property
    def verb(self) -> Verb:
        return verb_forms(self.before.words)


_Predicates = list[list[_Phrase]]  # for each object, a phrase for each of the predicates that they share


def _clauses(steps: Sequence[Step]) -> list[list[_Phrase]]:
    clauses: list[list[_Phrase]] = []
    before = END
    for step in steps:
        last = clauses[-1][-1] if clauses else None
        if isinstance(step.part, Thing):
            if last is None or (before is AND and (last.link or last.step.kind == "place")):
                clauses.append([])
            clauses[-1].append(_Phrase(step, step.part, before=before if last else END))
            before = END
        elif not isinstance(step.part, Quality):
            before = step
        elif last:
            last.qualities.append(step.part)
    return clauses


def _merged(phrases: Sequence[_Phrase], *, keep_last: bool) -> list[_Predicates]:
    """As in "holding and eating a pear", and "holding a pear and a cup".

    With `keep_last` the last object stands alone, since what follows is said of it only.
    """
    by_object = [list(same) for _, same in groupby(phrases, lambda one: one.thing)]
    alone = [[by_object.pop()]] if keep_last else []
    return [*(list(same) for _, same in groupby(by_object, lambda same: [one.verb for one in same])), *alone]


def _needs_verb(clauses: list[list[_Phrase]]) -> bool:
    """Whether participles would not do: for "owns", for unlike predicates of one subject, or to go back."""
    linked = [(one, one.link) for clause in clauses for one in clause if one.link]
    subjects = {
        link.subject: {
            is_progressive(verb_of(one.verb.participle or ""))
            for one, other in linked
            if other.subject is link.subject
        }
        for _, link in linked
    }
    named = [one.thing for clause in clauses for one in clause]
    return (
        any(one.verb.participle is None for one, _ in linked)
        or any(len(kinds) > 1 for kinds in subjects.values())
        or any(one.standing("after") for clause in clauses for one in clause if one.thing in subjects)
        or any(named.count(clause[0].thing) > 1 for clause in clauses[1:])
    )


class Writer:
    """Writes one caption, a sentence at a time."""

    def __init__(self, facts: Facts, edited: int = 0) -> None:
        self.text = Text(facts, edited)
        self._namer, self._finite = Namer(self.text), False

    def sentence(self, steps: Sequence[Step], *, finite: bool = False) -> None:
        """A phrase such as "A man riding a horse", unless `finite` or its predicates call for a verb."""
        clauses = _clauses(steps)
        self._finite = finite or _needs_verb(clauses)
        for place, clause in enumerate(clauses):
            self.text.join(place, len(clauses), of_clauses=True)
            self._clause(clause)
        self.text.end_sentence()

    def _clause(self, phrases: Sequence[_Phrase]) -> None:
        for place, phrase in enumerate(phrases):
            if phrase.link:
                continue  # it went with its subject
            following = phrases[place + 1 :]
            linked = list(takewhile(lambda one: one.link, following))
            is_listed = any(one.before is AND for one in following[:1])
            states = self._states(phrase) if linked or not (place or is_listed) else []
            if place:
                self._joiner(phrase, phrases[place - 1], is_last=not is_listed)
            elif self._finite and not (linked or states):
                is_plural = self._namer.is_plural(phrase)
                self.text.put("there", "are" if is_plural else "is", "also" if self._namer.named else "")
            self._namer.name(phrase, actions_first=bool(linked) and linked[0].verb.is_action)
            self._predicates(phrase, states, linked, is_main=not place)

    def _states(self, phrase: _Phrase) -> list[Quality]:
        """Takes from a subject what a full sentence says with a verb, as "is standing"."""
        states = phrase.standing("action", "after") if self._finite else []
        phrase.qualities = [one for one in phrase.qualities if one not in states]
        return states

    def _joiner(self, phrase: _Phrase, previous: _Phrase, *, is_last: bool) -> None:
        if phrase.before is WITH:
            self.text.put("of" if is_frame(previous.step) else "with")
        elif phrase.before is AND:
            self.text.join(1, 2 if is_last else 3)
        elif previous.step.kind == "place" and previous.step.lead[:3] == phrase.step.lead[:3]:
            self.text.put("and")

    def _predicates(
        self, subject: _Phrase, states: list[Quality], linked: list[_Phrase], *, is_main: bool
    ) -> None:
        """All that is said of a subject, and then of its last object."""
        own = [
            *linked[:1],
            *takewhile(lambda one: one.link and one.link.subject is subject.thing, linked[1:]),
        ]
        chain = linked[len(own) :]
        chained_states = self._states(own[-1]) if chain else []
        if self._finite and own and not is_main:
            self.text.put(relative_pronoun(subject.thing))
        # "Sitting on a chair" says "sitting" too.
        verbs = {verb_of(one.before.words) for one in own}
        implied = {plain_label(one.label): one for one in states if plain_label(one.label) in verbs}
        states = [one for one in states if one not in implied.values()]
        predicates = _merged(own, keep_last=bool(chain))
        # In "eating and holding a cup", the cup would seem to be eaten.
        states_last = bool(own) and own[0].verb.is_action and not chain
        items: list[Quality | _Predicates] = [*predicates, *states] if states_last else [*states, *predicates]
        is_placed = own and lexicon().entry("preposition", verb_of(own[0].before.words))
        runs_on = len(states) if states and is_placed else None  # "standing next to"
        # "Is" is shared by all of the verbs or by none.
        before, is_parallel = "", all(is_progressive(verb_of(one.verb.participle or "")) for one in own)
        for place, item in enumerate(items):
            before = before if is_parallel else ""
            if place != runs_on:
                self.text.join(place, len(items))
            if isinstance(item, Quality):
                words = look_of(item.label).words
                before, span = self._verb(Verb(words, f"is {words}", f"are {words}", True), subject, before)
                self.text.point(item, span)
                continue
            spans = []
            for number, phrase in enumerate(item[0]):
                self.text.join(number, len(item[0]))
                before, span = self._verb(
                    phrase.verb, subject, None if (place, number) == (runs_on, 0) else before
                )
                spans.append(span)
                if state := implied.pop(verb := verb_of(phrase.before.words), None):
                    self.text.point(state, (span[0], span[0] + len(verb)))
            self._objects(subject, item, spans)
        if chain:
            self._predicates(own[-1], chained_states, chain, is_main=False)

    def _verb(self, verb: Verb, subject: _Phrase, before: str | None) -> tuple[str, Span]:
        """Two -ing forms share one "is". `before` is the last verb that this gave, or None to share."""
        said = verb.plural if self._namer.is_plural(subject) else verb.singular
        auxiliary, _, rest = said.partition(" ")
        if not self._finite or auxiliary not in ("is", "are") or not rest:
            return "", self.text.put(said if self._finite else verb.participle or said)
        shares = before is None or (is_progressive(verb_of(before)) and is_progressive(verb_of(rest)))
        self.text.put("" if shares else auxiliary)
        return rest, self.text.put(rest)

    def _objects(self, subject: _Phrase, predicates: _Predicates, spans: Sequence[Span]) -> None:
        for place, same in enumerate(predicates):
            self.text.join(place, len(predicates))
            for phrase, span in zip(same, spans, strict=True):
                assert phrase.link
                self.text.point(phrase.link, span)
            if same[0].thing is subject.thing:
                self.text.put(
                    "themselves" if self._namer.is_plural(subject) else "itself", part=subject.thing
                )
            else:
                self._namer.name(same[0], actions_first=True)


def written(facts: Facts, steps: Sequence[Step], edited: int = 0) -> Caption:
    writer = Writer(facts, edited)
    writer.sentence(steps)
    return writer.text.caption()
