"""Keeping a library's records in step with its rules."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.core.threads import batched
from scenecaps.edits.rules import Rule, applied, codes_in, remembering, undone
from scenecaps.library.captioning import recaptioned
from scenecaps.library.changes import changing, follow
from scenecaps.library.file import LibraryFile
from scenecaps.library.library import Library
from scenecaps.library.rule_file import change_rules, read_rules, rules_beside
from scenecaps.library.search.segments import graph_in
from scenecaps.library.sidecars.writer import following

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

LINES_AT_ONCE = 1024
_BY_RULES = re.compile(rb'"by_rules": *"([ -!#-~]*)"')
_plain = lru_cache(maxsize=1 << 16)(plain_label)


@dataclass
class Corrections:
    """What applying a library's rules did.

    Attributes:
        changed: how many records were changed this time.
        photos: for each rule, how many records it has ever changed.
        kept: for each rule, how many records keep its word because that is a person's work.
        errors: a message for each failure.
    """

    changed: int = 0
    photos: dict[str, int] = field(default_factory=dict)
    kept: dict[str, int] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


class Corrector:
    def __init__(self, rules: Sequence[Rule], load: Callable[[], "Describer"]) -> None:
        self.rules, self._load = rules, cache(load)
        self._codes = {rule.code for rule in rules}
        self._words = {word for rule in rules for word in rule.words}
        starts = {
            f'"{one}' for word in self._words for one in word.split()[:1]
        }  # JSON has other spellings of all but ASCII
        is_plain = all(one[1:].isascii() and one[1:].isalnum() for one in starts)
        self._starts = [one.encode() for one in starts] if is_plain else None

    def corrected(self, graph: SceneGraph, *, is_told: bool = True) -> SceneGraph:
        """`is_told` is false if the caption needs writing anew in any case."""
        return self._all([graph], is_told)[0]

    def _all(self, graphs: Sequence[SceneGraph], is_told: bool = True) -> list[SceneGraph]:
        """Each record goes back to what it was without rules, and then gets today's."""
        taken_back = list(map(undone, graphs))
        plain = self._captioned([(graph, not (fits and is_told)) for graph, fits in taken_back])
        results = [
            (graph, []) if self._words.isdisjoint(_words_of(graph)) else applied(graph, self.rules)
            for graph in plain
        ]
        told = self._captioned([(graph, bool(used)) for graph, used in results])
        return [
            remembering(before, after, used) if used else before
            for before, after, (_, used) in zip(plain, told, results, strict=True)
        ]

    def _captioned(self, graphs: Sequence[tuple[SceneGraph, bool]]) -> list[SceneGraph]:
        due = [graph for graph, is_due in graphs if is_due]
        written = iter(recaptioned(self._load(), due) if due else ())
        return [next(written) if is_due else graph for graph, is_due in graphs]

    def apply(self, library: Library, file: LibraryFile) -> Corrections:
        """Most lines are only glanced at. The file is replaced whole or not at all, and sidecars follow."""
        done, codes, kept = Corrections(), Counter[str](), Counter[str]()
        with_photos: list[tuple[str, Path]] = []

        def due(line: bytes) -> SceneGraph | None:
            own = codes_in(found[1].decode()) if (found := _BY_RULES.search(line)) else []
            if not self._codes.issuperset(own) or self._may_have_word(line):
                with suppress(ScenecapsError):  # the index names a broken line
                    return graph_in(line)
            codes.update(own)
            return None

        def new_text(old: SceneGraph, new: SceneGraph) -> str | None:
            codes.update(codes_in(new.by_rules))
            kept.update(self._words.intersection(_words_of(new)))
            # A record that was edited after its rules keeps its line and caption for as long as they stand.
            if codes_in(old.by_rules) == codes_in(new.by_rules) and _words_of(old) == _words_of(new):
                return None
            done.changed, text, photo = done.changed + 1, new.to_json(), library.photo_of(new)
            with_photos.extend([(text, photo)] if photo else [])
            return text

        def new_texts(lines: Iterator[bytes]) -> Iterator[str | None]:
            for graphs in batched(map(due, lines), LINES_AT_ONCE):
                results = iter(self._all([graph for graph in graphs if graph]))
                yield from (new_text(old, next(results)) if old else None for old in graphs)

        file.rewrite(new_texts)
        sidecars = following()
        causes = (follow(graph_in(text.encode()), photo, sidecars) for text, photo in with_photos)
        done.errors, done.photos = (
            list(filter(None, causes)),
            {str(one): codes[one.code] for one in self.rules},
        )
        made = {_plain(rule.new) for rule in self.rules if rule.new}
        done.kept = {str(rule): sum(kept[word] for word in rule.words - made) for rule in self.rules}
        return done

    def _may_have_word(self, line: bytes) -> bool:
        """Decoding a line takes thirty times as long as looking for a few words in its bytes."""
        return self._starts is None or any(map(line.lower().__contains__, self._starts))


def _words_of(graph: SceneGraph) -> list[str]:
    tags = (*graph.setting, graph.kind, *(tag for item in graph.objects for tag in item.attributes))
    words = [*(tag.label for tag in tags if tag), *(edge.predicate for edge in graph.relations)]
    words += (word for item in graph.objects for word in (item.label, item.name) if word)
    return sorted(map(_plain, words))


def correct(
    library: Library, load: Callable[[], "Describer"], add: Iterable[Rule] = (), drop: Iterable[Rule] = ()
) -> Corrections:
    """Change the library's rules, and then its records. If that is cut short, any later call finishes it."""
    with changing(library) as file:
        change_rules(library.path, add, drop)
        done = Corrector(read_rules(library.path), load).apply(library, file)
    done.errors += library.problems  # this brings the index up to date, too
    return done


def log(done: Corrections, library: Library) -> None:
    for rule, count in done.photos.items():
        left = f"; {done.kept[rule]:,} where the word is your own work stay as they are" * bool(
            done.kept[rule]
        )
        logger.info("%s: %s%s", rule, _photos(count), left)
    file = rules_beside(library.path)
    logger.info(
        "Changed %s. %s",
        _photos(done.changed),
        f"The rules are in {file}" if done.photos else "There are no rules",
    )


def _photos(count: int) -> str:
    return f"{count:,} photo{'s' * (count != 1)}"
