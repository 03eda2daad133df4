"""One record as rows of the index's tables."""

from itertools import product

import numpy as np

from scenecaps.core import box_vectors
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject, Tagged, confidence, plain_label
from scenecaps.edits.original import facts_of, original_of
from scenecaps.formats.xmp.tags import date_in
from scenecaps.language.inflection import is_progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.word_classes import SOMEONE
from scenecaps.library.search.terms import plain, proper_forms
from scenecaps.library.search.texts import Identities, names_of, place_names

# A row's `owner` is a row of the table named here. An edge's `target` is a node, a node's is its count, and a
# thing's is its position among the record's objects.
OWNERS = {
    "nodes": "records",
    "attributes": "nodes",
    "edges": "nodes",
    "names": "nodes",
    "keys": "records",  # it has only words, those of the full-text index's column
    "facets": "records",
    "things": "records",
    "lessons": "things",
}
NO_OBJECT, MANY = 0, -1  # in place of a count
MAX_CONTENTS = 6  # nodes at one end of a relation, since each pair takes a row

Edge = tuple[int, str, int, float]  # between two nodes, with its score


class Rows:
    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.rows: list[tuple[int, float, int, int]] = []

    def add(self, word: str, score: float, owner: int, target: int = 0) -> int:
        self.rows.append((self.words.setdefault(word, len(self.words)), score, owner, target))
        return len(self.rows) - 1


def add_record(tables: dict[str, Rows], graph: SceneGraph, known: Identities, record: int) -> None:
    nodes, edges = dict[int, list[int]](), list[Edge]()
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


def add_facets(facets: Rows, graph: SceneGraph, known: Identities, record: int) -> None:
    """What the photo is filed under, as "kind:value". A "guess" is a word of the models'."""
    image = graph.image or ImageInfo()
    taken, tagged = date_in(image.taken) or "", image.as_tagged or Tagged()
    labels = [label for label, _ in known.values() if label]
    labels += filter(None, map(lexicon().category, labels[:]))
    stated = ((fact, part) for fact, part in facts_of(graph) if part and fact[0] != "writing")
    guesses = [fact[-2 if fact[0] == "relation" else -1] for fact, part in stated if part.score is not None]
    guesses += [item.label for item in graph.objects if item.score is not None]
    values = {
        "year": [taken[:4]],
        "month": [taken[:7] * (len(taken) > 4)],
        "person": names_of(graph, known),
        "keyword": tagged.keywords or [],
        "thing": [plain_label(word) for word in (*labels, *(tag.label for tag in graph.setting))],
        "guess": [plain_label(str(word or "")) for word in guesses],
    } | {
        level: [name]
        for level, name in place_names(image.place).items()
        if level in ("town", "region", "country")
    }
    for word in dict.fromkeys(f"{kind}:{one}" for kind, some in values.items() for one in some if one):
        facets.add(word, 1.0, record)


def add_things(
    tables: dict[str, Rows], graph: SceneGraph, known: Identities, record: int
) -> list[np.ndarray]:
    """The objects that may have look-alikes, and what the owner has said of them. Gives their vectors.

    No person is among them, since we recognise nobody.
    """
    if not graph.image_vector:
        return []
    was, vectors = original_of(graph).objects, []
    kinds = [lexicon().head(known[item.id].label or "") for item in graph.objects]
    places = [at for at, kind in enumerate(kinds) if not (kind and kind.kind in ("person", "place"))]
    for at, levels in zip(
        places, box_vectors.levels_of(graph, [graph.objects[at] for at in places]), strict=True
    ):
        item = graph.objects[at]
        label, name = known[item.id]
        if levels is None or not label:
            continue
        vectors.append(levels)
        thing, old = tables["things"].add(plain_label(label), 1.0, record, at), was.get(item.id, ("",))[0]
        lessons = [f"name\t{name}\t{old}"] * bool(name) + [f"not\t{word}\t" for word in item.is_not or ()]
        if plain_label(old) != plain_label(label):
            lessons.append(f"{'label' if old else 'own'}\t{label}\t{old}")
        for lesson in lessons:
            tables["lessons"].add(lesson, 1.0, thing)
    return vectors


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
