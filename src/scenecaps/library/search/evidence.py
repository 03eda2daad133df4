"""What each photo's graph and texts hold of one scene of a query."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scenecaps.language.actions import BOTH_WAYS
from scenecaps.language.inflection import parts_of_speech, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import number_word
from scenecaps.library.search import likeness
from scenecaps.library.search.index import Index, Table
from scenecaps.library.search.query import Link, Scene, Thing
from scenecaps.library.search.rows import MANY, NO_OBJECT
from scenecaps.library.search.texts import OWNERS, PROPER
from scenecaps.library.search.wording import GROUNDS, WORTH, Wording

MISSING_ATTRIBUTE = 0.3  # the models miss many, so a bus without a colour may still be the red one
LINK_WEIGHT = 3.0  # of a relation, beside 1 for an object
GUESSED = 0.5  # for the same relation seen from its other end, which may say a little less
MAYBE_THERE = 0.1  # the least score of a doubted thing, for a partial match
MISCOUNTED = 0.7
THERE = 0.7  # for being at a place without a relation to it
# Being at a place is none of these. The second kind also speaks against being in or on it.
_APART = ("under", "underneath", "below", "beneath", "behind", "above", "over", "front of", "off", "out of")
_BESIDE = ("near", "next to", "beside", "by")


class Part(NamedTuple):
    """A thing with its looks, or a link. The arrays are [slots]."""

    words: str
    weight: float
    value: np.ndarray
    is_met: np.ndarray
    is_named: np.ndarray  # maybe without its looks
    shows: bool  # in the image vector, which misses who does what, and how many there are
    is_needed: bool = False  # a photo with nothing of it is no match by words
    is_proper: bool = False  # nor one by looks: it is a name of the library's


class _Fit(NamedTuple):
    """[nodes]."""

    value: np.ndarray
    is_named: np.ndarray
    is_whole: np.ndarray  # with its looks


class Evidence:
    def __init__(self, index: Index, scene: Scene, *, is_unwanted: bool = False) -> None:
        self._index, self._size, self._things = index, index.size, scene.things
        self._wording = Wording(index, is_unwanted=is_unwanted)
        self._nodes, self._attributes, self._edges, self._names = map(
            index.table, ("nodes", "attributes", "edges", "names")
        )
        for link in filter(self._is_about_where, scene.links):
            if not likeness.is_preposition(verb := verb_of(link.predicate)):
                scene.things[link.subject].actions.append(verb)  # "surfing in the ocean"
        self._fits = list(map(self._fit, scene.things))
        self._maybe, self._maybe_edges = index.table("maybe"), index.table("maybe_edges")
        self._maybe_fits = [
            np.array(likeness.of_labels(one.label, self._maybe.words), np.float32) * bool(one.label)
            for one in scene.things
        ]
        self._texts = [self._wording.by_column(_as_typed(thing)) for thing in scene.things]
        self._said = list(map(self._wording.said, scene.things))
        self._best_edges: list[np.ndarray] = []
        self.parts = [*map(self._thing_part, range(len(scene.things))), *map(self._link_part, scene.links)]

    @property
    def unknown(self) -> list[str]:
        """The scene's words that no record has, and that are no ordinary ones."""
        words = dict.fromkeys(word for thing in self._things for word in _as_typed(thing).split())
        strange = (one for one in words if self._index.parser.is_unknown(one) and not parts_of_speech(one))
        anywhere = Wording(self._index, is_unwanted=False).anywhere
        return [one for one in strange if not anywhere(one).any()]

    def _is_about_where(self, link: Link) -> bool:
        """Such as "on the beach", "in Cornwall" and "at Christmas", which need no relation in the graph."""
        thing, last = self._things[link.object], link.predicate.split()[-1]
        if _ends_in(link.predicate, _APART) or not thing.label:
            return False
        is_owners = (
            likeness.is_preposition(last)
            and self._wording.anywhere(
                _as_typed(thing), ["place"] if lexicon().noun(thing.label) else ["place", "own", "path"]
            ).any()
        )
        return bool(likeness.is_place(thing.label) or (is_owners and thing.typed not in self._names.numbers))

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
        alike[self._names.owners_of(thing.typed)] = 1.0
        value, is_named = alike * nodes.score, alike > likeness.BROADER
        is_whole = is_named
        for words in (*thing.attributes, *thing.actions):
            found = [(table, *self._phrase_rows(table, words)) for table in (self._attributes, self._edges)]
            has = np.maximum(
                *(self._best(table.owner[rows], scores, len(nodes)) for table, rows, scores in found)
            )
            if thing.label and not lexicon().entry("look", words):  # "Oxford bus"
                written = self._wording.anywhere(words, ["writing", *OWNERS])
                has = np.maximum(has, WORTH["writing"] * written[nodes.owner]) if written.any() else has
            floor = MISSING_ATTRIBUTE if thing.label else 0.0
            value, is_whole = value * (floor + (1 - floor) * has), is_whole & (has > 0)
        return _Fit(value, is_named, is_whole)

    def _thing_part(self, place: int) -> Part:
        thing, fit, owners, said = (
            self._things[place],
            self._fits[place],
            self._nodes.owner,
            self._said[place],
        )
        rows = np.flatnonzero(fit.value > 0)
        value, is_met = np.maximum(self._best(owners[rows], fit.value[rows]), said), said.copy()
        is_met[owners[rows[fit.is_whole[rows]]]] = True
        is_named = self._wording.anywhere(thing.typed or _as_typed(thing)) | said
        is_named[owners[rows[(fit.is_named if thing.label else fit.is_whole)[rows]]]] = True
        for column, found in self._texts[place].items():
            value, is_met = np.maximum(value, np.float32(WORTH[column]) * found), is_met | found
        rows, alike = self._maybe.rows_of(
            self._maybe_fits[place] * (self._maybe_fits[place] > likeness.BROADER)
        )
        doubted = self._best(self._maybe.owner[rows], alike * self._maybe.score[rows])
        value = np.maximum(value, np.maximum(np.float32(0.05) * is_named, doubted))
        words = " ".join(filter(None, [*thing.attributes, thing.label, *thing.actions]))
        if thing.count:
            is_counted = self._totals(fit) == thing.count
            value, is_met = value * np.where(is_counted, 1.0, MISCOUNTED), is_met & is_counted
            words = f"{number_word(thing.count)} {thing.typed}"
        is_proper = (
            self._index.parser.is_unknown(thing.typed) and self._wording.anywhere(thing.typed, PROPER).any()
        )
        is_needed = not likeness.is_place(thing.label)
        return Part(
            words,
            1.0,
            value,
            is_met,
            is_named | is_met | (doubted >= MAYBE_THERE),
            not thing.count,
            is_needed,
            bool(is_proper),
        )

    def _totals(self, fit: _Fit) -> np.ndarray:
        """[records]: how many objects fit. It is infinite for "many"."""
        counts = self._nodes.target[fit.is_whole]
        return np.bincount(
            self._nodes.owner[fit.is_whole], np.where(counts == MANY, np.inf, counts), self._size
        )

    def _link_part(self, link: Link) -> Part:
        scores, is_met = self._edge_scores(link)
        if link.subject and not likeness.is_place(self._things[link.subject - 1].label):
            # "Man on a horse next to a dog"
            earlier, also_met = self._edge_scores(link._replace(subject=link.subject - 1))
            scores, is_met = np.maximum(scores, earlier), is_met | also_met
        self._best_edges.append(scores)
        subject, target = self._things[link.subject], self._things[link.object]
        said = self._wording.said_in_order(subject, verb_of(link.predicate), target)
        rows = np.flatnonzero(scores)
        value = np.maximum(self._best(self._nodes.owner[self._edges.owner[rows]], scores[rows]), said)
        met = said | self._records_of(is_met)
        if not self._is_about_where(link):
            return Part(
                link.predicate, LINK_WEIGHT, np.maximum(value, self._doubted(link)), met, met, shows=False
            )
        is_there = self._wording.anywhere(target.typed, OWNERS) | (
            likeness.is_place(target.label) & ~self._records_of(self._speaks_against(link))
        )
        return Part(link.predicate, 0.1, np.maximum(value, THERE * is_there), met | is_there, met, shows=True)

    def _doubted(self, link: Link) -> np.ndarray:
        """The score of such a relation that did not get into the graph."""
        rows, scores = self._phrase_rows(self._maybe_edges, link.predicate)
        ends = self._maybe_edges.owner[rows]
        return self._best(
            self._maybe.owner[ends], scores * self._maybe_fits[link.object][self._maybe.word[ends]]
        )

    def _records_of(self, are_edges: np.ndarray) -> np.ndarray:
        found = np.zeros(self._size, bool)
        found[self._nodes.owner[self._edges.owner[are_edges]]] = True
        return found

    def _speaks_against(self, link: Link) -> np.ndarray:
        """[edges]: such as "man next to pool" for "man in a pool"."""
        edges, others = self._edges, (*_APART, *_BESIDE) * _ends_in(link.predicate, ("in", "on", "inside"))
        is_other = np.array([_ends_in(words, others) for words in edges.words], bool).take(edges.word)
        return (
            is_other
            & self._fits[link.subject].is_named[edges.owner]
            & self._fits[link.object].is_named[edges.target]
        )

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

    def in_words(self, record: int) -> tuple[str, list[str]]:
        """The triplets that met the scene and then its other things, in the record's words; and where."""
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
        grounds = ["graph"] * bool(parts)
        for thing, fit, texts, said in zip(self._things, self._fits, self._texts, self._said, strict=True):
            columns = [column for column, found in texts.items() if found[record]]
            if fit.is_whole[first:last].any():
                columns = [one for one in columns if one == "caption"]
                parts += [
                    f'"{one}"' for one in thing.attributes if self._wording.anywhere(one, ["writing"])[record]
                ]
            elif columns:
                parts.append(f'"{_as_typed(thing)}"')
            grounds += [GROUNDS[one] for one in columns] or ["caption"] * bool(said[record])
        return "; ".join(dict.fromkeys(parts)), grounds

    def _label(self, node: int) -> str:
        label, names = self._nodes.words[self._nodes.word[node]], self._names.owned_by(node)
        return next((name.title() for name, _ in names), label)

    def _name(self, node: int) -> str:
        return " ".join([*(word for word, _ in self._asked_of(self._attributes, node)), self._label(node)])

    def _asked_of(self, table: Table, node: int) -> Iterator[tuple[str, int]]:
        asked = [words for thing in self._things for words in (*thing.attributes, *thing.actions)]
        return (row for row in table.owned_by(node) if any(likeness.of_phrases(one, row[0]) for one in asked))


def _as_typed(thing: Thing) -> str:
    """A scene that is only "in Reading" has its preposition among the actions."""
    words = " ".join(filter(None, [*thing.attributes, thing.typed, *thing.actions]))
    first, _, rest = words.partition(" ")
    return rest if rest and likeness.is_preposition(first) else words


def _ends_in(predicate: str, endings: tuple[str, ...]) -> bool:
    return f" {predicate}".endswith(tuple(f" {one}" for one in endings))
