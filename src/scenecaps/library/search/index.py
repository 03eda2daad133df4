"""Many graphs as columns of numbers, so that a query is a few passes over arrays."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from scenecaps.core.graph import SceneGraph, confidence, plain_label
from scenecaps.language.actions import BOTH_WAYS
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search import likeness
from scenecaps.library.search.query import Link, Parser, Query, Thing

MISSING_ATTRIBUTE = 0.3  # the models miss many, so a bus without a colour may still be the red one
LINK_WEIGHT = 3.0  # of a relation, beside 1 for an object
GUESSED = 0.5  # for the same relation seen from its other end, which may say a little less


class Table:
    """Rows of a word, a score, an owner and, for an edge, a target."""

    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self._texts: list[str] = []
        types = {"word": "i", "score": "f", "owner": "i", "target": "i"}
        self._columns: dict[str, array[Any]] = {name: array(code) for name, code in types.items()}

    def __len__(self) -> int:
        return len(self._columns["word"])

    def __getitem__(self, name: str) -> np.ndarray:
        return np.array(self._columns[name])

    def add(self, word: str, score: float, owner: int, target: int = 0) -> None:
        number = self.words.setdefault(word := plain_label(word), len(self.words))
        self._texts[number : number + 1] = [word]
        for column, value in zip(self._columns.values(), (number, score, owner, target), strict=True):
            column.append(value)

    def row(self, row: int) -> tuple[str, int, int]:
        word, owner, target = (int(self._columns[name][row]) for name in ("word", "owner", "target"))
        return self._texts[word], owner, target

    def owned_by(self, node: int, asked: list[str]) -> Iterator[tuple[str, int]]:
        """The word and target of each row of this node that one of `asked` means. Owners are in order."""
        owners = self._columns["owner"]
        for word, _, target in map(self.row, range(bisect_left(owners, node), bisect_left(owners, node + 1))):
            if any(likeness.of_phrases(words, word) for words in asked):
                yield word, target


class Term(NamedTuple):
    """How well each row of a table meets one part of a query."""

    scores: np.ndarray
    graphs: np.ndarray  # of each row, in rising order
    weight: float
    is_link: bool


class Hit(NamedTuple):
    graph: int
    score: float
    match: str  # in the graph's own words


class Index:
    def __init__(self) -> None:
        self.size = 0
        # A word of the setting is a node too, whose `target` is 1. Attributes and edges are owned by nodes.
        self._nodes, self._attributes, self._edges = Table(), Table(), Table()
        self._removed: list[int] = []

    def add(self, graph: SceneGraph) -> int:
        rows = {}
        for item in graph.objects:
            rows[item.id] = len(self._nodes)
            self._nodes.add(item.label or "object", confidence(item), self.size)
            for tag in item.attributes:
                self._attributes.add(tag.label, confidence(tag), rows[item.id])
        for tag in graph.setting:
            self._nodes.add(tag.label, confidence(tag), self.size, 1)
        for edge in sorted(graph.relations, key=lambda edge: rows[edge.subject]):
            self._edges.add(edge.predicate, confidence(edge), rows[edge.subject], rows[edge.object])
        self.size += 1
        return self.size - 1

    def remove(self, graph: int) -> None:
        self._removed.append(graph)

    def warm_up(self) -> None:
        """Load the text model now, and not at the first unknown word."""
        likeness.of_meanings("photo", [*self._nodes.words, *self._attributes.words, *self._edges.words])

    def search(self, text: str, limit: int) -> list[Hit]:
        """The best graphs that have every object of the query."""
        query = Parser(self._nodes.words, self._attributes.words, self._edges.words).parse(text)
        terms = list(self._terms(query))
        bests = np.zeros((len(terms), self.size), dtype=np.float32)
        for best, term in zip(bests, terms, strict=True):
            found = term.scores > 0
            np.maximum.at(best, term.graphs[found], term.scores[found])
        bests[:, self._removed] = 0
        scores = np.average(bests, axis=0, weights=[term.weight for term in terms]) if self.size else bests[0]
        objects = [row for row, thing in enumerate(query.things) if not self._is_place(thing)]
        scores *= (bests[objects] > 0).all(axis=0)
        order = np.argsort(-scores, kind="stable")[: min(limit, int((scores > 0).sum()))]
        return [
            Hit(graph, round(float(scores[graph]), 3), self._match(graph, query, terms))
            for graph in order.tolist()
        ]

    def _terms(self, query: Query) -> Iterator[Term]:
        """One for each thing, in order, and then one for each link between two objects."""
        places = [self._is_place(thing) for thing in query.things]
        for link in query.links:
            if places[link.object] and not likeness.is_preposition(verb_of(link.predicate)):
                query.things[link.subject].actions.append(verb_of(link.predicate))  # "surfing in the ocean"
        fits, graphs = [self._fit(thing) for thing in query.things], self._nodes["owner"]
        yield from (Term(fit, graphs, 1.0, False) for fit in fits)
        for link in query.links:
            if not places[link.subject] and not places[link.object]:
                scores = self._link(link, fits)
                if link.subject and not places[link.subject - 1]:  # "man on a horse next to a dog"
                    scores = np.maximum(scores, self._link(link._replace(subject=link.subject - 1), fits))
                yield Term(scores, graphs[self._edges["owner"]], LINK_WEIGHT, True)

    def _is_place(self, thing: Thing) -> bool:
        return (
            likeness.is_place(thing.label)
            and not lexicon().category(thing.label)
            and not self._is_boxed(thing)
        )

    def _is_boxed(self, thing: Thing) -> bool:
        """A user's own graphs may have boxes for trees or plates."""
        numbers = [
            number for word, number in self._nodes.words.items() if likeness.of_labels(thing.label, word)
        ]
        return bool(numbers) and bool(
            (np.isin(self._nodes["word"], numbers) & (self._nodes["target"] == 0)).any()
        )

    def _fit(self, thing: Thing) -> np.ndarray:
        """[nodes]."""
        if not thing.label:
            fit = self._nodes["score"] * (self._nodes["target"] == 0)
        else:
            known = bool(lexicon().category(thing.label)) or likeness.is_place(thing.label)
            fit = self._rows(self._nodes, thing.label, likeness.of_nodes, guess=not known)
        for words in (*thing.attributes, *thing.actions):
            has = np.zeros_like(fit)
            guess = not any(
                likeness.of_phrases(words, word) for word in (*self._attributes.words, *self._edges.words)
            )
            for table in (self._attributes, self._edges):
                np.maximum.at(has, table["owner"], self._rows(table, words, likeness.of_phrases, guess=guess))
            floor = MISSING_ATTRIBUTE if thing.label or words not in thing.actions else 0.0
            fit = fit * (floor + (1 - floor) * has)
        return fit

    def _link(self, link: Link, fits: list[np.ndarray]) -> np.ndarray:
        """[edges]."""
        subject, object_ = fits[link.subject], fits[link.object]
        owners, targets = self._edges["owner"], self._edges["target"]
        words = lexicon().usual(link.predicate)
        scores = self._rows(
            self._edges, words, likeness.of_phrases, guess=not likeness.is_preposition(verb_of(words))
        )
        backwards = np.zeros_like(scores)
        if words.endswith(BOTH_WAYS):
            backwards = scores
        elif (entry := lexicon().entry("predicate", words)) and entry.opposite:
            backwards = GUESSED * self._rows(self._edges, entry.opposite, likeness.of_phrases, guess=False)
        return np.maximum(
            scores * subject[owners] * object_[targets], backwards * subject[targets] * object_[owners]
        )

    def _rows(
        self, table: Table, asked: str, alike: Callable[[str, str], float], *, guess: bool
    ) -> np.ndarray:
        """Each row's score times its word's likeness. With `guess`, the text model may step in."""
        likenesses = np.array([alike(asked, word) for word in table.words], dtype=np.float32)
        if guess and table.words and not likenesses.any():
            likenesses = likeness.of_meanings(asked, list(table.words))
        return likenesses[table["word"]] * table["score"]

    def _match(self, graph: int, query: Query, terms: list[Term]) -> str:
        """The triplets that met the query, and then its other things."""
        asked = [words for thing in query.things for words in (*thing.attributes, *thing.actions)]
        named: set[str] = set()
        parts = []
        for term in sorted(terms, key=lambda term: not term.is_link):
            first, last = (bisect_left(term.graphs, number) for number in (graph, graph + 1))
            if term.scores[first:last].any():
                row = int(first + term.scores[first:last].argmax())
                if term.is_link:
                    predicate, *ends = self._edges.row(row)
                    parts.append(f" {predicate} ".join(self._name(end, asked) for end in ends))
                    named.update(self._nodes.row(end)[0] for end in ends)
                elif self._nodes.row(row)[0] not in named:
                    parts.append(self._name(row, asked) + self._deed(row, asked))
        return "; ".join(dict.fromkeys(parts))

    def _name(self, node: int, asked: list[str]) -> str:
        words = (word for word, _ in self._attributes.owned_by(node, asked))
        return " ".join([*words, self._nodes.row(node)[0]])

    def _deed(self, node: int, asked: list[str]) -> str:
        deeds = (f" {word} {self._nodes.row(end)[0]}" for word, end in self._edges.owned_by(node, asked))
        return next(deeds, "")
