"""The commands and their options."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

import scenecaps
from scenecaps.cli import console
from scenecaps.cli.convert import FORMAT_LIST, convert_file
from scenecaps.cli.evaluate import evaluate
from scenecaps.cli.output import Output
from scenecaps.cli.records import transform_records
from scenecaps.errors import ScenecapsError, explain
from scenecaps.formats.detections import DetectionFile

EXAMPLE = Path(scenecaps.__file__).parent / "example" / "coffee.jpg"

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)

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
Model = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="A trained model; parts that it lacks come from the shipped one."),
]
Device = Annotated[str, typer.Option(metavar="NAME", help="A PyTorch device, such as cpu or cuda.")]
DetectorName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FOLDER", help="Another Transformers object detector than facebook/detr-resnet-50."
    ),
]
BeamSize = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=50, help="Captions that the search keeps; 1 is greedy search."),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"scenecaps {scenecaps.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn a photo into a scene graph, and write its caption from that graph.

    Try: scenecaps describe --example --draw drawings
    """


@app.command()
def describe(
    photos: Annotated[list[str] | None, typer.Argument(metavar="PHOTO|FOLDER...", show_default=False)] = None,
    example: Annotated[bool, typer.Option("--example", help="Describe a bundled photo.")] = False,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write a picture of each photo's boxes and graph here."),
    ] = None,
    as_json: AsJson = False,
    out: Out = None,
    model: Model = None,
    device: Device = "cpu",
    detector: DetectorName = None,
    beam_size: BeamSize = None,
) -> None:
    """Photo to scene graph and caption."""
    from scenecaps.cli.photos import describe_photos

    names = [*([str(EXAMPLE)] if example else []), *(photos or [])]
    if not names:
        raise typer.BadParameter("name a photo or a folder, or use --example")
    with Output(as_json, out) as output:
        describe_photos(
            names,
            lambda: scenecaps.load(model, device=device, detector=detector, beam_size=beam_size),
            output,
            draw,
        )


@app.command()
def relate(
    graphs: Graphs,
    photos: Photos = None,
    top: Annotated[
        int | None,
        typer.Option(metavar="K", min=1, help="For benchmarks: only the K best triplets, with no clean-up."),
    ] = None,
    all_predicates: Annotated[
        bool, typer.Option("--all-predicates", help="With --top, let a pair have several predicates.")
    ] = False,
    all_interactions: Annotated[
        bool,
        typer.Option("--all-interactions", help="For benchmarks: only every person's scored actions."),
    ] = False,
    task: Annotated[
        Literal["predcls", "sgcls", "sgdet"] | None,
        typer.Option(
            case_sensitive=False, help="For benchmarks: sgcls predicts the labels too, and sgdet the objects."
        ),
    ] = None,
    detections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For sgdet: take the objects from these records."),
    ] = None,
    as_json: AsJson = False,
    out: Out = None,
    model: Model = None,
    device: Device = "cpu",
    detector: DetectorName = None,
) -> None:
    """Predict a graph's relations, interactions and attributes, and label the boxes that have no label.

    Objects, and whatever has no score, are kept. The rest is predicted afresh.
    """
    if top and all_interactions:
        raise typer.BadParameter("--top and --all-interactions do not go together")
    if top is None and (all_predicates or (task and not all_interactions)):
        raise typer.BadParameter(f"{'--task' if task else '--all-predicates'} needs --top")
    if (detections or detector) and task != "sgdet":
        raise typer.BadParameter(f"{'--detections' if detections else '--detector'} needs --task sgdet")
    found = DetectionFile(detections) if detections else None
    with Output(as_json, out, source=graphs) as output:
        transform_records(
            graphs,
            lambda: scenecaps.load(model, device=device, detector=detector),
            lambda describer, batch: [
                describer.relate(
                    graph,
                    photos=photos,
                    top=top,
                    all_predicates=all_predicates,
                    all_interactions=all_interactions,
                    task=task,
                    detections=found.objects_of(graph) if found else None,
                )
                for graph in batch
            ],
            output,
            batch_size=1,
        )
        if found:
            found.warn_of_missing_images()


@app.command()
def caption(
    graphs: Graphs,
    photos: Photos = None,
    as_json: AsJson = False,
    out: Out = None,
    model: Model = None,
    device: Device = "cpu",
    beam_size: BeamSize = None,
) -> None:
    """Graph to caption. No photo is read, unless the model has the global feature."""
    with Output(as_json, out, source=graphs) as output:
        transform_records(
            graphs,
            lambda: scenecaps.load(model, device=device, beam_size=beam_size),
            lambda describer, batch: describer.caption_all(batch, photos=photos),
            output,
            batch_size=64,
        )


@app.command(epilog=FORMAT_LIST)
def convert(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A file, a data set's folder, or - for standard input.")
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write, or - for standard output.")],
    source_format: Annotated[str, typer.Option("--from", metavar="FORMAT", help="See below.")] = "records",
    out_format: Annotated[str, typer.Option("--to", metavar="FORMAT", help="See below.")] = "records",
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read only train, val, test or trainval.")
    ] = None,
    photos: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="From vrd and custom-prediction: the photos, for their sizes.",
        ),
    ] = None,
    resized_to: Annotated[
        tuple[int, int] | None,
        typer.Option(
            metavar="SHORT LONG", help="From custom-prediction: the network's input size, if not 600 1000."
        ),
    ] = None,
    instances: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="From coco, coco-results, karpathy and vcoco: COCO's instances."),
    ] = None,
    verbs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From qpic: the verbs, if they are not V-COCO's.")
    ] = None,
    parse: Annotated[
        Literal["graphs", "attributes"] | None,
        typer.Option(
            help="Parse the references with spaCy: into a graph each, or into their boxes' attributes."
        ),
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="To sgbench: write predictions for this ground truth."),
    ] = None,
    vocabulary: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="To sgg-benchmark: keep the class ids of this other split."),
    ] = None,
) -> None:
    """Data sets and other tools' files, to and from records."""
    convert_file(
        source,
        source_format,
        {"split": split, "photos": photos, "resized_to": resized_to, "instances": instances, "verbs": verbs},
        out,
        out_format,
        {"truth": truth, "vocabulary": vocabulary},
        parse,
    )


@app.command()
def train(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A TOML recipe.")],
    data: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the recipe's paths start.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The model folder to write.")],
) -> None:
    """Train a part of the model. The same command resumes an interrupted run."""
    if not (find_spec("accelerate") and find_spec("tensorboard")):
        raise ScenecapsError('training needs the "train" extra: run pip install ".[train]" in the repository')
    from scenecaps.training.recipe import read_recipe

    checked = read_recipe(recipe)
    from scenecaps.training import run  # slow to import, so a bad recipe is reported first

    run.train(checked, data, out)


app.add_typer(evaluate, name="evaluate")


def main() -> None:
    console.set_up()
    try:
        app(prog_name="scenecaps")
    except ScenecapsError as error:
        console.error(str(error))
        raise SystemExit(1) from None
    except OSError as error:
        console.error(f"{error.filename or 'output'}: {explain(error)}")
        raise SystemExit(1) from None
