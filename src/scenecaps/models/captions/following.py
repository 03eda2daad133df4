"""The steps that come closest to a given text: a reference to learn from, or a record's last caption."""

import re
from functools import lru_cache

from scenecaps.core.graph import plain_label
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition, look_of, name_of
from scenecaps.models.captions.constraint import Constraint
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.moves import Move, Sentence
from scenecaps.models.captions.parts import END, Link, Part, Thing

MAX_MOVES, FAR = 60, 10**6
_TOKEN = re.compile(r"[^\W_]+(?:-[^\W_]+)*|[.](?= +\w)")
_SPELLINGS = {"are": "is", "as": "while", "whilst": "while", "who": "that", "which": "that"}
_ARTICLES = {"a", "an", "the", "another", "his", "her", "their", "its", "some"}


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(plain_label(text))


@lru_cache(maxsize=1 << 15)
def _meanings(word: str) -> frozenset[str]:
    """What a label may be that this word of a text stands for."""
    words, entry = lexicon(), lexicon().noun(word)
    forms = {
        word,
        words.singular(word),
        entry.word.rpartition(" ")[2] if entry else None,
        words.category(word),
    }
    return frozenset({*filter(None, forms), word if is_preposition(word) else progressive(word)})


@lru_cache(maxsize=1 << 15)
def _keys(words: str, is_noun: bool) -> frozenset[str]:
    tokens = _tokens(name_of(words).words if is_noun else words) or [""]
    if is_noun:
        return frozenset({tokens[-1], plain_label(words)})
    word = tokens[tokens[0] in ("is", "are") and len(tokens) > 1]
    return frozenset({word, word if is_preposition(word) else progressive(word)})


class _Follower:
    def __init__(self, constraint: Constraint, text: str) -> None:
        self._constraint, self._words = constraint, _tokens(text)
        self._meanings = list(map(_meanings, self._words))
        self._order = {part: place for place, part in enumerate(constraint.content.parts)}
        self.cursor = 0

    def _find(self, keys: frozenset[str], start: int) -> int:
        return next(
            (at for at in range(start, len(self._words)) if not keys.isdisjoint(self._meanings[at])), FAR
        )

    def _noun(self, state: Sentence, thing: Thing, start: int) -> int:
        keys = _keys(thing.name or thing.label, True)
        if thing in state.named:
            keys |= closed.PRONOUNS.keys()
        elif thing in self._constraint.grammar.traits.groups:
            keys |= {"one", "other", "another"}
        elif any(one.label == thing.label for one in state.named):
            keys |= {"another", "others"} if not self._words[start:].count(thing.label) else set()
        return self._find(keys, start)

    def cost(self, state: Sentence, move: Move) -> tuple[tuple[float, ...], int]:
        """How ill it fits, and where the text then goes on."""
        step, part, cursor = move.step, move.step.part, self.cursor
        if part is None:
            return (FAR, 1), cursor
        if step.kind == "quality" and not move.mood:
            is_there = self._find(_keys(look_of(part.label).words, True), max(cursor - 4, 0)) < cursor
            return (-1 if is_there else FAR, 2), cursor
        if isinstance(part, Thing):
            at = target = (
                self._noun(state, part, cursor)
                if step.kind == "name"
                else self._find(_keys(step.words, True), cursor)
            )
        else:
            at = self._find(_keys(move.text or "and", False), cursor)
            target = (
                self._noun(state, part.object, cursor if move.join == "list" else at + 1)
                if isinstance(part, Link)
                else at
            )
            at = min(at, target - 0.5) if move.join == "list" else at  # type: ignore[assignment]
        if max(at, target) >= FAR:
            is_owed = move.facts & self._constraint.content.required & ~state.told or isinstance(
                state.last and state.last.part, Link
            )
            return (
                FAR,
                0 if is_owed or not state.named else 2,
                target,
                len(move.words),
                len(step.lead),
                self._order[part],
            ), cursor
        gap = {_SPELLINGS.get(word, word) for word in self._words[cursor : int(at) + (move.join == "list")]}
        goes_on = (
            int(at) + 1
            if isinstance(part, Thing)
            else int(at) + len(move.text.split()) - move.text.startswith(("is ", "are "))
        )
        fit = (target, self._misfit(move, gap, int(at)), -move.facts.bit_count(), self._order[part])
        return (at, *fit), cursor if move.join == "list" and isinstance(part, Link) else goes_on

    def _misfit(self, move: Move, gap: set[str], at: int) -> float:
        step, part = move.step, move.step.part
        misfit = sum((word in gap) != (word in move.words) for word in ("and", "with", "while", "there", "."))
        if isinstance(part, Thing):
            lead, word = set(step.lead.split()), self._words[at]
            is_bare = gap.isdisjoint(_ARTICLES)
            misfit += ("the" in gap) != ("the" in (*move.words, *lead))
            misfit += (is_bare != ("bare" in move.words)) + (
                (word in closed.PRONOUNS) != ("it" in move.words)
            )
            misfit += 2 * (lexicon().is_plural(word) != self._constraint.grammar.traits.plural[part])
            return misfit + len(lead - gap) - 0.4 * len(lead & gap) + 0.1 * (word not in step.words)
        is_relative = "that" in gap
        return (
            misfit
            + 2 * (is_relative != ("that" in move.words))
            + (("is" in gap and not is_relative) != ("is" in move.words))
        )


def follow(constraint: Constraint, text: str) -> list[int] | None:
    """Allowed steps that tell what the text does, in its order and with its joiners. None at a dead end."""
    follower, state, plan = _Follower(constraint, text), Sentence(), list[int]()
    for _ in range(MAX_MOVES):
        moves = constraint.moves(state)
        if not moves:
            return None
        costs = {numbers: follower.cost(state, move) for numbers, move in moves.items()}
        numbers = min(costs, key=lambda one: costs[one][0])
        plan += numbers
        if moves[numbers].step is END:
            return plan
        state, follower.cursor = constraint.grammar.after(state, moves[numbers]), costs[numbers][1]
    return None


def spans_of_words(content: Content, text: str) -> dict[Part, tuple[int, int]]:
    """Where a text that points at nothing seems to tell each part."""
    words, spans = list(_TOKEN.finditer(text.lower())), dict[Part, tuple[int, int]]()
    several = {plain_label(thing.label) for thing in content.things if len(thing.objects) > 1}

    def found(label: str, is_noun: bool, start: int = 0, end: int = FAR) -> list[re.Match[str]]:
        keys = _keys(label, is_noun)
        return [one for one in words if start <= one.start() < end and not keys.isdisjoint(_meanings(one[0]))]

    for thing in content.things:
        for word in found(thing.label, True):
            fits = (
                lexicon().is_plural(word[0]) == (len(thing.objects) > 1)
                or lexicon().plural(word[0]) == word[0]
            )
            if fits or plain_label(thing.label) not in several:
                whole = text.lower().endswith(label := plain_label(thing.label), 0, word.end())
                spans.setdefault(thing, (word.end() - len(label), word.end()) if whole else word.span())
    for link in (link for link in content.links if link.subject in spans and link.object in spans):
        if between := found(link.label, False, spans[link.subject][1], spans[link.object][0]):
            spans[link] = between[0].span()
    for quality in content.qualities:
        if quality.owner in spans and (anywhere := found(quality.label, False)):
            spans[quality] = anywhere[0].span()
    return spans
