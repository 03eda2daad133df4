"""The grammar's moves as the network's steps: first the joiners that choose a move, and then its pointer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scenecaps.models.captions.content import Content
from scenecaps.models.captions.grammar import Grammar
from scenecaps.models.captions.moves import Move, Sentence
from scenecaps.models.captions.parts import END, Step

Numbers = tuple[int, ...]


class State(NamedTuple):
    sentence: Sentence = Sentence()
    begun: Numbers = ()  # the joiners of a move so far


class Constraint:
    """Steps are given by their positions in `steps`."""

    def __init__(
        self, content: Content, steps: Sequence[Step], pairs: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.content, self.steps, self.grammar = content, steps, Grammar(content, steps, pairs)
        self._numbers = {step: number for number, step in enumerate(steps)}
        self._joiners = {step.words: number for number, step in enumerate(steps) if not step.part}
        self._moves: dict[Sentence, dict[Numbers, Move]] = {}

    def moves(self, sentence: Sentence) -> dict[Numbers, Move]:
        """A model that lacks a joiner gets the plainest of the moves that it cannot tell apart."""
        if sentence not in self._moves:
            found = self._moves[sentence] = {}
            for move in self.grammar.moves(sentence):
                words = (self._joiners[word] for word in move.words if word in self._joiners)
                found.setdefault((*words, self._numbers[move.step]), move)
        return self._moves[sentence]

    def allowed(self, state: State) -> list[int]:
        length = len(state.begun)
        return list(
            dict.fromkeys(one[length] for one in self.moves(state.sentence) if one[:length] == state.begun)
        )

    def after(self, state: State, number: int) -> State:
        move = self.moves(state.sentence).get(begun := (*state.begun, number))
        return State(self.grammar.after(state.sentence, move)) if move else state._replace(begun=begun)

    def made(self, plan: Sequence[int]) -> Iterator[Move]:
        """The moves of a plan, but for its end."""
        state = State()
        for number in plan:
            move = self.moves(state.sentence).get((*state.begun, number))
            if move and move.step is not END:
                yield move
            state = self.after(state, number)
