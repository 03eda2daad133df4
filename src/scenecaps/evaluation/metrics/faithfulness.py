"""Whether a caption says its graph and nothing else, judged from its words.

It reads no pointer and shares no code with the captioner, so it can judge any system's captions.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from scenecaps.core.graph import Relation, SceneGraph, SceneObject, plain_label
from scenecaps.language.lexicon import lexicon

# docs/sg2caps.md publishes these.
CLAIM_NOTHING = frozenset(
    """a an the another other and with of is are there also that who while them
    his her its their him it himself herself itself themselves s
    first second third fourth fifth sixth seventh eighth ninth tenth""".split()  # noqa: SIM905
)
PLACING = ("in", "on", "at", "near", "during")  # only before a word of the setting
WEATHER = ("day", "setting")  # only after one: "on a sunny day"
# Only where there are boxes.
WHERE = re.compile(r"(?<=\. )(?:in the middle|on the (?:left|right)|at the (?:top|bottom))\b,?")
BELONGS, ONE_OF = "belonging to", "one of"  # "her lap" and "the other" say these
_PRONOUNS = ("it", "them", "him", "her", "itself", "himself", "herself", "themselves")
_MEMBERS = ("other", "another", "one")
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
    rests: set[str] = field(default_factory=set)  # predicates without their verb: "with" of "playing with"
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
            *(_forms(item.name, "noun") if item.name else ()),
            *(_forms(item.category, "noun") if item.category and (item.label or "").istitle() else ()),
            *[(_root("people"),)] * lexicon().is_person(item.label),
        ):
            known[form].objects.add(item.id)
        for word in set(_tokens(item.label or "")[:1]) & set(_OWNERS):
            known[_root(word),].attributes.add(word)
        for tag in item.attributes:
            for form in _forms(tag.label, "look"):
                known[form].attributes.add(tag.label)
                if tag.role and form[1:]:  # its verb may have been said already
                    known[form[1:]].attributes.add(tag.label)
    for writing in graph.writing or ():
        for lead in ("says", "the words"):
            known[next(_forms(f"{lead} {writing.text}", "look"))].attributes.add(writing.text)
    for edge in graph.relations:
        for form in (*_forms(edge.predicate, "predicate"), *[(_root("has"),)] * (edge.predicate == "with")):
            known[form].predicates.add(edge.predicate)
            for start in range(1, len(form) if edge.predicate not in (BELONGS, ONE_OF) else 0):
                known[form[start:]].rests.add(edge.predicate)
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
    text = plain_label(graph.caption.text).replace("s' ", "s's ")
    text = WHERE.sub("", text) if any(item.box for item in graph.objects) else text
    text = re.sub(r'"[^"]*"', lambda quote: re.sub(r"[,.](?=[ \"])", "", quote[0]), text)
    pieces = [] if text == _EMPTY else list(_pieces(graph, text))
    _resolve_pronouns(graph, pieces)
    added, wrong_direction, stated = [], [], list[Relation]()
    for place, piece in enumerate(pieces):
        noun = next((one for one in pieces[place + 1 :] if one.objects or one.setting), _Piece())
        if (piece.predicates or piece.rests) and (edges := _stated(graph, pieces, place)):
            stated += edges
        elif (
            piece.objects
            or piece.attributes
            or piece.setting
            or _is_free(graph, piece.text, noun)
            or (piece.text in WEATHER and place and pieces[place - 1].setting)
            or piece.text == ONE_OF
        ):
            continue
        elif piece.predicates:
            wrong_direction.append(piece.text)
        elif not _counts(piece.text, [item for item in graph.objects if item.id in noun.objects]):
            added.append(piece.text)
    return Verdict(added, list(_left_out(graph, pieces, stated)), wrong_direction)


def _resolve_pronouns(graph: SceneGraph, pieces: list[_Piece]) -> None:
    """A pronoun may mean any noun before it, and "the other" any one of several."""
    members = {edge.subject for edge in graph.relations if edge.predicate == ONE_OF}
    for place, (piece, following) in enumerate(zip(pieces, [*pieces[1:], _Piece()], strict=False)):
        if piece.text in _PRONOUNS and not (
            piece.text == "her" and (following.objects or following.attributes)
        ):
            piece.objects = members.union(*(one.objects for one in pieces[:place]))
        elif piece.text in _MEMBERS and not following.objects:
            piece.objects = members


def _is_free(graph: SceneGraph, text: str, noun: _Piece) -> bool:
    """Before the setting, "sitting on" may be an attribute and a preposition."""
    verb, _, last = text.rpartition(" ")
    attributes = {"", *(plain_label(tag.label) for item in graph.objects for tag in item.attributes)}
    return text in (*CLAIM_NOTHING, *_BREAKS) or bool(last in PLACING and noun.setting and verb in attributes)


def _counts(word: str, objects: list[SceneObject]) -> bool:
    if word in COLLECTIVES:
        return len(objects) > 2
    number = re.sub("(st|nd|rd|th)$", "", _root(word))
    is_given = any(str(item.count) == number for item in objects)
    return is_given or (number.isdecimal() and int(number) <= len(objects))


def _subjects(graph: SceneGraph, predicate: _Piece, before: list[_Piece]) -> set[int]:
    """An -ing form is said of the last living thing, unless "and" or "is" leads back to an earlier one."""
    alive = {
        item.id
        for item in graph.objects
        if (entry := lexicon().noun(item.label)) and entry.kind in ("person", "animal")
    }
    between = {one.text for one in takewhile(lambda one: not one.objects, before)}
    is_near = predicate.text.split()[0].endswith("ing") and not between & {"and", ",", "while", "is", "are"}
    is_relative = bool({one.text for one in before[:2]} & {"that", "who"}) and not before[0].attributes
    subjects: set[int] = set()
    for place, one in enumerate(before):
        subjects |= one.objects
        is_near &= not (
            one.predicates and one.text.split()[0].endswith("ing")
        )  # a chain of verbs is the subject's
        joins = {word.text for word in takewhile(lambda word: not word.objects, before[place + 1 :])}
        if (
            one.objects
            and (is_relative or (is_near and one.objects & alive))
            and not joins & {"and", ",", "s"}
        ):
            break
    return subjects


def _stated(graph: SceneGraph, pieces: list[_Piece], place: int) -> list[Relation]:
    """The relations that this predicate tells the right way round."""
    piece, before = pieces[place], list(takewhile(lambda one: one.text != ".", reversed(pieces[:place])))
    subjects, verbs = _subjects(graph, piece, before), {_root(one.text.split()[0]) for one in before}
    predicates = piece.predicates | {one for one in piece.rests if _root(_tokens(one)[0]) in verbs}
    edges = [edge for edge in graph.relations if edge.predicate in predicates and edge.subject in subjects]
    after, objects = list(takewhile(lambda one: one.text != ".", pieces[place + 1 :])), set[int]()
    for one, following in zip(after, [*after[1:], _Piece()], strict=False):
        if not one.objects or following.text == "s":  # an owner is not the object
            continue
        if not objects and one.objects.isdisjoint(edge.object for edge in edges):
            return []
        objects |= one.objects
    return [edge for edge in edges if edge.object in objects]


def _left_out(graph: SceneGraph, pieces: list[_Piece], stated: list[Relation]) -> Iterator[str]:
    words = f" {' '.join(_root(token) for piece in pieces for token in piece.text.split())} "
    labels, texts = {item.id: item.label for item in graph.objects}, {piece.text for piece in pieces}
    marks = {BELONGS: {"s", "its", *_OWNERS}, ONE_OF: {"them", ONE_OF, *_MEMBERS}}
    looks = {label for piece in pieces for label in piece.attributes}

    def lacks(label: str | None, part: str) -> bool:
        return not any(f" {' '.join(form)} " in words or not form for form in _forms(label or "", part))

    members = {edge.subject for edge in graph.relations if edge.predicate == ONE_OF}
    for item in graph.objects:
        if (
            (item.score is None or item.name)
            and item.id not in members
            and lacks(item.name or item.label, "noun")
        ):
            yield item.name or item.label or "an object without a label"
        if isinstance(item.count, int) and lacks(str(item.count), "look"):
            yield f"{item.count} of {item.label}"
        typed = (tag.label for tag in item.attributes if tag.score is None and tag.label not in looks)
        yield from (label for label in typed if lacks(label, "look"))
    yield from (tag.label for tag in graph.setting if tag.score is None and lacks(tag.label, "noun"))
    yield from (one.text for one in graph.writing or () if one.score is None and lacks(one.text, "look"))
    for edge in graph.relations:
        if edge.score is None and edge not in stated and texts.isdisjoint(marks.get(edge.predicate, ())):
            yield f"{labels[edge.subject]} {edge.predicate} {labels[edge.object]}"
