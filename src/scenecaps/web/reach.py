"""Which photos a correction would change, worked out before it is made."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.edits.rules import Rule, applied
from scenecaps.library.library import Snapshot

MAX_TRIED = 300  # records, which take a millisecond or two each


def others_changed(snapshot: Snapshot, rule: Rule, own: int) -> tuple[int, bool]:
    """How many records besides that one the rule changes, and whether that is exact.

    The index does not know that a rule spares an object of which a person has said something.
    """

    def filed(kind: str) -> set[int]:
        words = (word for word in rule.words if word != rule.renamed(word))
        found = [snapshot.search(facets=[f"{kind}:{word}"]).whole for word in words]
        return set(np.concatenate([np.zeros(0, int), *found]).tolist()) - {own}

    guessed = filed("guess")
    if len(likely := guessed | filed("thing")) > MAX_TRIED:
        return len(guessed), rule.new is not None
    return sum(bool(applied(snapshot[number].graph, [rule])[1]) for number in likely), True


def words_in(graphs: Iterable[SceneGraph]) -> list[tuple[str, int]]:
    """Each word that can be renamed, with the number of these records that have it. The commonest first."""
    counts = Counter[str]()
    for graph in graphs:
        tags = [*graph.setting, graph.kind, *(tag for item in graph.objects for tag in item.attributes)]
        labels = [part.label for part in (*graph.objects, *tags) if part and part.label]
        words = map(plain_label, [*labels, *(edge.predicate for edge in graph.relations)])
        counts.update({*words, *(item.name for item in graph.objects if item.name)})
    return sorted(counts.items(), key=lambda one: (-one[1], one[0]))
