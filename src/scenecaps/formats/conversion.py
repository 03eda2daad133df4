"""Passing graphs from one format's reader to another's writer."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats import registry
from scenecaps.formats.common.files import STANDARD_INPUT
from scenecaps.language.parsing.records import ParseAll, as_text_graphs, parse_references, with_attributes

logger = logging.getLogger(__name__)


def graphs_to_convert(
    source: Path,
    source_format: str,
    read_options: dict[str, Any],
    out: Path,
    out_format: str,
    write_options: dict[str, Any],
) -> Iterator[SceneGraph]:
    """The source's graphs, once it is sure that there are some and that `out` may take them."""
    writer = registry.WRITERS[out_format]
    target = writer.file(out)
    if target != STANDARD_INPUT and target.exists():
        inputs = [registry.main_file(source, source_format, read_options["split"])]
        inputs += map(writer.file, write_options.values())
        if any(path.exists() and path.samefile(target) for path in inputs):
            raise ScenecapsError(f"{target}: is an input of this conversion, so it is not overwritten")
        if target.is_dir():
            raise ScenecapsError(f"{target}: is a folder, and --to {out_format} writes a file")
        if target.is_file() and target.stat().st_size and not writer.recognises(target, **write_options):
            raise ScenecapsError(f"{target}: exists and holds something else, so it is not overwritten")

    graphs = registry.read(source, source_format, **read_options)
    first = next(graphs, None)
    if first is None:
        raise ScenecapsError(f"{source}: holds no image{' in this split' if read_options['split'] else ''}")
    return chain([first], graphs)


def with_parses(
    graphs: Iterator[SceneGraph], into: str, source: Path, parse_all: ParseAll
) -> Iterator[SceneGraph]:
    with_references = without = 0
    for graph, parsed in parse_references(graphs, parse_all):
        with_references, without = with_references + bool(parsed), without + (not parsed)
        yield from as_text_graphs(graph, parsed) if into == "graphs" else [with_attributes(graph, parsed)]
    if not with_references:
        raise ScenecapsError(f"{source}: no record has `references` to parse")
    if without:
        logger.warning("%s: records with no reference to parse: %s", source, f"{without:,}")
