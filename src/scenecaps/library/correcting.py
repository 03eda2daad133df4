"""Keeping a library's records in step with its rules."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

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
_plain = lru_cache(maxsize=1 << 16)(plain_label)


@dataclass
class Corrections:
    """What applying a library's rules did."""

    changed: int = 0  # records
    photos: dict[str, int] = field(default_factory=dict)  # by rule: how many records it has changed, ever
    kept: dict[str, int] = field(default_factory=dict)  # by rule: how many have its word as a person's work
    errors: list[str] = field(default_factory=list)


class Corrector:
    def __init__(self, rules: Sequence[Rule], load: Callable[[], "Describer"]) -> None:
        self.rules, self._load = rules, cache(load)
        self._codes = {rule.code for rule in rules}
        self._words = {word for rule in rules for word in rule.words}

    def corrected(self, graph: SceneGraph, *, is_told: bool = True) -> SceneGraph:
        """`is_told` is false if the caption needs writing anew in any case."""
        return self._all([graph], is_told)[0]

    def _all(self, graphs: Sequence[SceneGraph], is_told: bool = True) -> list[SceneGraph]:
        """Each record goes back to what it was without rules, and then gets today's."""
        taken_back = list(map(undone, graphs))
        plain = self._captioned([(graph, not (fits and is_told)) for graph, fits in taken_back])
        results = [applied(graph, self.rules) if self._finds_word(graph) else (graph, []) for graph in plain]
        told = self._captioned([(graph, bool(used)) for graph, used in results])
        return [
            remembering(before, after, used) if used else before
            for before, after, (_, used) in zip(plain, told, results, strict=True)
        ]

    def _captioned(self, graphs: Sequence[tuple[SceneGraph, bool]]) -> list[SceneGraph]:
        due = [graph for graph, is_due in graphs if is_due]
        written = iter(recaptioned(self._load(), due) if due else ())
        return [next(written) if is_due else graph for graph, is_due in graphs]

    def _finds_word(self, graph: SceneGraph) -> bool:
        parts = graph.model_dump(include={"objects", "relations", "setting", "kind"}) if self.rules else {}
        return not self._words.isdisjoint(_words_in(parts))

    def apply(self, library: Library, file: LibraryFile) -> Corrections:
        """Most lines are only glanced at. The file is replaced whole or not at all, and sidecars follow."""
        done, codes, kept, changed = Corrections(), Counter[str](), Counter[str](), list[str]()

        def due(number: int, line: bytes) -> SceneGraph | None:
            try:
                record = from_json(line)
                own = codes_in(record.get("by_rules"))
                if self._codes.issuperset(own) and self._words.isdisjoint(_words_in(record)):
                    codes.update(own)
                    return None
            except (ValueError, AttributeError, TypeError):
                pass  # the full reader says why, or knows the form
            try:
                return graph_in(line) if line.strip() else None
            except ScenecapsError as error:
                done.errors.append(f"{library.path}, line {number}: {error}")
                return None

        def new_texts(lines: Iterator[bytes]) -> Iterator[str | None]:
            for batch in batched(enumerate(lines, 1), LINES_AT_ONCE):
                graphs = [due(*one) for one in batch]
                results = iter(self._all([graph for graph in graphs if graph]))
                for old in graphs:
                    new = old and next(results)
                    is_new = bool(old and new and _differ(old, new))
                    if new:
                        codes.update(codes_in(new.by_rules))
                        kept.update(set(_words_in(new.model_dump())) & self._words)
                    changed.extend([new.to_json()] if new and is_new else [])
                    yield changed[-1] if is_new else None

        file.rewrite(new_texts)
        sidecars = following()
        for graph in (graph_in(text.encode()) for text in changed):
            if cause := follow(graph, library.photo_of(graph), sidecars):
                done.errors.append(cause)
        done.changed, done.photos = len(changed), {str(rule): codes[rule.code] for rule in self.rules}
        made = {_plain(rule.new) for rule in self.rules if rule.new}
        done.kept = {str(rule): sum(kept[word] for word in rule.words - made) for rule in self.rules}
        return done


def _differ(old: SceneGraph, new: SceneGraph) -> bool:
    """A record that was edited after its rules keeps its line and caption for as long as they stand."""
    parts = {"objects", "relations", "setting", "kind"}
    return codes_in(old.by_rules) != codes_in(new.by_rules) or sorted(
        _words_in(old.model_dump(include=parts))
    ) != sorted(_words_in(new.model_dump(include=parts)))


def _words_in(record: dict[str, Any]) -> Iterator[str]:
    """Of a record in its full form. Any other raises."""
    objects = record.get("objects") or ()
    tags = (tag for item in objects for tag in item.get("attributes") or ())
    for part in (*objects, *tags, *(record.get("relations") or ()), *(record.get("setting") or ())):
        yield from (_plain(word) for name in ("label", "name", "predicate") if (word := part.get(name)))
    if kind := record.get("kind"):
        yield _plain(kind.get("label"))


def correct(
    library: Library, load: Callable[[], "Describer"], add: Iterable[Rule] = (), drop: Iterable[Rule] = ()
) -> Corrections:
    """Change the library's rules, and then its records. If that is cut short, any later call finishes it."""
    with changing(library) as file:
        change_rules(library.path, add, drop)
        done = Corrector(read_rules(library.path), load).apply(library, file)
    library.update_index()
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
