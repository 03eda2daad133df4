"""Describing photos and folders of them. A bad photo is reported, and the rest go on."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from scenecaps.core.errors import AlreadyReported, ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import locked, writing_text
from scenecaps.library.companions import Companions
from scenecaps.library.journal import Journal, photo_key
from scenecaps.library.meter import metered
from scenecaps.library.output import Format, Printer, is_stream, refuse_folder
from scenecaps.library.walk import photo_paths

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

Describe = Callable[["Describer", Sequence[str]], Iterator[SceneGraph]]


class PhotoRun:
    def __init__(self, names: list[str], drawings: Path | None, sidecars: bool) -> None:
        self._names = names
        self._done = self._skipped = self._failed = self._other_faults = 0
        self._paths = photo_paths(names, self._fault)
        self._companions = Companions(drawings, sidecars, self._paths)

    def run(
        self, load: Callable[[], "Describer"], describe: Describe, format: Format, out: Path | None
    ) -> None:
        """Raises if anything failed, or if `out` still holds an error record."""
        journal = None
        writers: list[Callable[[SceneGraph], None]] = []
        with ExitStack() as stack:
            if out and not is_stream(out):
                refuse_folder(out)
                stack.enter_context(locked(out))
                journal = Journal(out, as_csv=format == "csv")
            elif out:
                writers.append(Printer(format or "json", stack.enter_context(writing_text(out))).write)
            if not out or (format == "json" and journal):
                writers.append(Printer(format).write)
            if not self._paths:
                raise AlreadyReported
            describer = load()
            if journal:
                journal.check_model(describer.fingerprint, describer._continues)
                writers.insert(0, stack.enter_context(journal.appending(self._outdated_errors(journal))))
                self._catch_up(journal)
            waiting = [path for key, path in self._paths.items() if not (journal and key in journal.done)]
            self._skipped = len(self._paths) - len(waiting)
            if out or list(self._paths.values()) != self._names[:1]:
                stack.callback(self._summarise)
            graphs = metered(describe(describer, waiting) if waiting else (), len(waiting))
            for graph in stack.enter_context(closing(graphs)):  # type: ignore[type-var]
                self._keep(graph, writers)
        if journal and journal.failed:
            first, count = next(iter(journal.failed.values())), len(journal.failed)
            self._fault(
                f"{out}: still holds the errors of photos outside this run: {count:,} (first {first})"
            )
        if self._failed or self._other_faults:
            raise AlreadyReported

    def _keep(self, graph: SceneGraph, writers: list[Callable[[SceneGraph], None]]) -> None:
        if graph.error is None:
            self._write_companions(graph)  # first, since a photo with a record is not done again
        else:
            logger.error("%s", graph.error)
        for write in writers:
            write(graph)
        self._done += graph.error is None
        self._failed += graph.error is not None

    def _outdated_errors(self, journal: Journal) -> set[str]:
        """Those of the photos that are tried again, and of those deleted from a folder of this run."""
        folders = tuple(
            photo_key(name).rstrip(os.sep) + os.sep for name in self._names if Path(name).is_dir()
        )
        return {
            key
            for key, path in journal.failed.items()
            if key in self._paths or (key.startswith(folders) and not os.path.lexists(path))
        }

    def _catch_up(self, journal: Journal) -> None:
        """An earlier run may have had no --draw or --xmp."""
        for graph in journal.records() if self._companions else ():
            if graph.image and photo_key(graph.image.path or "") in self._paths:
                self._write_companions(graph, only_missing=True)

    def _write_companions(self, graph: SceneGraph, *, only_missing: bool = False) -> None:
        assert graph.image and graph.image.path
        try:
            self._companions.write(graph, graph.image.path, only_missing=only_missing)
        except ScenecapsError as error:
            self._fault(str(error))

    def _fault(self, message: str) -> None:
        logger.error("%s", message)
        self._other_faults += 1

    def _summarise(self) -> None:
        counts = f"{self._done:,} done, {self._skipped:,} skipped, {self._failed:,} failed"
        if left := len(self._paths) - self._done - self._skipped - self._failed:
            counts += f", {left:,} not reached"
        if self._companions.sidecars_left_alone:
            counts += f"; {self._companions.sidecars_left_alone:,} had a sidecar already"
        logger.info(counts)
