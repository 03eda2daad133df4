"""The options that several commands have."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scenecaps.pretrained.quality import QualityName

Graphs = Annotated[
    Path,
    typer.Argument(metavar="GRAPHS", help="A file of records (JSON or JSON Lines), or - for standard input."),
]
Photos = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", exists=True, file_okay=False, help="Where relative photo paths start."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print records, one a line.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write records to this file.")]
Force = Annotated[
    bool, typer.Option("--force", help="Let --out replace a library or a person's work by what lacks it.")
]
Model = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="A trained model; parts that it lacks come from the shipped one."),
]
Device = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="A PyTorch device, such as cpu, cuda or mps; auto takes a GPU if there is one."
    ),
]
DetectorName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FOLDER", help="Another Transformers object detector than facebook/detr-resnet-50."
    ),
]
Narrator = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|URL|none",
        help="Another vision-language model, a server to send the photos to, or none, which is faster.",
    ),
]
BeamSize = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=50, help="Captions that the search keeps; 1 is greedy search."),
]
Quality = Annotated[
    QualityName,
    typer.Option(
        case_sensitive=False,
        help="Speed against accuracy; fast has no narrator, and best runs the detector at its full size.",
    ),
]
Neutral = Annotated[
    bool, typer.Option("--neutral", help="Use no word for a person's gender or age; they are guesses.")
]
Detail = Annotated[
    Literal["brief", "full"],
    typer.Option(case_sensitive=False, help="One sentence, or as many as say the whole graph."),
]
Rewrite = Annotated[bool, typer.Option("--rewrite", help="Replace a caption that a person wrote, too.")]
Words = Annotated[Path | None, typer.Option(metavar="FILE", help="Further things to look for, one a line.")]
FormatName = Annotated[
    Literal["text", "json", "csv"] | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="csv gives path, caption, triplets, keywords and review for a spreadsheet.",
    ),
]


def words_in(file: Path | None) -> list[str]:
    from scenecaps.core.errors import ScenecapsError
    from scenecaps.formats.common.files import read_lines
    from scenecaps.perception.witnesses.words import checked_words

    lines = read_lines(file) if file else []
    try:
        words = checked_words(lines)
    except ScenecapsError as error:
        raise ScenecapsError(f"{file}: {error}") from error
    if file and not words:
        raise ScenecapsError(f"{file}: holds no word")
    return words


def format_of(as_json: bool, name: Literal["text", "json", "csv"] | None) -> Literal["json", "csv"] | None:
    if as_json and name not in (None, "json"):
        raise typer.BadParameter(f"--json and --format {name} do not go together")
    return "json" if as_json else None if name == "text" else name
