"""Browsing: the photos that are filed under a date, a person, a place or a thing, and how many there are."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from scenecaps.library.search.index import Index

KINDS = ("year", "month", "person", "country", "region", "town", "keyword", "thing")
_DATES = ("year", "month")


def filed_under(index: Index, facets: Iterable[str]) -> np.ndarray:
    """[records]: whether each is under all of these, such as "year:2019" and "person:Emma"."""
    fits = np.ones(index.size, bool)
    for facet in facets:
        fits &= np.bincount(index.table("facets").owners_of(facet), minlength=index.size) > 0
    return fits[index.slots]


def counted(index: Index, numbers: np.ndarray, most: int) -> dict[str, list[tuple[str, int]]]:
    """Each kind's values among these records: all dates, latest first, and the commonest of the rest."""
    table, found = index.table("facets"), defaultdict(list)
    copies = np.bincount(index.slots[numbers], minlength=index.size)
    totals = np.bincount(table.word, copies[table.owner], len(table.words))
    for word in np.flatnonzero(totals).tolist():
        kind, _, value = table.words[word].partition(":")
        found[kind].append((value, int(totals[word])))
    return {
        kind: sorted(found[kind], reverse=True)
        if kind in _DATES
        else sorted(found[kind], key=lambda one: (-one[1], one[0]))[:most]
        for kind in KINDS
    }
