"""The steps that come closest to a given text: a reference to learn from, or a record's last caption."""

import re
from collections.abc import Mapping
from functools import lru_cache

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import progressive_forms
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import look_of, name_of, verb_forms
from scenecaps.models.captions.constraint import Constraint, State
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.parts import END, JOINERS, WITH, Link, Part

Spans = Mapping[Part, tuple[int, int]]
MAX_STEPS = 60
_FAR = 10**9


def follow(constraint: Constraint, spans: Spans, text: str) -> list[int] | None:
    """Allowed steps that tell the parts with a span in the text's order, or None at a dead end."""
    steps, text = constraint.steps, text.lower()
    state, plan = State(), list[int]()

    def distance(way: tuple[int, ...]) -> tuple[object, ...]:
        step = steps[way[-1]]
        part = step.part
        if part is None:
            return _FAR, 1
        if part not in spans:
            return _FAR, 0 if part.facts & constraint.content.required & ~state.told else 2, len(way)
        start, end = spans[part]
        before, lead = text[:start].rpartition(",")[2].split()[-4:], step.lead.split()
        has_with = "with" in before[-3:] and "and" not in before[-3:]
        is_joined_so = len(way) == 1 or (steps[way[0]] is WITH) == has_with
        is_worded_so = _pattern(step.words, step.kind, loose=False).fullmatch(text[start:end])
        has_lead = lead and all(word in before for word in lead)
        is_subject = any(link.subject is part for link in spans if isinstance(link, Link))
        position = -1 if step.kind == "quality" else start
        return (
            position,
            -part.facts.bit_count(),
            not is_subject,
            not has_lead,
            not is_joined_so,
            not is_worded_so,
            len(lead),
        )

    while len(plan) < MAX_STEPS:
        ways: list[tuple[int, ...]] = []
        for number in constraint.allowed(state):
            if steps[number] in JOINERS[1:]:
                ways += [(number, then) for then in constraint.allowed(constraint.after(state, number))]
            else:
                ways.append((number,))
        if not ways:
            return None
        for number in min(ways, key=distance):
            plan.append(number)
            state = constraint.after(state, number)
        if steps[plan[-1]] is END:
            return plan
    return None


@lru_cache(maxsize=1 << 15)
def _pattern(words: str, kind: str, loose: bool) -> re.Pattern[str]:
    """How a text may have these words. `loose` adds their synonyms."""
    plain, table = plain_label(words), lexicon()
    entry = table.entry({"link": "predicate", "quality": "look"}.get(kind, "noun"), plain)
    names = {plain, *(entry.names + entry.said if entry and loose else ())}
    if kind in ("name", "place"):
        names |= {name_of(words).words.lower()}
        names |= {form for name in names for form in (table.plural(name), *table.plurals(name))}
    elif kind == "link":
        names |= {re.sub("^(is|are) ", "", form) for form in verb_forms(words)[1:3]}
        names |= set(progressive_forms(plain)) if loose else set()
    else:
        names.add(look_of(words).words.lower())
    forms = sorted(filter(None, names), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?!\w)")


def spans_of_words(content: Content, text: str) -> dict[Part, tuple[int, int]]:
    """Where a text that points at nothing seems to tell each part."""
    text, spans = text.lower(), dict[Part, tuple[int, int]]()
    several = {plain_label(thing.label) for thing in content.things if len(thing.objects) > 1}
    for thing in content.things:
        for said in _pattern(thing.label, "name", True).finditer(text):
            if (
                plain_label(thing.label) not in several
                or lexicon().is_plural(said[0]) == (len(thing.objects) > 1)
                or lexicon().plural(said[0]) == said[0]
            ):
                spans.setdefault(thing, said.span())
    for link in content.links:
        if link.subject in spans and link.object in spans:
            pattern = _pattern(link.label, "link", True)
            if found := pattern.search(text, spans[link.subject][1], spans[link.object][0]):
                spans[link] = found.span()
    for quality in content.qualities:
        if quality.owner in spans and (found := _pattern(quality.label, "quality", True).search(text)):
            spans[quality] = found.span()
    return spans
