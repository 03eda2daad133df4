"""Whether a caption says its graph and nothing else, judged from its words.

It reads no pointer and shares no code with the captioner, so it can judge any system's captions.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from scenecaps.core.graph import Relation, SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon

# docs/sg2caps.md publishes these.
CLAIM_NOTHING = frozenset(
    """a an the another other and with of is are there also that who itself themselves
    first second third fourth fifth sixth seventh eighth ninth tenth""".split()  # noqa: SIM905
)
PLACING = ("in", "on", "at", "near")  # only before a word of the setting
COLLECTIVES = ("group", "herd", "bunch")  # only of three or more
_NUMBERS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_OWNERS = ("my", "our", "your", "his", "her", "their")  # an attribute may part one from its noun
_EMPTY = "no objects were found."
_BREAKS = (",", ".")


class Verdict(NamedTuple):
    added: list[str]  # words that the graph gives no ground for
    left_out: list[str]  # what a person put there
    wrong_direction: list[str]  # predicates between other things than their own subject and object


@dataclass
class _Piece:
    """Some words of the caption, with all that they may mean."""

    text: str = ""
    objects: set[int] = field(default_factory=set)
    predicates: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    setting: set[str] = field(default_factory=set)


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|[,.](?=\s|$)", plain_label(text))


def _root(word: str) -> str:
    """The same for "ride", "rides" and "riding", and for "2" and "two"."""
    if word in _NUMBERS:
        return str(_NUMBERS.index(word) + 1)
    word = {"has": "have", "lying": "lie", "tying": "tie", "dying": "die"}.get(word, word)
    word = re.sub(r"(?<=\w\w)(ing|s)$", "", word) if word not in CLAIM_NOTHING else word
    return re.sub(r"(?<=\w\w)y$", "i", re.sub(r"(?<=\w)(\w)\1$", r"\1", re.sub(r"(?<=\w\w)e$", "", word)))


def _forms(label: str, part: str) -> Iterator[tuple[str, ...]]:
    entry, name = lexicon().entry(part, plain_label(label)), plain_label(label)
    for words in (name, *(entry.said if entry else ())):
        for form in (words, *(lexicon().plurals(words) if part == "noun" else ())):
            tokens = [token for token in _tokens(form) if token not in _BREAKS]
            yield tuple(map(_root, tokens))
            if tokens[1:] and tokens[0] in ("is", "are", "be", "a", "an", "the", *_OWNERS):
                yield tuple(map(_root, tokens[1:]))


def _pieces(graph: SceneGraph, text: str) -> Iterator[_Piece]:
    """The longest phrases of the graph that the text has, and its other words singly."""
    known: dict[tuple[str, ...], _Piece] = defaultdict(_Piece)
    for item in graph.objects:
        for form in (
            *_forms(item.label or "", "noun"),
            *[(_root("people"),)] * lexicon().is_person(item.label),
        ):
            known[form].objects.add(item.id)
        for word in set(_tokens(item.label or "")[:1]) & set(_OWNERS):
            known[_root(word),].attributes.add(word)
        for tag in item.attributes:
            for form in _forms(tag.label, "look"):
                known[form].attributes.add(tag.label)
    for edge in graph.relations:
        for form in _forms(edge.predicate, "predicate"):
            known[form].predicates.add(edge.predicate)
    for tag in (*graph.setting, *filter(None, [graph.kind])):
        for form in _forms(tag.label, "noun"):
            known[form].setting.add(tag.label)
    tokens, start, longest = _tokens(text), 0, max(map(len, known), default=1)
    nouns = {
        word
        for item in graph.objects
        for word in _tokens(f"{item.label} {lexicon().plural(item.label or '')}")
    }
    predicates = {plain_label(edge.predicate) for edge in graph.relations}
    roots = tuple(map(_root, tokens))
    while start < len(tokens):
        ends = range(min(start + longest, len(tokens)), start, -1)
        end = next((end for end in ends if roots[start:end] in known), start + 1)
        if (
            tokens[start] in nouns and " ".join(tokens[start:end]) not in predicates
        ):  # "skis on", for "skiing on"
            end = next(
                (
                    end
                    for end in ends
                    if (one := known.get(roots[start:end])) and (one.objects or one.setting)
                ),
                end,
            )
        yield replace(known.get(roots[start:end], _Piece()), text=" ".join(tokens[start:end]))
        start = end


def judge(graph: SceneGraph) -> Verdict:
    assert graph.caption
    is_empty = plain_label(graph.caption.text) == _EMPTY
    pieces = [] if is_empty else list(_pieces(graph, graph.caption.text))
    added, wrong_direction, stated = [], [], list[Relation]()
    for place, piece in enumerate(pieces):
        noun = next((one for one in pieces[place + 1 :] if one.objects or one.setting), _Piece())
        if piece.predicates and (edges := _stated(graph, pieces, place)):
            stated += edges
        elif piece.objects or piece.attributes or piece.setting or _is_free(graph, piece.text, noun):
            continue
        elif piece.predicates:
            wrong_direction.append(piece.text)
        elif not _counts(piece.text, len(noun.objects)):
            added.append(piece.text)
    return Verdict(added, list(_left_out(graph, pieces, stated)), wrong_direction)


def _is_free(graph: SceneGraph, text: str, noun: _Piece) -> bool:
    """Before the setting, "sitting on" may be an attribute and a preposition."""
    verb, _, last = text.rpartition(" ")
    attributes = {"", *(plain_label(tag.label) for item in graph.objects for tag in item.attributes)}
    return text in (*CLAIM_NOTHING, *_BREAKS) or bool(last in PLACING and noun.setting and verb in attributes)


def _counts(word: str, objects: int) -> bool:
    if word in COLLECTIVES:
        return objects > 2
    number = re.sub("(st|nd|rd|th)$", "", _root(word))
    return number.isdecimal() and int(number) <= objects


def _stated(graph: SceneGraph, pieces: list[_Piece], place: int) -> list[Relation]:
    """The relations that this predicate tells the right way round."""
    before = list(takewhile(lambda one: one.text != ".", reversed(pieces[:place])))
    nouns = [one.objects for one in before if one.objects]
    between = [one.text for one in takewhile(lambda one: not one.objects, before)]
    # After "and" it may be said of an earlier noun: "a man riding a horse and holding a cup".
    subjects = set().union(*(nouns if {"and", ","} & set(between) else nouns[:1]))
    objects: set[int] = set()
    for one in takewhile(lambda one: one.text != ".", pieces[place + 1 :]):
        if (one.setting and not one.objects) or (
            objects and (one.predicates or one.text == "with") and not one.objects
        ):
            break
        objects |= subjects if one.text in ("itself", "themselves") else one.objects
        if one.objects and not any(_fits(edge, pieces[place], subjects, objects) for edge in graph.relations):
            break
    return [edge for edge in graph.relations if _fits(edge, pieces[place], subjects, objects)]


def _fits(edge: Relation, piece: _Piece, subjects: set[int], objects: set[int]) -> bool:
    return edge.predicate in piece.predicates and edge.subject in subjects and edge.object in objects


def _left_out(graph: SceneGraph, pieces: list[_Piece], stated: list[Relation]) -> Iterator[str]:
    words = f" {' '.join(_root(token) for piece in pieces for token in piece.text.split())} "
    labels = {item.id: item.label for item in graph.objects}

    def lacks(label: str | None, part: str) -> bool:
        return not any(f" {' '.join(form)} " in words or not form for form in _forms(label or "", part))

    for item in graph.objects:
        if item.score is None and lacks(item.label, "noun"):
            yield item.label or "an object without a label"
        yield from (tag.label for tag in item.attributes if tag.score is None and lacks(tag.label, "look"))
    yield from (tag.label for tag in graph.setting if tag.score is None and lacks(tag.label, "noun"))
    for edge in graph.relations:
        if edge.score is None and edge not in stated:
            yield f"{labels[edge.subject]} {edge.predicate} {labels[edge.object]}"
