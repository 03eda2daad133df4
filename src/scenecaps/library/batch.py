"""Running a model over a file of records. A bad record is reported, and the rest go on."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from scenecaps.core.errors import ModelError, ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.core.threads import batched
from scenecaps.formats.records import scan_records
from scenecaps.library.output import Output
from scenecaps.perception.records import one_warning_of_missing_photos

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer


def transform_records(
    path: Path,
    load: Callable[[], "Describer"],
    transform: Callable[["Describer", list[SceneGraph]], list[SceneGraph]],
    output: Output,
    batch_size: int,
) -> None:
    describer = cache(load)  # loaded at the first good record, so that a bad file fails at once

    def process(batch: list[tuple[str, SceneGraph | ScenecapsError]]) -> None:
        place, first = batch[0]
        graphs = [item for _, item in batch if isinstance(item, SceneGraph) and item.error is None]
        try:
            results = transform(describer(), graphs) if len(graphs) == len(batch) else None
        except ModelError:
            raise
        except ScenecapsError as error:
            results, first = None, ScenecapsError(f"{place}: {error}")
        if results is not None:
            for graph in results:
                output.write(graph)
        elif len(batch) > 1:  # find the bad record by taking them one at a time
            for item in batch:
                process([item])
        elif isinstance(first, SceneGraph):
            output.fail(f"{place}: its photo had failed: {first.error}")
            output.write(first)
        else:
            output.fail(str(first))

    with one_warning_of_missing_photos():
        for batch in batched(scan_records(path), batch_size):
            process(batch)
