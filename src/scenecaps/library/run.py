"""Describing photos and folders of them. A bad photo is reported, and the rest go on."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.writing import locked, replacing, writing_text
from scenecaps.library.companions.writer import Companions
from scenecaps.library.edits.merging import described_again, with_original
from scenecaps.library.journal import BadRecord, Entry, Journal
from scenecaps.library.matching import Match, Matching
from scenecaps.library.meter import metered
from scenecaps.library.output import Format, Printer, is_stream, refuse_folder
from scenecaps.library.search.store import update_index
from scenecaps.library.summary import Summary
from scenecaps.library.walk import REPLACED, Walk, is_replaced, start_of

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

Describe = Callable[["Describer", Sequence[str]], Iterator[SceneGraph]]


@dataclass
class PhotoRun:
    names: list[str]
    out: Path | None
    format: Format
    companions: Companions
    exclude: Sequence[str] = ()
    update: bool = False
    prune: bool = False
    _journal: Journal | None = None
    describe: Describe = lambda describer, paths: describer.describe_all(paths)

    def __post_init__(self) -> None:
        if (self.update or self.prune) and (not self.out or is_stream(self.out)):
            raise ScenecapsError(
                f"--{'update' if self.update else 'prune'} needs --out with a library's file"
            )
        if self.update and self.format == "csv":
            raise ScenecapsError(
                "CSV keeps too little for --update; keep a library of records, and convert it"
            )

    def run(self, load: Callable[[], "Describer"]) -> Summary:
        self._summary = Summary()
        self._printers: list[Printer] = []
        with ExitStack() as stack:
            self._open_output(stack)
            # With --prune, a name may be that of a folder which is no more.
            names = [name for name in self.names if not self.prune or os.path.lexists(name)]
            walk = Walk(names, self.exclude, self._fault, may_be_empty=self.prune)
            self._summary.passed_over = dict(+walk.passed_over)
            if not (walk.photos or self.prune):
                self._summary.log_passed_over()
                return self._summary
            describer = load()
            journal = self._journal
            good = [entry for entry in (journal.entries if journal else ()) if not entry.error]
            matching = Matching(walk, good, self.out or Path(), by_path=bool(journal and journal.as_csv))
            if self.out or [match.path for match in matching.matches] != self.names[:1]:
                stack.callback(self._summary.log, len(matching.matches), self.companions.left_alone)
            if journal:
                stack.enter_context(journal.writing())
                self._tidy(journal, matching, walk, describer.fingerprint)
            self._describe(describer, matching.matches)
        if journal and not journal.as_csv:
            update_index(journal.path)
        return self._summary

    def _open_output(self, stack: ExitStack) -> None:
        out, format = self.out, self.format
        if out and not is_stream(out):
            refuse_folder(out)
            self._journal = Journal(stack.enter_context(locked(out)), as_csv=format == "csv")
        elif out:
            self._printers.append(Printer(format or "json", stack.enter_context(writing_text(out))))
        if not out or (format == "json" and self._journal):
            self._printers.append(Printer(format))

    def _tidy(self, journal: Journal, matching: Matching, walk: Walk, fingerprint: str) -> None:
        """All that needs no model: old errors, photos that are gone, and those that have moved."""
        folders = tuple(os.path.join(os.path.realpath(name), "") for name in self.names)  # noqa: PTH118
        left = {Path(one.entry.path).parent for one in matching.matches if one.entry and one.moved}

        def is_surely_gone(entry: Entry) -> bool:
            """Not merely on a disk that is unplugged, or relative to another directory."""
            folder, is_named = (
                Path(entry.path).parent,
                (walk.real_path(entry.path) + os.sep).startswith(folders),
            )
            is_open = folder.is_absolute() and folder.is_dir() and any(folder.iterdir())
            return not os.path.lexists(entry.path) and (is_named or is_open or folder in left)

        failed = [entry for entry in journal.entries if entry.error]
        over = [entry for entry in failed if matching.is_in_run(entry) or is_surely_gone(entry)]
        pruned = [
            one for one in matching.gone if self.prune and (matching.is_in_run(one) or is_surely_gone(one))
        ]
        if pruned and not journal.as_csv:  # a disk that is unplugged can look like an emptied folder
            journal.set_aside(pruned, aside := journal.path.with_name(f"{journal.path.name}.pruned"))
            logger.info("Kept the pruned records in %s", aside)
        for entry in (*over, *pruned * journal.as_csv):
            journal.replace(entry, None)
        if staying := sorted(set(failed) - set(over), key=lambda entry: entry.offset):
            others = f"photos outside this run: {len(staying):,} (first {staying[0].path})"
            self._fault(f"{journal.path}: still holds the errors of {others}")
        self._summary.pruned, dropped = [entry.path for entry in pruned], set(pruned)
        self._summary.missing = [entry.path for entry in matching.gone if entry not in dropped]
        for entry in matching.gone:
            if entry not in dropped and matching.is_in_run(entry) and not is_replaced(entry.stamp):
                journal.set_image(entry, stamp=(entry.stamp or "") + REPLACED)
        known = [(one, one.entry) for one in matching.matches if one.entry and not one.changed]
        if self.update and any(not entry.model for _, entry in known):
            _keep_a_copy(journal.path)
        for match, entry in () if journal.as_csv else known:
            if match.moved or (match.stamp, match.digest) != (entry.stamp, entry.digest):
                journal.set_image(entry, **self._whereabouts(match), digest=match.digest, stamp=match.stamp)
        self._summary.moved = sum(match.moved for match in matching.matches)
        self._summary.outdated = 0 if self.update else sum(entry.model != fingerprint for _, entry in known)
        journal.flush()

    def _describe(self, describer: "Describer", matches: list[Match]) -> None:
        def is_usable(entry: Entry | None) -> bool:
            return entry is not None and not (self.update and entry.model != describer.fingerprint)

        waiting = []
        for match in matches:
            if match.changed or not is_usable(match.entry):
                match.twin = match.twin if is_usable(match.twin) else None
                waiting.append(match)
            else:
                self._summary.skipped += 1
                self._catch_up(match)
        with closing(metered(self._records(describer, waiting), len(waiting))) as records:
            for match, graph in records:
                try:
                    self._keep(describer, match, graph)
                except BadRecord as error:
                    self._fault(str(error))
                    self._summary.failed += 1

    def _records(
        self, describer: "Describer", waiting: list[Match]
    ) -> Iterator[tuple[Match, SceneGraph | None]]:
        """Files with the same bytes share a pass. One that has a twin's record needs none."""
        due = Counter(match.digest or match.path for match in waiting if not match.twin)
        firsts = {one.digest or one.path: one.path for one in reversed(waiting) if not one.twin}
        paths = [firsts[key] for key in due]
        shared: dict[str, SceneGraph] = {}
        with closing(self.describe(describer, paths) if paths else _nothing()) as described:  # type: ignore[type-var]
            for match in waiting:
                if match.twin:
                    yield match, None
                    continue
                key = match.digest or match.path
                graph = shared[key] = shared.get(key) or next(described)
                due[key] -= 1
                if not due[key]:
                    del shared[key]
                error = graph.error and graph.error.replace(firsts[key], match.path, 1)
                yield match, graph.model_copy(update={"error": error})

    def _keep(self, describer: "Describer", match: Match, graph: SceneGraph | None) -> None:
        journal, entry = self._journal, match.entry
        if graph is None:
            assert journal and match.twin
            graph = journal.graph(match.twin)
        elif journal and not graph.error:
            graph = described_again(describer, journal.graph(entry), graph) if entry else with_original(graph)
        assert graph.image
        image = self._whereabouts(match)
        stamp = {"stamp": match.stamp, "digest": graph.image.digest or match.digest}
        image |= stamp if journal and not graph.error else {}
        graph = graph.model_copy(update={"image": graph.image.model_copy(update=image)})
        if graph.error is None:
            self._write_companions(graph, match.path)  # first, since a photo with a record is not done again
        else:
            self._fault(graph.error + "; its old record is kept" * bool(entry))
        if journal and not entry:
            journal.append(graph)
        elif journal and entry and graph.error is None:
            journal.replace(entry, graph)
        for printer in self._printers:
            printer.write(graph)
        self._summary.done += graph.error is None
        self._summary.failed += graph.error is not None

    def _whereabouts(self, match: Match) -> dict[str, str | None]:
        """A path stays as it was first given, until its photo moves."""
        given = match.entry.given if match.entry and not match.moved else None
        path, start = given or (
            match.path,
            start_of(match.path, self._journal.path) if self._journal else None,
        )
        return {"path": path, "start": start}

    def _catch_up(self, match: Match) -> None:
        """The record may have been edited, and an earlier run may have had no --xmp, --txt or --draw."""
        if self.companions and self._journal and match.entry and not self._journal.as_csv:
            try:
                self._write_companions(self._journal.graph(match.entry), match.path, is_new=False)
            except BadRecord as error:
                self._fault(str(error))

    def _write_companions(self, graph: SceneGraph, path: str, *, is_new: bool = True) -> None:
        try:
            drawing = self.companions.write(graph, path, is_new=is_new)
        except ScenecapsError as error:
            self._fault(str(error))
        else:
            if drawing and self.names == [path]:
                logger.info("Drew %s", drawing)

    def _fault(self, message: str) -> None:
        logger.error("%s", message)
        self._summary.errors.append(message)


def _nothing() -> Iterator[SceneGraph]:
    yield from ()


def _keep_a_copy(library: Path) -> None:
    """Not every edit shows in a record that lacks `as_described`."""
    copy = library.with_name(f"{library.name}.before-update")
    if not copy.exists():
        with replacing(copy) as scratch:
            shutil.copyfile(library, scratch)
        logger.info("Kept a copy of the earlier release's records in %s", copy)
