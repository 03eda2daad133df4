"""Beam search and sampling for either head, in NumPy around the network's two calls."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from scenecaps.models.runtimes import Network

END = 0  # the first word of every vocabulary; it also stands before a caption's first step
TIE_BREAK = 1e-4  # equal parts then rank the same in any batch, whatever its rounding
Plan = tuple[int, ...]  # positions among the logits


class Rules(Protocol):
    """The search only hands a state back."""

    def allowed(self, state: Any, /) -> Sequence[int] | np.ndarray: ...

    def after(self, state: Any, step: int, /) -> Any: ...


RulesT = TypeVar("RulesT", bound=Rules)


class Problem(NamedTuple, Generic[RulesT]):
    """The search for one graph's caption."""

    rules: RulesT
    start: Any
    most: int  # steps, with the end
    # Without a bias, the allowed steps share all the probability. With one, a step has the network's own
    # log probability plus its bias, and minus infinity forbids it.
    bias: np.ndarray | None = None

    def allowed(self, state: Any) -> np.ndarray:
        steps = np.asarray(self.rules.allowed(state), np.int64)
        return steps if self.bias is None else steps[np.isfinite(self.bias[steps])]

    def logits(self, row: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        return row[allowed] - TIE_BREAK * allowed if self.bias is None else row[allowed]

    def scores(self, row: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        if self.bias is None:
            return _log_softmax(self.logits(row, allowed))
        return (_log_softmax(row) + self.bias)[allowed]


class Draft(NamedTuple):
    graph: int
    state: Any
    score: float = 0.0
    steps: Plan = ()
    row: int = 0  # of the network's state
    sample: int = 0  # which of its graph's


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


class _Decoding:
    def __init__(
        self, network: Network, inputs: Sequence[np.ndarray], problems: Sequence[Problem[Any]]
    ) -> None:
        self._network, self._encoded, self._problems = network, network("encode", *inputs), problems
        self._state = np.zeros((4, 1, self._encoded[-1].shape[1] // 4), np.float32)  # the gates are [B, 4D]

    def choices(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, np.ndarray, np.ndarray]]:
        """Each draft that can go on, with the logits of all steps and the allowed steps."""
        previous = np.array([draft.steps[-1] if draft.steps else END for draft in drafts])
        graphs = np.array([draft.graph for draft in drafts])
        state = self._state[:, [draft.row for draft in drafts]]
        logits, self._state = self._network("step", previous, graphs, state, *self._encoded)
        for row, draft in enumerate(drafts):
            problem = self._problems[draft.graph]
            if len(draft.steps) < problem.most and len(allowed := problem.allowed(draft.state)):
                yield draft._replace(row=row), logits[row], allowed

    def extended(self, draft: Draft, step: int, score: float) -> Draft:
        state = self._problems[draft.graph].rules.after(draft.state, step)
        return Draft(draft.graph, state, score, (*draft.steps, step), draft.row, draft.sample)


def beam_search(
    network: Network,
    inputs: Sequence[np.ndarray],
    problems: Sequence[Problem[Any]],
    width: int,
    length_penalty: float,
) -> list[Plan | None]:
    """Each graph's best steps, without the end, or None where no beam came to a place where it may end."""
    decoding = _Decoding(network, inputs, problems)
    finished: list[list[tuple[float, Plan]]] = [[] for _ in problems]
    passed: list[list[tuple[float, Plan]]] = [[] for _ in problems]  # for a beam that never chooses to end
    drafts = [Draft(graph, problem.start) for graph, problem in enumerate(problems)]
    while drafts:
        candidates: dict[int, list[tuple[float, int, Draft]]] = {}
        for draft, logits, allowed in decoding.choices(drafts):
            scores = draft.score + problems[draft.graph].scores(logits, allowed)
            passed[draft.graph] += [(score, draft.steps) for score in scores[allowed == END].tolist()]
            best = np.argpartition(-scores, min(width, len(scores)) - 1)[:width]
            candidates.setdefault(draft.graph, []).extend(
                (float(scores[place]), int(allowed[place]), draft) for place in sorted(best)
            )
        drafts = []
        for graph, found in candidates.items():
            for score, step, draft in sorted(found, key=lambda one: -one[0])[: width - len(finished[graph])]:
                if step == END:
                    finished[graph].append((score / (len(draft.steps) + 1) ** length_penalty, draft.steps))
                else:
                    drafts.append(decoding.extended(draft, step, score))
    return [max(ends or stops)[1] if stops else None for ends, stops in zip(finished, passed, strict=True)]


def sample(
    network: Network,
    inputs: Sequence[np.ndarray],
    problems: Sequence[Problem[Any]],
    generators: Sequence[np.random.Generator],
    count: int,
    temperature: float,
) -> list[list[Plan]]:
    """`count` random captions of each graph; greedy at temperature 0. A whole one closes with the end."""
    decoding = _Decoding(network, inputs, problems)
    drawn: list[list[Plan]] = [[()] * count for _ in problems]
    drafts = [
        Draft(graph, one.start, sample=place) for graph, one in enumerate(problems) for place in range(count)
    ]
    while drafts:
        choices, drafts = decoding.choices(drafts), []
        for draft, row, allowed in choices:
            logits = problems[draft.graph].logits(row, allowed)
            place = _draw(logits / temperature, generators[draft.graph]) if temperature else logits.argmax()
            draft = decoding.extended(draft, int(allowed[place]), 0.0)
            drawn[draft.graph][draft.sample] = draft.steps
            if draft.steps[-1] != END:
                drafts.append(draft)
    return drawn


def _draw(logits: np.ndarray, generator: np.random.Generator) -> int:
    """With one random number, however long the vocabulary."""
    totals = np.exp(logits - logits.max()).cumsum(dtype=np.float64)
    return int(totals[:-1].searchsorted(generator.random() * totals[-1], side="right"))
