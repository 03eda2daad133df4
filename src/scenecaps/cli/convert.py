"""The convert command: check the call, then pass graphs from a reader to a writer."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import typer

from scenecaps.errors import ScenecapsError
from scenecaps.formats import registry
from scenecaps.formats.files import STANDARD_INPUT
from scenecaps.graph import SceneGraph
from scenecaps.text_graphs.records import as_text_graphs, parse_references, with_attributes

logger = logging.getLogger(__name__)

# "\b" keeps the lines as they are, where wrapping would split a name at its hyphen.
FORMAT_LIST = "\n\n".join(
    "\n".join(["\b", title, *(f"  {name:<19}{entry.summary}" for name, entry in formats.items())])
    for title, formats in (("Formats for --from:", registry.READERS), ("Formats for --to:", registry.WRITERS))
)


def convert_file(
    source: Path,
    source_format: str,
    read_options: dict[str, Any],
    out: Path,
    out_format: str,
    write_options: dict[str, Any],
    parse: str | None,
) -> None:
    """An option whose value is None was not given."""
    try:
        reader = registry.READERS[source_format := registry.format_name(source_format, registry.READERS)]
        writer = registry.WRITERS[out_format := registry.format_name(out_format, registry.WRITERS)]
        registry.check_split(source, source_format, read_options["split"])
    except ScenecapsError as error:
        raise typer.BadParameter(str(error)) from error
    _refuse_unused(read_options, (*reader.options, "split"), f"--from {source_format}")
    _refuse_unused(write_options, writer.options, f"--to {out_format}")
    if min(read_options["resized_to"] or [1]) < 1:
        raise typer.BadParameter("--resized-to takes two sizes in pixels, such as 600 1000")

    write_options = {name: value for name, value in write_options.items() if value is not None}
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
    graphs = _parsed(graphs, parse, source) if parse else graphs
    first = next(graphs, None)
    if first is None:
        raise ScenecapsError(f"{source}: holds no image{' in this split' if read_options['split'] else ''}")
    written = writer.write(chain([first], graphs), target, **write_options)
    if target != STANDARD_INPUT:
        logger.info("Wrote %s image%s to %s", f"{written:,}", "" if written == 1 else "s", target)


def _parsed(graphs: Iterator[SceneGraph], into: str, source: Path) -> Iterator[SceneGraph]:
    with_references = without = 0
    for graph, parsed in parse_references(graphs):
        with_references, without = with_references + bool(parsed), without + (not parsed)
        yield from as_text_graphs(graph, parsed) if into == "graphs" else [with_attributes(graph, parsed)]
    if not with_references:
        raise ScenecapsError(f"{source}: no record has `references` to parse")
    if without:
        logger.warning("%s: records with no reference to parse: %s", source, f"{without:,}")


def _refuse_unused(options: dict[str, Any], used: tuple[str, ...], choice: str) -> None:
    for name, value in options.items():
        if value is not None and name not in used:
            raise typer.BadParameter(f"--{name.replace('_', '-')} does not go with {choice}")
