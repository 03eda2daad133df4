"""One vocabulary of predicates for several data sets."""

from collections.abc import Iterable, Mapping, Sequence

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.inflection import progressive_forms


def unify_predicates(graphs: Iterable[SceneGraph], wordings: Mapping[str, Sequence[str]]) -> None:
    """Give each relation the predicate that lists its words, and drop those that none lists."""
    known = {plain_label(words): name for name, others in wordings.items() for words in (*others, name)}
    for graph in graphs:
        edges = {}
        for edge in graph.relations:
            if name := next(
                filter(None, map(known.get, progressive_forms(plain_label(edge.predicate)))), None
            ):
                edges[edge.subject, name, edge.object] = edge.model_copy(update={"predicate": name})
        graph.relations = list(edges.values())
