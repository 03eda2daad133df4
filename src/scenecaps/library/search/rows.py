"""One record as rows of the index's tables."""

from itertools import product

from scenecaps.core.graph import SceneGraph, SceneObject, confidence
from scenecaps.edits.work import own_caption
from scenecaps.language.inflection import is_progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.names import identities
from scenecaps.language.word_classes import SOMEONE
from scenecaps.library.search.terms import caption_keys, plain, proper_forms

# A row's `owner` is a row of the table named here. An edge's `target` is a node, and a node's is its count.
OWNERS = {
    "nodes": "records",
    "attributes": "nodes",
    "edges": "nodes",
    "terms": "records",
    "names": "nodes",
    "writing": "records",
}
NO_OBJECT, MANY = 0, -1  # in place of a count
TYPED, TOLD = 1.0, 0.5  # the score of a caption's words: a person's, and a model's
MAX_CONTENTS = 6  # nodes at one end of a relation, since each pair takes a row

Edge = tuple[int, str, int, float]  # between two nodes, with its score


class Rows:
    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.rows: list[tuple[int, float, int, int]] = []

    def add(self, word: str, score: float, owner: int, target: int = 0) -> int:
        self.rows.append((self.words.setdefault(word, len(self.words)), score, owner, target))
        return len(self.rows) - 1


def add_record(tables: dict[str, Rows], graph: SceneGraph, record: int) -> None:
    known, nodes, edges = identities(graph), dict[int, list[int]](), list[Edge]()
    for item in graph.objects:
        label, name = known[item.id]
        count = MANY if item.count == "many" else item.count or 1
        word = plain(label or (SOMEONE if name else "object"))
        nodes[item.id] = [node := tables["nodes"].add(word, confidence(item), record, count)]
        for form in proper_forms(name or ""):
            tables["names"].add(form, 1.0, node)
        edges += _add_attributes(tables, item, nodes[item.id], record)
    for tag in filter(None, (*graph.setting, graph.kind)):
        tables["nodes"].add(plain(tag.label), confidence(tag), record, NO_OBJECT)
    for subject, predicate, object_, score in sorted([*edges, *_edges(graph, nodes)], key=lambda one: one[0]):
        tables["edges"].add(predicate, score, subject, object_)
    for writing in graph.writing or ():
        for word in plain.__wrapped__(writing.text).split():
            tables["writing"].add(word, confidence(writing), record)
    if graph.caption:
        score = TOLD if own_caption(graph) is None else TYPED
        for key in caption_keys(graph.caption.text, {name for _, name in known.values() if name}):
            tables["terms"].add(key, score, record)


def _add_attributes(tables: dict[str, Rows], item: SceneObject, nodes: list[int], record: int) -> list[Edge]:
    """A query has the nouns of "slice of" and "playing tennis" as things, so they get nodes too.

    A portion's node joins `nodes`, which stand for the object. An activity's node gets an edge.
    """
    edges = []
    for tag in item.attributes:
        words, score = plain(tag.label), confidence(tag)
        tables["attributes"].add(words, score, nodes[0])
        verb, _, rest = words.partition(" ")
        if words.endswith(" of"):
            nodes.append(tables["nodes"].add(words.removesuffix(" of"), score, record, NO_OBJECT))
        elif (tag.role or is_progressive(verb)) and lexicon().noun(rest):
            edges.append((nodes[0], verb, tables["nodes"].add(rest, score, record, NO_OBJECT), score))
    return edges


def _edges(graph: SceneGraph, nodes: dict[int, list[int]]) -> list[Edge]:
    """What holds of a bowl of guacamole holds of the guacamole."""
    with_contents = {number: list(own) for number, own in nodes.items()}
    for edge in graph.relations:
        if plain(edge.predicate) == "of":
            with_contents[edge.subject].append(nodes[edge.object][0])
    edges = []
    for edge in graph.relations:
        ends = nodes if (predicate := plain(edge.predicate)) == "of" else with_contents
        pairs = product(ends[edge.subject][:MAX_CONTENTS], ends[edge.object][:MAX_CONTENTS])
        edges += [(subject, predicate, object_, confidence(edge)) for subject, object_ in pairs]
    return edges
