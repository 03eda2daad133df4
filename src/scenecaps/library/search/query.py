"""A query's words as small graphs: "red bus or truck next to a car at night, without people"."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from scenecaps.core.errors import ScenecapsError
from scenecaps.language.actions import VCOCO
from scenecaps.language.inflection import WORD, progressive_forms, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import NUMBERS
from scenecaps.library.search.dates import Span, without_dates
from scenecaps.library.search.likeness import is_preposition
from scenecaps.library.search.terms import all_names, is_empty_word, is_known, pieces_of, plain, plain_text

MAX_WORDS, MAX_CHARACTERS = 30, 1000
_PHOTO_WORDS = frozenset(
    f"{word}{s}" for word in ("photo", "picture", "image", "pic", "shot") for s in ("", "s")
)
_IDLE = frozenset({"my", "our", "me", "all", "any", "show", "find", "s", "saying", "says", "taken"})
_IDLE |= {"is", "are", "was", "were", "do", "does", "that", "which", "who"}
_LIST_COMMA = re.compile(r",(?=.*\bor\b)")
_QUOTED = re.compile(r'(?P<minus>(?<!\S)(?:-|not |without ))?["“”„«]([^"“”„«»]*)(?:["“”»]|$)')
_MINUS = re.compile(r"(?<!\S)[-\u2013\u2212](?=\w)")
_CONTRACTED = re.compile(r"\b(is|are|was|were|do|does)n['\u2019]?t\b")
_ONE_WORD = "minus0"  # stands for a minus sign, which leaves out one word or name
_NEGATIONS = ("without", "no", "not", "except", "excluding", _ONE_WORD)
_VERBS = frozenset({*map(verb_of, VCOCO.values()), "wearing", "having", "using", "flying", "watching"})


class Piece(NamedTuple):
    text: str
    noun: str | None = None  # its usual word
    number: int | None = None  # that stands before a noun


@dataclass
class Thing:
    """An object or a word of the setting."""

    label: str
    attributes: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    typed: str = ""  # the label as the query has it, which may be a proper name or writing
    count: int | None = None


class Link(NamedTuple):
    subject: int  # a position among the things
    predicate: str
    object: int


class Scene(NamedTuple):
    things: list[Thing]
    links: list[Link]
    text: str
    without_look: str = ""  # "bus", where the scene is only "purple bus"


class Query(NamedTuple):
    wanted: list[Scene]  # any of them. There is none if the query has only such words as "picture" and "the"
    unwanted: list[Scene]
    quoted: list[tuple[str, bool]]  # each phrase, and whether it is wanted
    dates: list[Span]
    words: str  # all of it as a plain text, unless it has quotation marks or a minus
    typed: dict[str, str]  # each plain word with its accents
    unused: list[str]  # why a part cannot be used


class Parser:
    def __init__(
        self,
        labels: Collection[str],
        names: Collection[str],
        attributes: Collection[str],
        verbs: Collection[str],
    ) -> None:
        """The arguments are the words of the library, which may be any."""
        self._names = all_names([one for one in (*labels, *names) if not lexicon().noun(one)])
        self._proper, self._attributes = names, attributes
        self._verbs = _VERBS | {form for words in verbs for form in progressive_forms(verb_of(words))}

    def parse(self, text: str) -> Query:
        if len(text) > MAX_CHARACTERS:
            raise ScenecapsError(f"a query has at most {MAX_CHARACTERS:,} characters")
        text = " ".join(unicodedata.normalize("NFC", text).lower().split())
        if not 0 < len(plain_text(text).split()) <= MAX_WORDS:
            raise ScenecapsError(f'a query has 1 to {MAX_WORDS} words, such as "person riding horse"')
        quoted = [
            (words, not one["minus"]) for one in _QUOTED.finditer(text) if (words := plain_text(one[2]))
        ]
        rest, dates, unused = without_dates(_CONTRACTED.sub("not", _QUOTED.sub(" ", text)), self._proper)
        rest = plain_text(_MINUS.sub(f"{_ONE_WORD} ", _LIST_COMMA.sub(" or ", rest)))
        wanted, unwanted = self._sides(list(self._pieces(rest.split())))
        scenes = [one for one in map(self._scene, self._alternatives(wanted)) if one.things]
        if not scenes and (unwanted or quoted or dates):
            scenes = [Scene([], [], "")]
        whole = "" if quoted or _MINUS.search(text) else plain_text(text)
        typed = {plain(word): word for word in WORD.findall(text)}
        return Query(scenes, unwanted, quoted, dates, whole, typed, unused)

    def is_unknown(self, word: str) -> bool:
        """Whether it is no word of the lexicon, and no verb."""
        return not (is_known(word) or self._is_look(word) or self._is_verb(word))

    def is_idle(self, word: str) -> bool:
        return is_empty_word(word) or word in ("with", "and")

    def _sides(self, pieces: list[Piece]) -> tuple[list[Piece], list[Scene]]:
        """What is wanted, and the scenes that are not."""
        after_minus = {place + 1 for place, one in enumerate(pieces) if one.text == _ONE_WORD}
        singles = [[one] for place, one in enumerate(pieces) if place in after_minus]
        pieces = [one for place, one in enumerate(pieces) if not after_minus & {place, place + 1}]
        turn = next((place for place, one in enumerate(pieces) if one.text in _NEGATIONS), len(pieces))
        wanted, unwanted = _trimmed(pieces[:turn]), []
        for clause in (*_split(pieces[turn:], ("and", "or", *_NEGATIONS)), *singles):
            end = next((place for place, one in enumerate(clause) if self._joins(one)), len(clause))
            if end == 0:  # "dog not on a couch"
                unwanted.append(self._scene([*wanted, *clause]))
                continue
            own, wanted = clause[:end], [*wanted, *clause[end:]]  # "beach without people at night"
            subject = next((one for one in wanted if one.noun), None)
            is_look = subject and self._is_look(look := " ".join(one.text for one in own))
            if subject and is_look:  # "bus not purple"
                thing = Thing(plain(subject.noun or ""), [look], typed=subject.text)
                unwanted.append(Scene([thing], [], f"{look} {subject.text}", subject.text))
            if not is_look or own[-1].noun:
                unwanted.append(self._scene(own))
        return wanted, [one for one in unwanted if one.things]

    def _pieces(self, words: list[str]) -> Iterator[Piece]:
        found = [Piece(*one) for one in pieces_of(" ".join(words), self._names)]
        idle = [
            one.text in _IDLE | _PHOTO_WORDS or lexicon().has_flag("function", one.text, "filler")
            for one in found
        ]
        following = [*found[1:], Piece("")]
        idle = [
            no or (one.text, after.text) == ("group", "of") or bool(_number(one) is not None and after.text)
            for no, one, after in zip(idle, found, following, strict=False)
        ]
        found = [one for one, no in zip(_counted(found), idle, strict=True) if not no]
        before = Piece("and")
        for one, after in zip(found, [*found[1:], Piece("and")], strict=False):
            if one.noun:
                is_look = after.noun and self._is_look(one.text)  # "orange cat"
                is_verb = (
                    before.noun and self._is_verb(one.text) and after.text not in ("and", "or", *_NEGATIONS)
                )
                is_place_word = is_preposition(before.text) and lexicon().entry(
                    "predicate", f"{before.text} {one.text} {after.text}"
                )
                before = Piece(one.text) if is_look or is_verb or is_place_word else one
            else:
                is_noun = self._joins(after) and not (self._joins(one) or self._is_look(one.text))
                before = Piece(one.text, one.text if is_noun else None)
            yield before

    def _alternatives(self, pieces: list[Piece]) -> list[list[Piece]]:
        """In "cat or dog on a bed" the bed goes with both."""
        clauses = _split(pieces, ("or",))
        if len(clauses) < 2:
            return clauses
        (*head, first), *middle, (last, *tail) = clauses
        are_two_scenes = any(map(self._joins, head)) and any(map(self._joins, tail))
        if are_two_scenes or not (first.noun and last.noun) or any(clause[1:] for clause in middle):
            return clauses
        return [[*head, noun, *tail] for noun in (first, *(clause[0] for clause in middle), last)]

    def _scene(self, pieces: list[Piece]) -> Scene:
        scene, waiting = Scene([], [], " ".join(one.text for one in _trimmed(pieces))), list[Piece]()
        for piece in _trimmed(pieces):
            if piece.noun:
                self._add(scene, waiting, Thing(plain(piece.noun), typed=piece.text, count=piece.number))
                waiting = []
            else:
                waiting.append(piece)
        if rest := " ".join(one.text for one in waiting if one.text != "and"):
            scene.things.extend([] if scene.things else [Thing("")])  # "surfing", "red"
            scene.things[-1].actions.append(rest)
        return scene

    def _add(self, scene: Scene, before: list[Piece], thing: Thing) -> None:
        """The words before a noun are a predicate, then attributes."""
        end = max((place + 1 for place, piece in enumerate(before) if self._joins(piece)), default=0)
        predicate = " ".join(one.text for one in before[:end] if one.text != "and")
        thing.attributes, last = [one.text for one in before[end:]], len(scene.things) - 1
        if predicate in ("with", "of") and scene.things:
            pass  # they ask for both things, however related
        elif predicate and scene.things:
            scene.links.append(Link(last, predicate, last + 1))
        elif predicate and not is_preposition(verb_of(predicate)):
            if self._is_verb(predicate) and (" " in predicate or not self._is_look(predicate)):
                scene.things.append(Thing(""))  # "riding a horse"
                scene.links.append(Link(0, predicate, 1))
            else:
                thing.actions.append(predicate)  # "smiling woman"
        scene.things.append(thing)

    def _joins(self, piece: Piece) -> bool:
        is_small = piece.text in ("and", "or", "of", "with", *_NEGATIONS) or is_preposition(piece.text)
        return not piece.noun and (is_small or self._is_verb(piece.text))

    def _is_look(self, word: str) -> bool:
        return word in self._attributes or lexicon().entry("look", word) is not None

    def _is_verb(self, words: str) -> bool:
        verb = verb_of(words)
        return verb.endswith("ing") or verb == "has" or not self._verbs.isdisjoint(progressive_forms(verb))


def _number(piece: Piece) -> int | None:
    if piece.text.isdecimal():
        return int(piece.text[:9])
    return NUMBERS.index(piece.text) if piece.text in NUMBERS else None


def _counted(pieces: list[Piece]) -> Iterator[Piece]:
    """In "three black dogs" the number goes with the dogs."""
    count = None
    for piece in pieces:
        yield piece._replace(number=count)
        count = _number(piece) or (None if piece.noun and not lexicon().entry("look", piece.text) else count)


def _split(pieces: Sequence[Piece], at: Collection[str]) -> list[list[Piece]]:
    return [list(clause) for is_gap, clause in groupby(pieces, lambda one: one.text in at) if not is_gap]


def _trimmed(pieces: list[Piece]) -> list[Piece]:
    """Without what "photos of" leaves at the start, and "with no" or "but not" at the end."""
    kept = [place for place, one in enumerate(pieces) if one.text not in ("of", "with", "and", "but", "or")]
    return pieces[kept[0] : kept[-1] + 1] if kept else []
