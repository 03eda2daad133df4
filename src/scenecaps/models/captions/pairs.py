"""Which things people join by "with": a table with a lamp, but no plate with a table."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon

MIN_COUNT, MIN_SHARE = 3, 0.15  # of the captions that name both


def _kind(label: str | None) -> str:
    entry = lexicon().noun(label)
    return lexicon().category(label) or (entry.word if entry else plain_label(label or ""))


def go_together(pairs: Mapping[str, Sequence[str]], head: str, other: str) -> bool:
    return _kind(other) in pairs.get(_kind(head), ())


def pairs_in(graphs: Iterable[SceneGraph]) -> dict[str, list[str]]:
    """From the parses of people's captions."""
    joined, named = Counter[tuple[str, str]](), Counter[tuple[str, ...]]()
    for graph in graphs:
        kinds = {item.id: _kind(item.label) for item in graph.objects}
        named.update(permutations(set(kinds.values()), 2))
        edges = (edge for edge in graph.relations if edge.predicate == "with")
        joined.update({(kinds[edge.subject], kinds[edge.object]) for edge in edges})
    pairs: dict[str, list[str]] = {}
    for (head, other), count in sorted(joined.items()):
        if head != other and count >= max(MIN_COUNT, MIN_SHARE * named[head, other]):
            pairs.setdefault(head, []).append(other)
    return pairs
