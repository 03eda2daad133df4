"""One vocabulary of predicates for several data sets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.inflection import progressive, progressive_forms
from scenecaps.language.phrases import verb_forms


def unify_predicates(
    graphs: Sequence[SceneGraph], wordings: Mapping[str, Sequence[str]], others: int | None = None
) -> None:
    """Give each relation the predicate that lists its words, and drop those that none lists.

    With `others`, a relation also stays in its own words, if those are in the graphs that often.
    """
    known = {plain_label(words): name for name, listed in wordings.items() for words in (*listed, name)}
    counts = (
        Counter(_ongoing(edge.predicate) for graph in graphs for edge in graph.relations) if others else {}
    )
    for graph in graphs:
        edges = {}
        for edge in graph.relations:
            name = next(filter(None, map(known.get, progressive_forms(plain_label(edge.predicate)))), None)
            own = _ongoing(edge.predicate) if others and counts[_ongoing(edge.predicate)] >= others else None
            for words in filter(None, (name, own)):
                edges[edge.subject, words, edge.object] = edge.model_copy(update={"predicate": words})
        graph.relations = list(edges.values())


@cache
def _ongoing(predicate: str) -> str:
    """ "Sits on" is "sitting on", and "parked by" and "under" stay."""
    forms = verb_forms(predicate)
    return forms.participle or progressive(plain_label(predicate))
