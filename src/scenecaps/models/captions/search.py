"""Beam search and sampling under the constraint, in NumPy around the network's two calls."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from scenecaps.models.captions.constraint import Constraint, State
from scenecaps.models.captions.inputs import Inputs
from scenecaps.models.captions.parts import END, JOINERS

_END = JOINERS.index(END)
TIE_BREAK = 1e-4  # equal parts then rank the same in any batch, whatever its rounding


class Runtime(Protocol):
    def encode(self, inputs: Inputs) -> Any: ...

    def step(
        self, previous: np.ndarray, graphs: np.ndarray, state: np.ndarray | None, encoded: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Logits, [captions, steps], and the state, [4, captions, width]. It is None at the start."""


class Draft(NamedTuple):
    graph: int
    score: float = 0.0
    steps: tuple[int, ...] = ()
    state: State = State()
    row: int = 0  # of the network's state
    sample: int = 0  # which of its graph's


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


class _Decoding:
    def __init__(
        self, runtime: Runtime, inputs: Inputs, constraints: Sequence[Constraint], most: int
    ) -> None:
        self._runtime, self._encoded, self._constraints = runtime, runtime.encode(inputs), constraints
        self._state: np.ndarray | None = None
        self._most = [most + 2 * one.content.required.bit_count() for one in constraints]

    def choices(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, list[int], np.ndarray]]:
        """Each draft that can go on, with its allowed steps and their logits."""
        previous = np.array([draft.steps[-1] if draft.steps else _END for draft in drafts])
        state = None if self._state is None else self._state[:, [draft.row for draft in drafts]]
        graphs = np.array([draft.graph for draft in drafts])
        logits, self._state = self._runtime.step(previous, graphs, state, self._encoded)
        logits = logits - TIE_BREAK * np.arange(logits.shape[1], dtype=np.float32)
        for row, draft in enumerate(drafts):
            allowed = self._constraints[draft.graph].allowed(draft.state)
            if allowed and len(draft.steps) < self._most[draft.graph]:
                yield draft._replace(row=row), allowed, logits[row, allowed]

    def extended(self, draft: Draft, step: int, score: float) -> Draft:
        state = self._constraints[draft.graph].after(draft.state, step)
        return Draft(draft.graph, score, (*draft.steps, step), state, draft.row, draft.sample)


def beam_search(
    runtime: Runtime,
    inputs: Inputs,
    constraints: Sequence[Constraint],
    width: int,
    most: int,
    length_penalty: float,
) -> list[tuple[int, ...] | None]:
    """Each graph's best steps, or None where no beam meets the constraint."""
    decoding = _Decoding(runtime, inputs, constraints, most)
    finished: list[list[tuple[float, tuple[int, ...]]]] = [[] for _ in constraints]
    drafts = [Draft(graph) for graph in range(len(constraints))]
    while drafts:
        candidates: dict[int, list[tuple[float, int, Draft]]] = {}
        for draft, allowed, logits in decoding.choices(drafts):
            scores = (draft.score + _log_softmax(logits)).tolist()
            candidates.setdefault(draft.graph, []).extend(
                zip(scores, allowed, [draft] * len(allowed), strict=True)
            )
        drafts = []
        for graph, found in candidates.items():
            for score, step, draft in sorted(found, key=lambda one: -one[0])[: width - len(finished[graph])]:
                if step == _END:
                    finished[graph].append((score / (len(draft.steps) + 1) ** length_penalty, draft.steps))
                else:
                    drafts.append(decoding.extended(draft, step, score))
    return [max(found)[1] if found else None for found in finished]


def sample(
    runtime: Runtime,
    inputs: Inputs,
    constraints: Sequence[Constraint],
    generators: Sequence[np.random.Generator],
    count: int,
    most: int,
    temperature: float,
) -> list[list[tuple[int, ...]]]:
    """`count` random captions of each graph. One that met the constraint has the end as its last step."""
    decoding = _Decoding(runtime, inputs, constraints, most)
    drawn: list[list[tuple[int, ...]]] = [[()] * count for _ in constraints]
    drafts = [Draft(graph, sample=place) for graph in range(len(constraints)) for place in range(count)]
    while drafts:
        choices, drafts = decoding.choices(drafts), []
        for draft, allowed, logits in choices:
            noise = generators[draft.graph].gumbel(size=len(allowed)) if len(allowed) > 1 else 0
            draft = decoding.extended(draft, allowed[np.argmax(logits + temperature * noise)], 0.0)
            drawn[draft.graph][draft.sample] = draft.steps
            if draft.steps[-1] != _END:
                drafts.append(draft)
    return drawn
