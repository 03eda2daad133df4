"""Triplet types: a relation's three labels, whatever its boxes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from scenecaps.core.graph import SceneGraph, plain_label

Triplet = tuple[str, str, str]
"""Subject label, predicate and object label, each after `plain_label`."""


# A benchmark repeats a few hundred words millions of times; the cache also makes them share memory.
@lru_cache(maxsize=2**16)
def word(label: str | None) -> str:
    return plain_label(label or "")


def triplet_types(graph: SceneGraph) -> list[Triplet]:
    labels = {item.id: word(item.label) for item in graph.objects}
    return [(labels[edge.subject], word(edge.predicate), labels[edge.object]) for edge in graph.relations]


@dataclass(frozen=True)
class SeenTriplets:
    """The triplet types of a training set."""

    triplets: frozenset[Triplet]

    @classmethod
    def of(cls, graphs: Iterable[SceneGraph]) -> "SeenTriplets":
        return cls(frozenset(triplet for graph in graphs for triplet in triplet_types(graph)))

    @property
    def predicates(self) -> list[str]:
        return sorted({predicate for _, predicate, _ in self.triplets})

    def lacks(self, triplet: Triplet) -> bool:
        return triplet not in self.triplets
