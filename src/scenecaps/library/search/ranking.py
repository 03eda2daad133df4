"""One order from the graph, the caption and the image vector. docs/search.md gives the method."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from scenecaps.library.search.evidence import Evidence
from scenecaps.library.search.index import Index
from scenecaps.library.search.query import Scene
from scenecaps.library.search.terms import plain

# In log odds of the query against the lexicon's words. Chosen on validation photos.
SURE_LOOK, SOME_LOOK = -1.5, -3.5
LOOK_MIDDLE, LOOK_WIDTH = -2.0, 2.5
LOOK_SHARE = 0.5
BANDS = np.array([0.0, 0.0, 0.4, 0.6, 1.0], np.float32)  # where the scores of each grade begin
NONE, PARTIAL, BY_LOOK, BY_WORDS = range(4)


class Ranked(NamedTuple):
    record: int
    score: float
    whole: bool
    match: str  # in the graph's own words
    by: list[str]  # of "graph", "caption" and "image"
    lacks: list[str]  # the words of the query that a partial match has no ground for


class _Graded:
    def __init__(self, index: Index, scene: Scene, margins: Future[np.ndarray]) -> None:
        self._evidence, self._things = Evidence(index, scene), len(scene.things)
        parts, self._margins = self._evidence.parts, margins.result()
        words = (
            sum(part.weight * part.value for part in parts) / sum(part.weight for part in parts)
            if parts
            else np.ones(len(index))
        )
        look = 0.5 + 0.5 * np.tanh((self._margins - LOOK_MIDDLE) / (2 * LOOK_WIDTH))
        blend = np.where(np.isnan(look), words, (1 - LOOK_SHARE) * words + LOOK_SHARE * look)
        # A broader label is a ground only where no image vector speaks against it.
        is_blind = np.isnan(self._margins)
        things = [part.is_named | (is_blind & (part.value > 0)) for part in parts if part.is_needed]
        has_things = (
            _all(things, len(index))
            & (np.any([part.is_named for part in parts], axis=0) | is_blind)
            & (words > 0)
        )
        looks_whole = (self._margins >= SURE_LOOK) & (
            len(parts) == len(scene.things)
        )  # it misses who does what
        grades = [
            is_whole(self._evidence, len(index)),
            looks_whole,
            has_things | (self._margins >= SOME_LOOK),
        ]
        self.grade = np.select(grades, [BY_WORDS, BY_LOOK, PARTIAL], NONE)
        self.scores = BANDS[self.grade] + (BANDS[self.grade + 1] - BANDS[self.grade]) * blend.clip(
            0.003, 0.997
        )

    def ranked(self, record: int) -> Ranked:
        parts, match = self._evidence.parts, self._evidence.in_words(record)
        grounds = {
            "graph": bool(match),
            "caption": any(part.in_caption[record] for part in parts),
            "image": self._margins[record] >= SOME_LOOK,
        }
        whole = bool(self.grade[record] > PARTIAL)
        things, links = parts[: self._things], parts[self._things :]
        lacks = [one.words for one in things if not (one.in_graph[record] or one.in_caption[record])]
        lacks = [] if whole else lacks + [one.words for one in links if not one.value[record]]
        by = [name for name, holds in grounds.items() if holds]
        return Ranked(record, round(float(self.scores[record]), 3), whole, match, by, lacks)


def is_whole(evidence: Evidence, size: int) -> np.ndarray:
    return _all([part.in_graph | part.in_caption for part in evidence.parts], size)


def _all(tests: list[np.ndarray], size: int) -> np.ndarray:
    return np.logical_and.reduce([np.ones(size, bool), *tests])


def rank(index: Index, text: str, start: int, limit: int) -> Iterator[Ranked]:
    """Whole matches, and then partial ones."""
    query = index.parser.parse(text)
    with ThreadPoolExecutor(2) as beside:
        looks = [beside.submit(index.margins, scene.text) for scene in query.wanted]
        unwanted = [is_whole(Evidence(index, scene, reads=False), len(index)) for scene in query.unwanted]
        graded = [_Graded(index, scene, look) for scene, look in zip(query.wanted, looks, strict=True)]
    scores = np.max([one.scores for one in graded], axis=0) * _all([~one for one in unwanted], len(index))
    # "No parking" and "keep off the grass" are no scenes, so several words are also looked for as they stand.
    words = plain.__wrapped__(text).split()
    is_written = index.written(words if len(words) > 1 else []) > 0
    scores = np.where(is_written, BANDS[-1], scores)
    found = np.flatnonzero(scores > 0)
    if len(found) > start + limit:
        found = found[scores[found] >= np.partition(scores[found], -start - limit)[-start - limit]]
    for record in found[np.argsort(-scores[found], kind="stable")][start : start + limit].tolist():
        if is_written[record]:
            yield Ranked(record, float(scores[record]), True, f'"{" ".join(words)}"', ["graph"], [])
        else:
            yield max(graded, key=lambda one: one.scores[record]).ranked(record)
