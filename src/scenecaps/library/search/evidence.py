"""What each photo's graph and caption hold of one scene of a query."""

from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from scenecaps.language.actions import BOTH_WAYS
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search import likeness
from scenecaps.library.search.index import Index, Table
from scenecaps.library.search.query import Link, Scene, Thing
from scenecaps.library.search.rows import MANY, NO_OBJECT, TYPED
from scenecaps.library.search.terms import PROPER, VERB, word_key

MISSING_ATTRIBUTE = 0.3  # the models miss many, so a bus without a colour may still be the red one
LINK_WEIGHT = 3.0  # of a relation, beside 1 for an object
GUESSED = 0.5  # for the same relation seen from its other end, which may say a little less
MISCOUNTED = 0.7  # the detector misses some, so another number only ranks lower
WRITTEN = 0.5  # the word "dog" on a sign is less than a dog


class Part(NamedTuple):
    """A thing with its looks, or a link. The arrays are [records]."""

    words: str
    weight: float
    value: np.ndarray
    in_graph: np.ndarray
    in_caption: np.ndarray
    is_named: np.ndarray  # by either, maybe without its looks
    is_needed: bool = False  # a photo with nothing of it is no match at all


class _Fit(NamedTuple):
    """[nodes]."""

    value: np.ndarray
    is_named: np.ndarray
    is_whole: np.ndarray  # with its looks


class Evidence:
    def __init__(self, index: Index, scene: Scene, *, reads: bool = True) -> None:
        """`reads` says whether a word of the picture's writing counts."""
        self._written = cache(lambda words: WRITTEN * reads * index.written(words.split()))
        self._size, self._things = len(index), scene.things
        self._nodes, self._attributes, self._edges, self._terms, self._names, _ = index.tables.values()
        self._are_places = [likeness.is_place(thing.label) for thing in scene.things]
        for link in scene.links:
            if self._are_places[link.object] and not likeness.is_preposition(verb := verb_of(link.predicate)):
                scene.things[link.subject].actions.append(verb)  # "surfing in the ocean"
        self._fits = list(map(self._fit, scene.things))
        self._named = list(map(self._terms_naming, scene.things))
        self._best_edges: list[np.ndarray] = []
        links = [
            link
            for link in scene.links
            if not (self._are_places[link.subject] or self._are_places[link.object])
        ]
        self.parts = [*map(self._thing_part, range(len(scene.things))), *map(self._link_part, links)]

    def _best(self, owners: np.ndarray, values: np.ndarray, size: int | None = None) -> np.ndarray:
        best = np.zeros(self._size if size is None else size, np.float32)
        np.maximum.at(best, owners, values.astype(np.float32))
        return best

    def _phrase_rows(self, table: Table, asked: str) -> tuple[np.ndarray, np.ndarray]:
        rows, alike = table.rows_of([likeness.of_phrases(asked, word) for word in table.words])
        return rows, alike * table.score[rows]

    def _fit(self, thing: Thing) -> _Fit:
        nodes = self._nodes
        alike = (
            np.array(likeness.of_labels(thing.label, nodes.words), np.float32).take(nodes.word)
            if thing.label
            else (nodes.target != NO_OBJECT).astype(np.float32)
        )
        alike[self._names.owner[self._rows_with(self._names, thing.typed)]] = 1.0
        value, is_named = alike * nodes.score, alike > likeness.BROADER
        is_whole = is_named
        for words in (*thing.attributes, *thing.actions):
            found = [(table, *self._phrase_rows(table, words)) for table in (self._attributes, self._edges)]
            has = np.maximum(
                *(self._best(table.owner[rows], scores, len(nodes)) for table, rows, scores in found)
            )
            if not (thing.label and lexicon().entry("look", words)) and self._written(words).any():
                has = np.maximum(has, self._written(words)[nodes.owner])  # "Oxford bus"
            floor = MISSING_ATTRIBUTE if thing.label else 0.0
            value, is_whole = value * (floor + (1 - floor) * has), is_whole & (has > 0)
        return _Fit(value, is_named, is_whole)

    def _terms_naming(self, thing: Thing) -> np.ndarray:
        """The rows of the captions' words that name it."""
        terms = self._terms
        if not thing.label:
            return np.zeros(0, np.intp)
        proper = self._rows_with(terms, PROPER + thing.typed)
        if not lexicon().noun(thing.label):
            return np.union1d(proper, self._terms_with(thing.label.split()[-1]))
        names = [word for word in terms.words if not word.startswith((VERB, PROPER))]
        alike = dict(zip(names, likeness.of_labels(thing.label, names), strict=True))
        rows = terms.rows_of([alike.get(word, 0) > likeness.BROADER for word in terms.words])[0]
        return np.union1d(proper, rows) if len(proper) else rows

    def _rows_with(self, table: Table, word: str) -> np.ndarray:
        return (
            np.flatnonzero(table.word == table.numbers[word])
            if word in table.numbers
            else np.zeros(0, np.intp)
        )

    def _terms_with(self, word: str) -> np.ndarray:
        return self._rows_with(self._terms, word_key(word))

    def _said(self, rows: np.ndarray) -> np.ndarray:
        return self._best(self._terms.owner[rows], self._terms.score[rows])

    def _thing_part(self, place: int) -> Part:
        thing, fit, owners = self._things[place], self._fits[place], self._nodes.owner
        rows = np.flatnonzero(fit.value > 0)
        value, in_graph = self._best(owners[rows], fit.value[rows]), np.zeros(self._size, bool)
        in_graph[owners[rows[fit.is_whole[rows]]]] = True
        named = self._said(self._named[place]) if thing.label else np.ones(self._size, np.float32)
        looks = [
            self._said(self._terms_with(word))
            for words in (*thing.attributes, *thing.actions)
            for word in words.split()
        ]
        said = reduce(np.minimum, looks, named)
        if looks and thing.label:  # a model's caption has its looks from the graph, maybe of another object
            said = np.where(said == TYPED, said, 0)
        value = np.maximum(value, np.maximum(said, MISSING_ATTRIBUTE * named * bool(thing.label)))
        is_named = (named if thing.label else said) > 0
        is_named[owners[rows[(fit.is_named if thing.label else fit.is_whole)[rows]]]] = True
        words = " ".join(filter(None, [*thing.attributes, thing.label, *thing.actions]))
        if thing.count:
            value = value * np.where(self._totals(fit) == thing.count, 1.0, MISCOUNTED)
        written = self._written(_as_typed(thing))
        value, in_graph, is_named = (
            np.maximum(value, written),
            in_graph | (written > 0),
            is_named | (written > 0),
        )
        return Part(words, 1.0, value, in_graph, said > 0, is_named, not self._are_places[place])

    def _totals(self, fit: _Fit) -> np.ndarray:
        """[records]: how many objects fit. It is infinite for "many"."""
        counts = self._nodes.target[fit.is_whole]
        return np.bincount(
            self._nodes.owner[fit.is_whole], np.where(counts == MANY, np.inf, counts), self._size
        )

    def _link_part(self, link: Link) -> Part:
        scores, is_met = self._edge_scores(link)
        if link.subject and not self._are_places[link.subject - 1]:  # "man on a horse next to a dog"
            earlier, also_met = self._edge_scores(link._replace(subject=link.subject - 1))
            scores, is_met = np.maximum(scores, earlier), is_met | also_met
        self._best_edges.append(scores)
        owners, said = self._nodes.owner[self._edges.owner], self._is_typed_in_order(link)
        value = np.maximum(self._best(owners, scores), said)
        in_graph = self._best(owners, is_met) > 0
        return Part(link.predicate, LINK_WEIGHT, value, in_graph, said, in_graph | said)

    def _edge_scores(self, link: Link) -> tuple[np.ndarray, np.ndarray]:
        """[edges]: how well each fits, and whether wholly."""
        edges, words = self._edges, lexicon().usual(link.predicate)
        entry = lexicon().entry("predicate", words)
        ways = [(words, 1.0, link.subject, link.object)]
        if words.endswith(BOTH_WAYS):
            ways.append((words, 1.0, link.object, link.subject))
        elif entry and entry.opposite:
            ways.append((entry.opposite, GUESSED, link.object, link.subject))
        scores, is_met = np.zeros(len(edges), np.float32), np.zeros(len(edges), bool)
        for asked, share, first, second in ways:
            rows, values = self._phrase_rows(edges, asked)
            subject, object_, ends = (
                self._fits[first],
                self._fits[second],
                (edges.owner[rows], edges.target[rows]),
            )
            scores[rows] = np.maximum(
                scores[rows], share * values * subject.value[ends[0]] * object_.value[ends[1]]
            )
            is_met[rows] |= subject.is_named[ends[0]] & object_.is_named[ends[1]]
        return scores, is_met

    def _is_typed_in_order(self, link: Link) -> np.ndarray:
        """Whether a person's caption has the subject, the predicate's first word and the object."""
        terms, said = self._terms, np.zeros(self._size, bool)
        verbs = self._terms_with(verb_of(link.predicate))
        verbs = verbs[terms.score[verbs] == TYPED]
        for end, side in ((link.subject, -1), (link.object, 0)):
            if self._things[end].label:
                rows = self._named[end]
                nearest = rows.searchsorted(verbs) + side
                verbs, nearest = (one[(nearest >= 0) & (nearest < len(rows))] for one in (verbs, nearest))
                verbs = verbs[terms.owner[rows[nearest]] == terms.owner[verbs]]
        said[terms.owner[verbs]] = True
        return said

    def in_words(self, record: int) -> str:
        """The triplets that met the scene, and then its other things, in the graph's own words."""
        first, last = self._nodes.owner.searchsorted([record, record + 1])
        start, end = self._edges.owner.searchsorted([first, last])
        parts, named = [], set[int]()
        for scores in (scores for scores in self._best_edges if scores[start:end].any()):
            edge = start + scores[start:end].argmax()
            ends = int(self._edges.owner[edge]), int(self._edges.target[edge])
            parts.append(f" {self._edges.words[self._edges.word[edge]]} ".join(map(self._name, ends)))
            named.update(self._nodes.word[one] for one in ends)
        for fit in (fit for fit in self._fits if fit.value[first:last].any()):
            node = int(first + fit.value[first:last].argmax())
            if self._nodes.word[node] not in named:
                deeds = (f" {word} {self._label(end)}" for word, end in self._asked_of(self._edges, node))
                parts.append(self._name(node) + next(deeds, ""))
        for thing in self._things:
            asked = [words for words in (_as_typed(thing), *thing.attributes, *thing.actions) if words]
            parts += [f'"{words}"' for words in asked if self._written(words)[record]][:1]
        return "; ".join(dict.fromkeys(parts))

    def _label(self, node: int) -> str:
        label, names = self._nodes.words[self._nodes.word[node]], self._names.owned_by(node)
        return next((name.title() for name, _ in names), label)

    def _name(self, node: int) -> str:
        return " ".join([*(word for word, _ in self._asked_of(self._attributes, node)), self._label(node)])

    def _asked_of(self, table: Table, node: int) -> Iterator[tuple[str, int]]:
        asked = [words for thing in self._things for words in (*thing.attributes, *thing.actions)]
        return (row for row in table.owned_by(node) if any(likeness.of_phrases(one, row[0]) for one in asked))


def _as_typed(thing: Thing) -> str:
    return " ".join(filter(None, [*thing.attributes, thing.typed, *thing.actions]))
