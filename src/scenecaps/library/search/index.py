"""A library's segments as columns of numbers, so that a query is a few passes over arrays.

An array of [slots] has a value for each line that is stored, and `Index.slots` picks those of the records.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.library.search import looks
from scenecaps.library.search.query import Parser
from scenecaps.library.search.rows import OWNERS
from scenecaps.library.search.segments import RECORD, Segment
from scenecaps.library.search.store import SLOTS, Contents, Store
from scenecaps.library.search.texts import JOINT

LEAST = 1e-3  # a part with the score 0 is still there


class Table:
    """Rows of a word, a score, an owner and a target, in the order of their owners."""

    def __init__(self, segments: Sequence[Segment], name: str) -> None:
        numbers: dict[str, int] = {}
        parts = [one.tables[name] for one in segments]
        total, start, first_owner = sum(map(len, parts)), 0, 0
        self.word, self.owner, self.target = np.empty((3, total), np.intp)
        self.score = np.empty(total, np.float32)
        for segment, part in zip(segments, parts, strict=True):  # each stays in the CPU's cache
            own = slice(start, start := start + len(part))
            renumbered = [numbers.setdefault(word, len(numbers)) for word in segment.words[name]]
            np.array(renumbered, np.intp).take(part["word"], out=self.word[own], mode="clip")
            np.maximum(part["score"], LEAST, out=self.score[own])
            np.add(part["owner"], first_owner, out=self.owner[own])
            np.add(part["target"], first_owner * (name == "edges"), out=self.target[own])
            first_owner += len(segment.tables[OWNERS[name]])
        self.numbers, self.words = numbers, list(numbers)

    def __len__(self) -> int:
        return len(self.word)

    def rows_of(self, likenesses: Sequence[float] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From a likeness for each word: the rows that have any, and theirs."""
        values = np.array(likenesses, np.float32)
        rows = np.flatnonzero((values > 0).take(self.word)) if values.any() else np.zeros(0, np.intp)
        return rows, values[self.word[rows]]

    def owners_of(self, word: str) -> np.ndarray:
        return self.owner[self.word == self.numbers[word]] if word in self.numbers else np.zeros(0, np.intp)

    def owned_by(self, owner: int) -> Iterator[tuple[str, int]]:
        """Each row's word and target."""
        rows = range(*self.owner.searchsorted([owner, owner + 1]))
        return ((self.words[self.word[row]], int(self.target[row])) for row in rows)


class Index:
    def __init__(self, contents: Contents, store: Store) -> None:
        self._store, self.segments = store, list(contents.segments.values())
        counts = np.array([len(one.tables["records"]) for one in self.segments], np.intp)
        self._ids, self._starts = np.array([*contents.segments], np.int64), counts.cumsum() - counts
        self._vectors = list(zip((one.vectors for one in self.segments), counts.tolist(), strict=True))
        self.stored = np.concatenate([np.zeros(0, RECORD), *(one.tables["records"] for one in self.segments)])
        self.size = len(self.stored)
        order = self.stored["hash"].argsort()
        slots = order[self.stored["hash"][order].searchsorted(contents.lines["hash"])]
        is_record = self.stored["is_record"][slots]
        self.slots, self.offsets = slots[is_record], contents.lines["offset"][is_record]
        self.records = self.stored[self.slots]
        self.is_live = np.bincount(self.slots, minlength=self.size) > 0
        self._lengths, self._rivals = self.stored["length"].copy(), self.stored["rivals"].copy()
        self.has_vectors = any(len(one.vectors) for one in self.segments)
        causes = {
            start + slot: cause
            for start, one in zip(self._starts.tolist(), self.segments, strict=True)
            for slot, cause in one.problems
        }
        others = zip(contents.lines["number"][~is_record].tolist(), slots[~is_record].tolist(), strict=True)
        self.problems = [(line, causes[slot]) for line, slot in others if slot in causes]
        self.table = cache(lambda name: Table(self.segments, name))
        self.having = lru_cache(maxsize=128)(self._having)

    def __len__(self) -> int:
        return len(self.slots)

    @cached_property
    def parser(self) -> Parser:
        words = {name: self.table(name).numbers for name in ("nodes", "names", "attributes", "edges")}
        return Parser(words["nodes"], words["names"], words["attributes"], words["edges"])

    @cached_property
    def keys(self) -> list[str]:
        """Those of the owner's own sentences."""
        return [word.replace(JOINT, " ") for word in self.table("keys").words]

    def _having(self, match: str) -> np.ndarray:
        """[slots]: whether a record's texts fit this query of FTS5's."""
        ((listed,),) = self._rows("SELECT group_concat(rowid, ' ') FROM texts WHERE texts MATCH ?", match)
        found = np.zeros(self.size + 1, bool)
        found[self._slots_of(np.fromstring(listed or "", np.int64, sep=" "))] = True
        return found[:-1] & self.is_live

    def keys_where(self, match: str) -> Iterator[tuple[int, list[str]]]:
        """Each slot that fits, with the tokens of its `keys`."""
        rows = self._rows("SELECT rowid, keys FROM texts WHERE texts MATCH ?", match)
        slots = self._slots_of(np.array([number for number, _ in rows], np.int64)).tolist()
        return ((slot, keys.split()) for slot, (_, keys) in zip(slots, rows, strict=True) if slot >= 0)

    def _rows(self, query: str, match: str) -> list[tuple]:
        try:
            with self._store.connection() as index:
                return index.execute(query, [match]).fetchall()
        except sqlite3.Error as error:
            raise ScenecapsError(
                f"the library's index cannot be read: {explain(error)}; try again"
            ) from error

    def _slots_of(self, rows: np.ndarray) -> np.ndarray:
        """It is -1 for a row that another program has added meanwhile."""
        if not len(self._ids):
            return np.full(len(rows), -1)
        segment = self._ids.searchsorted(rows // SLOTS).clip(max=len(self._ids) - 1)
        slots = self._starts[segment] + rows % SLOTS
        return np.where((self._ids[segment] == rows // SLOTS) & (slots < self.size), slots, -1)

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        """[slots]: with each photo's image vector. NaN without one."""
        return looks.products(self._vectors, vector) / self._lengths

    def margins(self, text: str) -> np.ndarray:
        """[slots]: each photo's log odds of this text against the lexicon's words. NaN without a vector."""
        if not (self.has_vectors and text):
            return np.full(self.size, np.nan, np.float32)
        return looks.SHARPNESS * self.cosines(looks.query_vector(text)) - self._rivals
