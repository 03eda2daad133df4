"""The three systems that every figure of captions sets side by side."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

import scenecaps
from scenecaps.core.graph import Caption, SceneGraph
from scenecaps.formats.records import write_records

DEFAULT, NONE, NARRATOR = "scenecaps", "no narrator", "the narrator alone"
Systems = Annotated[str, typer.Option(help="Which to run, with commas between them.")]
ALL = ",".join((DEFAULT, NONE, NARRATOR))


def narrated(files: Sequence[Path]) -> Iterator[str]:
    """The narrator's likeliest sentence. It is empty for a document or the like, which it is not shown."""
    perceiver = scenecaps.load().perceiver
    for file in files:
        (seen,) = perceiver.observations([perceiver.open(file)])
        yield seen.sentences[0].text if seen.sentences else ""


def described(
    files: Sequence[Path],
    systems: str,
    model: Path | None = None,
    out: Path | None = None,
    neutral: bool = False,
) -> dict[str, list[SceneGraph]]:
    """Each system's records. `out` keeps the first one's."""
    if unknown := set(systems.split(",")) - set(ALL.split(",")):
        raise typer.BadParameter(f"the systems are {ALL}, not {unknown.pop()}")
    found = {}
    for system in systems.split(","):
        if system == NARRATOR:
            graphs = (SceneGraph(objects=[], caption=Caption(text=text)) for text in narrated(files))
        else:
            narrator = "none" if system == NONE else None
            graphs = scenecaps.load(model, narrator=narrator, neutral=neutral).describe_all(files)
        found[system] = list(track(graphs, system, len(files)))
    if out:
        write_records(next(iter(found.values())), out)
    return found
