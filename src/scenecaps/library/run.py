"""Describing photos and folders of them: a plan, and then its application. A bad photo stops no other."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.core.progress import metered
from scenecaps.edits.merging import merged
from scenecaps.edits.rules import undone
from scenecaps.edits.work import FROM_TAGS, work_of
from scenecaps.formats.common.writing import writing_text
from scenecaps.formats.printing import Format, Printer, is_stream
from scenecaps.library.correcting import Corrector
from scenecaps.library.file import PRUNED, BadRecord, Entry, LibraryFile
from scenecaps.library.library import Library
from scenecaps.library.planning import Match, Plan
from scenecaps.library.recognition import Recognition
from scenecaps.library.rule_file import read_rules
from scenecaps.library.sidecars.writer import Sidecars
from scenecaps.library.summary import Summary
from scenecaps.library.tagging import TagReader, owned, stamp_of, stamped
from scenecaps.perception.review import doubts
from scenecaps.photos.identity import Picture, marks_of
from scenecaps.photos.places import REPLACED, is_replaced, start_of
from scenecaps.photos.sketch import Framing
from scenecaps.photos.suffixes import PHOTOS
from scenecaps.photos.walk import Walk

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

Describe = Callable[["Describer", Sequence[str]], Iterator[SceneGraph]]


@dataclass
class PhotoRun:
    names: list[str]
    out: Path | None
    format: Format
    sidecars: Sidecars
    exclude: Sequence[str] = ()
    update: bool = False
    prune: bool = False
    describe: Describe = lambda describer, paths: describer.describe_all(paths)

    def __post_init__(self) -> None:
        if (self.update or self.prune) and (not self.out or is_stream(self.out)):
            raise ScenecapsError(
                f"--{'update' if self.update else 'prune'} needs --out with a library's file"
            )
        if self.update and self.format == "csv":
            raise ScenecapsError("--update is not for CSV; keep a library of records, and convert it")

    def run(self, load: Callable[[], "Describer"]) -> Summary:
        self._summary, self._printers = Summary(), list[Printer]()
        library = Library(self.out) if self.out and not is_stream(self.out) else None
        with ExitStack() as stack:
            as_csv = self.format == "csv"
            self._file = file = stack.enter_context(library.writing(as_csv=as_csv)) if library else None
            self._rules = read_rules(file.path) if file else []
            self._tags = TagReader(only_faces=not file)
            if file:
                file.read()
            elif self.out:
                self._printers.append(
                    Printer(self.format or "json", stack.enter_context(writing_text(self.out)))
                )
            if not self.out or (self.format == "json" and file):
                self._printers.append(Printer(self.format))
            # With --prune, a name may be that of a folder which is no more.
            names = [name for name in self.names if not self.prune or os.path.lexists(name)]
            walk = Walk(names, self.exclude, self._fault, may_be_empty=self.prune)
            self._summary.passed_over = dict(+walk.passed_over)
            if not (walk.photos or self.prune):
                self._summary.log_passed_over()
                return self._summary
            self._describer, self._plan = load(), Plan(walk, file)
            self._corrector = Corrector(self._rules, lambda: self._describer)
            if self.out or [match.path for match in self._plan.matches] != self.names[:1]:
                stack.callback(self._summary.log, len(self._plan.matches), self.sidecars.left_alone)
            if file:
                stack.enter_context(file.changing())
                self._tidy(file)
            self._describe()
            if file:
                self._settle_the_rest(file)
            if library and file and not as_csv and (self._rules or any(one.is_ruled for one in file.entries)):
                done = self._corrector.apply(library, file)
                self._summary.corrected = done.changed
                for cause in done.errors:
                    self._fault(cause)
        if library and self.format != "csv":
            library.update_index()
        return self._summary

    def _tidy(self, file: LibraryFile) -> None:
        """All that needs no model: old errors, doubles, and photos that have a new name or new metadata."""
        plan, self._recognition = self._plan, Recognition(file, self._plan)
        staying = [one for one in plan.failures if not plan.is_in_run(one) and Path(one.path).is_file()]
        for entry in set(plan.failures).difference(staying):
            file.replace(entry, None)
        if staying:
            others = f"photos outside this run: {len(staying):,} (first {staying[0].path})"
            self._fault(f"{file.path}: still holds the errors of {others}")
        file.set_aside(plan.doubles)
        for path in plan.conflicts:
            logger.warning(
                "%s: had two records with different edits; one is in %s", path, file.beside(PRUNED)
            )
        known = [(match, match.entry) for match in plan.matches if match.entry]
        if self.update and any(not entry.model for _, entry in known):
            file.keep_a_copy()
        for match, entry in known:
            if match.is_turned:  # its stamp waits for the new description
                file.set_image(entry, **self._whereabouts(match), digest=match.digest)
            elif match.moved or (match.stamp, match.digest) != (entry.stamp, entry.picture.digest):
                marks = {"digest": match.digest} if entry.picture.digest else marks_of(match.path)
                file.set_image(entry, **self._whereabouts(match) | marks, stamp=match.stamp)
        self._summary.moved = sum(match.moved for match in plan.matches)
        outdated = sum(entry.model != self._describer.fingerprint for _, entry in known)
        self._summary.outdated = 0 if self.update or self.format == "csv" else outdated
        file.flush()

    def _describe(self) -> None:
        waiting: list[Match] = []
        known: list[Match] = []
        for match in self._plan.matches:
            match.twin = match.twin if self._is_usable(match.twin) else None
            (known if self._is_usable(match.entry) and not match.is_turned else waiting).append(match)
        for match in metered(known, len(known), "photos checked"):
            self._summary.skipped += 1
            self._catch_up(match)
        # A picture under a new name claims its record before one that only looks like it can.
        waiting.sort(key=lambda match: bool(match.earlier))
        with closing(metered(self._records(waiting), len(waiting))) as records:
            for match, graph in records:
                try:
                    self._keep(match, graph)
                except BadRecord as error:
                    self._fault(str(error))
                    self._summary.failed += 1

    def _is_usable(self, entry: Entry | None) -> bool:
        return entry is not None and not (self.update and entry.model != self._describer.fingerprint)

    def _records(self, waiting: list[Match]) -> Generator[tuple[Match, SceneGraph | None], None, None]:
        """Files with the same bytes share a pass. One that has a twin's record needs none."""
        due = Counter(match.content for match in waiting if not match.twin)
        firsts = {one.content: one.path for one in reversed(waiting) if not one.twin}
        shared: dict[str, SceneGraph] = {}
        with closing(self._described([firsts[key] for key in due])) as described:
            for match in waiting:
                if match.twin:
                    yield match, None
                    continue
                key = match.content
                graph = shared[key] = shared.get(key) or next(described)
                due[key] -= 1
                if not due[key]:
                    del shared[key]
                error = graph.error and graph.error.replace(firsts[key], match.path, 1)
                yield match, graph.model_copy(update={"error": error})

    def _described(self, paths: list[str]) -> Generator[SceneGraph, None, None]:
        yield from self.describe(self._describer, paths) if paths else ()

    def _keep(self, match: Match, fresh: SceneGraph | None) -> None:
        file, loose = self._file, self._plan.loose
        if fresh and fresh.error:
            return self._fail(match, fresh)
        old = match.entry or match.twin
        if file and fresh and not old:
            old = self._recognition.record_of(match, fresh)
        before, is_told = undone(file.graph(old)) if file and old else (None, True)
        graph = self._around(before, old, fresh) if before and old else fresh
        assert graph and graph.image
        if old in loose:
            match.entry, match.moved = old, old not in match.earlier or not self._plan.is_in_run(old)
            self._summary.moved += match.moved
            del loose[old]
        image = self._whereabouts(match) | ({"stamp": match.stamp} if file else {})
        image["digest"] = graph.image.digest if fresh else match.digest
        image |= {
            name: getattr(before.image, name) for name in (*FROM_TAGS, "as_tagged") if before and before.image
        }
        graph = graph.model_copy(update={"image": graph.image.model_copy(update=image)})
        graph, is_read = owned(graph, Path(match.path), self._tags, self._corrector, is_told=is_told)
        self._write_sidecars(graph, match.path)  # first, since a photo with a record is not done again
        if file and is_read:
            graph = stamped(graph, stamp_of(match.path, match.partners))
        if file and (line := match.entry or self._superseded(file, match)):
            file.replace(line, graph)
        elif file:
            file.append(graph)
        self._print(graph)
        self._summary.done += 1
        return None

    def _around(self, old: SceneGraph, entry: Entry, fresh: SceneGraph | None) -> SceneGraph:
        """The new description around a person's work, or the old record if only the metadata is new."""
        if not fresh:
            return old
        before, now = Picture.of(old), Picture.of(fresh)
        is_same = before.is_same(now) or (not before.digest and before.size == now.size)
        if is_same and self._is_usable(entry) and old.image and fresh.image and not old.error:
            marks = fresh.image.model_dump(include={"digest", "pixels", "sketch"})
            return old.model_copy(update={"image": old.image.model_copy(update=marks)})
        graph = merged(old, fresh, retouched=None if is_same else (before.framing(now) or Framing(1)).carried)
        work, settled = work_of(old), work_of(graph).deleted
        if all(item.label for item in graph.objects):
            caption = graph.caption and graph.caption.model_copy(update={"told": None, "mentions": []})
            graph = self._describer.caption(graph.model_copy(update={"caption": caption}), detail=work.detail)
        raised = [one for one in doubts(graph) if ("review", one) not in settled]
        return graph.model_copy(
            update={"review": list(dict.fromkeys([*(graph.review or ()), *raised])) or None}
        )

    def _superseded(self, file: LibraryFile, match: Match) -> Entry | None:
        """The line of what the path held before, unless it has edits, which wait for their picture."""
        for entry in (one for one in match.earlier if one in self._plan.loose and not is_replaced(one.stamp)):
            work = work_of(file.graph(entry))
            if self._plan.is_in_run(entry) and not (work or work.original.is_guessed):
                del self._plan.loose[entry]
                return entry
        return None

    def _fail(self, match: Match, graph: SceneGraph) -> None:
        kept = [one for one in match.earlier if one in self._plan.loose and not is_replaced(one.stamp)]
        for entry in kept:
            del self._plan.loose[entry]
        self._fault(f"{graph.error}{'; its old record is kept' * bool(kept or match.entry)}")
        assert graph.image
        graph = graph.model_copy(update={"image": graph.image.model_copy(update=self._whereabouts(match))})
        # A name that leads nowhere may be a folder on a drive that is unplugged.
        if (
            self._file
            and not (kept or match.entry)
            and (os.path.lexists(match.path) or Path(match.path).suffix.lower() in PHOTOS)
        ):
            self._file.append(graph)
        self._print(graph)
        self._summary.failed += 1

    def _settle_the_rest(self, file: LibraryFile) -> None:
        """The records for which no picture has turned up."""
        pruned = dict.fromkeys(self._plan.prunable(self.names) if self.prune else ())
        missing = [entry for entry in self._plan.loose if entry not in pruned]
        file.set_aside(list(pruned))
        if pruned:
            logger.info("Kept the pruned records in %s", file.beside(PRUNED))
        for entry in missing:
            if Path(entry.path).is_file() and not is_replaced(entry.stamp):
                file.set_image(entry, stamp=(entry.stamp or "") + REPLACED)
        self._summary.pruned, self._summary.missing = (
            [one.path for one in some] for some in (pruned, missing)
        )

    def _whereabouts(self, match: Match) -> dict[str, str | None]:
        """A path stays as it was first given, until its photo moves."""
        given = match.entry.given if match.entry and not match.moved else None
        path, start = given or (match.path, start_of(match.path, self._file.path) if self._file else None)
        return {"path": path, "start": start}

    def _catch_up(self, match: Match) -> None:
        """The record or the photo's tags may have been edited, and an earlier run may have had no --xmp."""
        file, entry = self._file, match.entry
        assert file and entry
        is_due = entry.tagged != stamp_of(match.path, match.partners)
        if not (is_due or self.sidecars):
            return
        try:
            graph = old = file.graph(entry)
        except BadRecord as error:
            return self._fault(str(error))
        if self.format == "csv" and not old.as_described:  # it is a bare row
            return
        is_read = not is_due
        if is_due:
            graph, is_read = owned(old, Path(match.path), self._tags, self._corrector)
        is_changed = graph.model_dump(exclude={"image"}) != old.model_dump(exclude={"image"})
        if self.sidecars:
            self._write_sidecars(graph, match.path, is_new=False)
        if is_read and (is_due or entry.tagged != stamp_of(match.path, match.partners)):
            graph = stamped(graph, stamp_of(match.path, match.partners))
            assert graph.image
            self._summary.retagged += is_changed
            fields = graph.image.model_dump(exclude_none=True)
            if is_changed:
                file.replace(entry, graph)
            else:
                file.set_image(entry, **{name: fields.get(name) for name in (*FROM_TAGS, "as_tagged")})

    def _write_sidecars(self, graph: SceneGraph, path: str, *, is_new: bool = True) -> None:
        try:
            drawing = self.sidecars.write(graph, path, is_new=is_new)
        except ScenecapsError as error:
            self._fault(str(error))
        else:
            if drawing and self.names == [path]:
                logger.info("Drew %s", drawing)

    def _print(self, graph: SceneGraph) -> None:
        for printer in self._printers:
            printer.write(graph)

    def _fault(self, message: str) -> None:
        logger.error("%s", message)
        self._summary.errors.append(message)
