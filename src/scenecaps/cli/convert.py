"""The convert command: its list of formats, and the check of a call."""

from pathlib import Path
from typing import Any

import typer

from scenecaps.cli import console
from scenecaps.core.errors import ScenecapsError
from scenecaps.formats import registry
from scenecaps.formats.common.files import STANDARD_INPUT
from scenecaps.formats.conversion import graphs_to_convert, with_parses
from scenecaps.formats.printing import Format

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
    *,
    force: bool,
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
    graphs = graphs_to_convert(source, source_format, read_options, out, out_format, write_options)
    if parse:
        from scenecaps.models.parser.parser import shipped_parser

        graphs = with_parses(graphs, parse, source, shipped_parser().parse_all)
    if out_format in ("records", "csv"):  # such a file may be a library
        from scenecaps.library.output import Output

        format: Format = "csv" if out_format == "csv" else None
        with Output(format, out, source, force=force, is_export=source_format != "records") as output:
            output.noun = "image"
            for graph in graphs:
                output.write(graph)
        return
    written = writer.write(graphs, target := writer.file(out), **write_options)
    if target != STANDARD_INPUT:
        console.logger.info("Wrote %s image%s to %s", f"{written:,}", "s" * (written != 1), target)


def _refuse_unused(options: dict[str, Any], used: tuple[str, ...], choice: str) -> None:
    for name, value in options.items():
        if value is not None and name not in used:
            raise typer.BadParameter(f"--{name.replace('_', '-')} does not go with {choice}")
