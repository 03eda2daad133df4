"""One order from the graph, the words and the image vector. docs/search.md gives the method."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from scenecaps.library.search.dates import Span
from scenecaps.library.search.evidence import Evidence
from scenecaps.library.search.index import Index
from scenecaps.library.search.query import Query, Scene
from scenecaps.library.search.terms import plain_text
from scenecaps.library.search.texts import ALL, PROPER, SHOWN, any_of
from scenecaps.library.search.wording import GROUNDS

# In log odds of the query against the lexicon's words. Chosen on validation photos.
SURE_LOOK, SOME_LOOK = -1.5, -3.5
LOOK_MIDDLE, LOOK_WIDTH = -2.0, 2.5
LOOK_SHARE = 0.5
SHOWS_LOOK = 1.0  # by which "purple bus" beats "bus" on a photo that is left out for it
BANDS = np.array([0.0, 0.0, 0.4, 0.6, 1.0], np.float32)  # where the scores of each grade begin
NONE, PARTIAL, BY_LOOK, BY_WORDS = range(4)


class Ranked(NamedTuple):
    score: float
    whole: bool
    match: str  # in the graph's own words
    by: list[str]  # of "graph", "caption", "image", "date", "place", "tags" and "path"
    lacks: list[str]  # the words of the query that a partial match has no ground for


class _Graded:
    """Its arrays are [slots]."""

    def __init__(self, index: Index, scene: Scene, margins: Future[np.ndarray]) -> None:
        self.evidence, self._things, size = Evidence(index, scene), len(scene.things), index.size
        parts, self._margins = self.evidence.parts, margins.result()
        words = (
            sum(part.weight * part.value for part in parts) / sum(part.weight for part in parts)
            if parts
            else np.ones(size, np.float32)
        )
        look = 0.5 + 0.5 * np.tanh((self._margins - LOOK_MIDDLE) / (2 * LOOK_WIDTH))
        # A broader label is a ground only where no image vector speaks against it.
        is_blind = np.isnan(self._margins)
        blend = np.where(is_blind, words, (1 - LOOK_SHARE) * words + LOOK_SHARE * look)
        things = [part.is_named | (is_blind & (part.value > 0)) for part in parts if part.is_needed]
        has_things = (
            _all(things, size) & (np.any([part.is_named for part in parts], axis=0) | is_blind) & (words > 0)
        )
        has_proper = _all([part.is_named for part in parts if part.is_proper], size)
        looks_whole = (self._margins >= SURE_LOOK) & _all(
            [one.is_met for one in parts if not one.shows], size
        )
        grades = [
            _all([part.is_met for part in parts], size),
            has_proper & looks_whole,
            has_proper & (has_things | (self._margins >= SOME_LOOK)),
        ]
        self.grade = np.select(grades, [BY_WORDS, BY_LOOK, PARTIAL], NONE)
        self.scores = BANDS[self.grade] + (BANDS[self.grade + 1] - BANDS[self.grade]) * blend.clip(
            0.003, 0.997
        )

    def ranked(self, slot: int) -> Ranked:
        parts, (match, grounds) = self.evidence.parts, self.evidence.in_words(slot)
        whole = bool(self.grade[slot] > PARTIAL)
        things, links = parts[: self._things], parts[self._things :]
        lacks = [one.words for one in things if not one.is_met[slot]]
        lacks += [one.words for one in links if not one.is_met[slot]]
        by = [*grounds, *["image"] * bool(self._margins[slot] >= SOME_LOOK)]
        return Ranked(float(self.scores[slot]), whole, match, by, [] if whole else lacks)


class Ranking:
    def __init__(self, index: Index, text: str) -> None:
        self._index, self._query = index, index.parser.parse(text)
        query, self.unused = self._query, list(self._query.unused)
        with ThreadPoolExecutor(1) as beside:
            looks = [beside.submit(index.margins, self._pictured(scene)) for scene in query.wanted]
            is_allowed = self._dated(query.dates) & self._quoted(query)
            is_allowed &= ~np.any([np.zeros(index.size, bool), *map(self._left_out, query.unwanted)], axis=0)
            self._graded = [_Graded(index, *one) for one in zip(query.wanted, looks, strict=True)]
        for words in (words for one in self._graded for words in one.evidence.unknown):
            how = (
                "so only the pictures' looks were compared with it"
                if index.has_vectors
                else "so it finds nothing"
            )
            self.unused.append(f'no record has the word "{words}", {how}')
        self._by_parts = (
            np.max([np.zeros(index.size), *(one.scores for one in self._graded)], axis=0) * is_allowed
        )
        self.scores = np.maximum(self._by_parts, self._as_it_stands(query))
        """[slots], and 0 for no match."""

    def _pictured(self, scene: Scene) -> str:
        """The text for the image's side. Nobody can tell Emma or Cornwall from their names."""
        typed = self._query.typed
        words = [
            one
            for one in scene.text.split()
            if not self._index.parser.is_unknown(one) or not self._is_proper(one)
        ]
        words = words[: len(words) - sum(self._index.parser.is_idle(one) for one in words[-1:])]
        return " ".join(typed.get(word, word) for word in words)

    def _is_proper(self, word: str) -> bool:
        return bool(self._index.having(any_of(PROPER, [word])).any())

    def _left_out(self, scene: Scene) -> np.ndarray:
        index, evidence = self._index, Evidence(self._index, scene, is_unwanted=True)
        self.unused += [
            f'no record has the word "{one}", so it leaves nothing out' for one in evidence.unknown
        ]
        found = _all([part.is_met for part in evidence.parts], index.size)
        if scene.without_look:  # most graphs do not say a thing's colour
            found |= index.margins(self._pictured(scene)) - index.margins(scene.without_look) > SHOWS_LOOK
        return found

    def _dated(self, spans: list[Span]) -> np.ndarray:
        """A date may be written or a keyword, too. A file's name counts only where there is no date."""
        index, taken = self._index, self._index.stored["taken"]

        def holds(span: Span) -> np.ndarray:
            words = [] if span.is_open else [plain_text(span.words)]
            named = index.having(any_of(["own", "writing"], words))
            return span.holds(taken) | named | (index.having(any_of(["path"], words)) & (taken == 0))

        if spans and not index.records["taken"].any():
            self.unused.append(
                f'no record has a date for "{spans[0].words}"; describe --out reads it from the photos'
            )
        wanted = [holds(one) for one in spans if one.is_wanted and not one.is_open]
        others = [holds(one) == one.is_wanted for one in spans if one.is_open or not one.is_wanted]
        return _all([*others, *([np.any(wanted, axis=0)] if wanted else [])], index.size)

    def _quoted(self, query: Query) -> np.ndarray:
        having = self._index.having
        return _all(
            [having(any_of(ALL, [words])) == is_wanted for words, is_wanted in query.quoted], self._index.size
        )

    def _as_it_stands(self, query: Query) -> np.ndarray:
        """ "No parking" and "picture" are no scenes, so the words are also looked for in a row."""
        if not query.words:
            return np.zeros(self._index.size)
        is_whole = " " in query.words or not query.wanted
        scores = self._index.having(any_of(ALL, [query.words])) * (BANDS[BY_WORDS] if is_whole else 0.001)
        return np.where(self._index.having(any_of(["writing"], [query.words])) & is_whole, BANDS[-1], scores)

    def ranked(self, slot: int) -> Ranked:
        query, score = self._query, round(float(self.scores[slot]), 3)
        if self.scores[slot] > self._by_parts[slot]:
            found = Ranked(score, bool(self.scores[slot] >= BANDS[BY_LOOK]), "", [], [])
            phrases = [query.words]
        else:
            found = max(self._graded, key=lambda one: one.scores[slot]).ranked(slot)
            phrases = [words for words, is_wanted in query.quoted if is_wanted]
        by = [*found.by, *(one for words in phrases for one in self._grounds(words, slot))]
        taken = self._index.stored["taken"][slot : slot + 1]
        by += ["date"] * any(span.is_wanted and span.holds(taken)[0] for span in query.dates)
        match = "; ".join(filter(None, [found.match, *(f'"{words}"' for words in phrases)]))
        return found._replace(score=score, match=match, by=list(dict.fromkeys(by)))

    def _grounds(self, words: str, slot: int) -> Iterator[str]:
        return (GROUNDS[one] for one in (*SHOWN, *ALL) if self._index.having(any_of([one], [words]))[slot])


def _all(tests: list[np.ndarray], size: int) -> np.ndarray:
    return np.logical_and.reduce([np.ones(size, bool), *tests])
