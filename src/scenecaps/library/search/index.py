"""All of a library's segments as columns of numbers, so that a query is a few passes over arrays."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from scenecaps.library.search import looks
from scenecaps.library.search.query import Parser
from scenecaps.library.search.rows import OWNERS
from scenecaps.library.search.segments import Segment

LEAST = 1e-3  # a part with the score 0 is still there


class Table:
    """Rows of a word, a score, an owner and a target, in the order of their owners."""

    def __init__(self, segments: Sequence[Segment], name: str) -> None:
        numbers: dict[str, int] = {}
        parts = [one.tables[name] for one in segments]
        renumbered = (
            np.array([numbers.setdefault(word, len(numbers)) for word in one.words[name]], np.int32)
            for one in segments
        )
        self.word = np.concatenate(
            [new[part["word"]] for new, part in zip(renumbered, parts, strict=True)]
        ).astype(np.intp)
        self.numbers, self.words = numbers, list(numbers)
        starts = np.cumsum([0, *(len(one.tables[OWNERS[name]]) for one in segments[:-1])]).repeat(
            list(map(len, parts))
        )
        rows = np.concatenate(parts)
        self.score, self.owner = rows["score"].clip(LEAST), rows["owner"] + starts
        self.target = rows["target"] + starts * (name == "edges")

    def __len__(self) -> int:
        return len(self.word)

    def rows_of(self, likenesses: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """From a likeness for each word: the rows that have any, and theirs."""
        values = np.array(likenesses, np.float32)
        rows = np.flatnonzero((values > 0).take(self.word)) if values.any() else np.zeros(0, np.intp)
        return rows, values[self.word[rows]]

    def owned_by(self, owner: int) -> Iterator[tuple[str, int]]:
        """Each row's word and target."""
        rows = range(*self.owner.searchsorted([owner, owner + 1]))
        return ((self.words[self.word[row]], int(self.target[row])) for row in rows)


class Index:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self._segments = segments
        counts = [len(one.tables["records"]) for one in segments]
        self.records = np.concatenate([one.tables["records"] for one in segments])
        self.records["offset"] += np.cumsum([0, *(one.size for one in segments[:-1])]).repeat(counts)
        self._lengths, self._rivals = self.records["length"].copy(), self.records["rivals"].copy()
        self.has_vectors = any(len(one.vectors) for one in segments)
        self._vectors = list(zip((one.vectors for one in segments), counts, strict=True))
        firsts = np.cumsum([1, *(one.lines for one in segments)]).tolist()
        self.problems = [
            (first + line, cause)
            for first, one in zip(firsts, segments, strict=False)
            for line, cause in one.problems
        ]

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {name: Table(self._segments, name) for name in OWNERS}

    @cached_property
    def parser(self) -> Parser:
        words = {name: table.numbers for name, table in self.tables.items()}
        return Parser({*words["nodes"], *words["names"]}, words["attributes"], words["edges"])

    def written(self, words: Sequence[str]) -> np.ndarray:
        """[records]: the score of the writing that has these words in a row, or 0."""
        table, scores = self.tables["writing"], np.zeros(len(self), np.float32)
        if words and all(word in table.numbers for word in words):
            rows = np.flatnonzero(
                table.word[: max(len(table) - len(words) + 1, 0)] == table.numbers[words[0]]
            )
            for step, word in enumerate(words):
                is_next = table.word[rows + step] == table.numbers[word]
                rows = rows[is_next & (table.owner[rows + step] == table.owner[rows])]
            np.maximum.at(scores, table.owner[rows], table.score[rows])
        return scores

    def margins(self, text: str) -> np.ndarray:
        """Each photo's log odds of this text against the lexicon's words. NaN without a vector."""
        if not (self.has_vectors and text):
            return np.full(len(self), np.nan, np.float32)
        logits = looks.products(self._vectors, looks.query_vector(text)) / self._lengths
        return logits - self._rivals
