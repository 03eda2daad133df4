"""Which of a library's records answer a request, and in which order."""

from collections.abc import Sequence

import numpy as np

from scenecaps.library.search.facets import filed_under
from scenecaps.library.search.index import Index
from scenecaps.library.search.ranking import BANDS, BY_LOOK, Ranked, Ranking


class Results:
    def __init__(
        self, index: Index, query: str, like: np.ndarray | None, facets: Sequence[str], *, flagged: bool
    ) -> None:
        self._index, self._ranking = index, Ranking(index, query) if query.strip() else None
        self.unused = list(dict.fromkeys(self._ranking.unused)) if self._ranking else []
        scores = self._ranking.scores[index.slots] if self._ranking else np.ones(len(index))
        scores = scores * filed_under(index, facets) * (index.records["flagged"] | (not flagged))
        is_whole = scores >= BANDS[BY_LOOK]
        if like is not None:
            cosines = index.cosines(like)[index.slots]
            if blind := int(np.isnan(cosines[is_whole]).sum()):
                self.unused.append(
                    f"{blind:,} records have no image vector to compare; describe --update adds it"
                )
            is_whole &= cosines > 0
            scores = np.where(is_whole, cosines, 0)
        self._scores, self._is_like, self._in_file_order = scores, like is not None, flagged
        self.whole = np.flatnonzero(is_whole)
        """The numbers of the whole matches."""
        self.total = int(np.count_nonzero(scores))
        """With the partial ones."""

    def best(self, start: int, limit: int) -> list[int]:
        """Of equal scores the latest photo comes first, and those without a date stay in the file's order."""
        scores, found = self._scores, np.flatnonzero(self._scores)
        if 0 < start + limit < len(found):
            found = found[scores[found] >= np.partition(scores[found], -start - limit)[-start - limit]]
        taken = self._index.records["taken"][found] * (not self._in_file_order)
        return found[np.lexsort((-taken, -scores[found]))][start : start + limit].tolist()

    def ranked(self, number: int) -> Ranked:
        found = Ranked(1.0, True, "", [], [])
        if self._ranking:
            found = self._ranking.ranked(int(self._index.slots[number]))
        if self._is_like:
            score = round(min(float(self._scores[number]), 1.0), 3)
            return found._replace(score=score, by=list(dict.fromkeys([*found.by, "image"])))
        return found
