"""The commands and their options."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

import scenecaps
from scenecaps.cli import console, options
from scenecaps.cli.check import check
from scenecaps.cli.correct import correct
from scenecaps.cli.describe import OptionalAddress, describe
from scenecaps.cli.evaluate import evaluate
from scenecaps.cli.graph_commands import caption, relate
from scenecaps.cli.parse import parse
from scenecaps.cli.prepare import prepare
from scenecaps.cli.search import search
from scenecaps.cli.serve import serve
from scenecaps.core.errors import AlreadyReported, ScenecapsError, explain
from scenecaps.core.installed import require_extra, require_torch

app = typer.Typer(
    cls=console.Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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


app.command(cls=OptionalAddress)(describe)
app.command()(relate)
app.command()(caption)
app.command()(parse)
app.command()(check)
app.command()(serve)
app.command(context_settings={"ignore_unknown_options": True})(search)  # for "bus -purple"
app.command()(correct)


class _WithFormatList(TyperCommand):
    """Imports every format only when this command's help is shown."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from scenecaps.cli.convert import FORMAT_LIST

        self.epilog = FORMAT_LIST
        super().format_epilog(ctx, formatter)


@app.command(cls=_WithFormatList)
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
        typer.Option(help="Parse the references: into a graph each, or into their boxes' attributes."),
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="To sgbench: write predictions for this ground truth."),
    ] = None,
    vocabulary: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="To sgg-benchmark: keep the class ids of this other split."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Data sets and other tools' files, to and from records."""
    from scenecaps.cli.convert import convert_file

    convert_file(
        source,
        source_format,
        {"split": split, "photos": photos, "resized_to": resized_to, "instances": instances, "verbs": verbs},
        out,
        out_format,
        {"truth": truth, "vocabulary": vocabulary},
        parse,
        force=force,
    )


app.command()(prepare)


@app.command()
def train(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A TOML recipe.")],
    data: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the recipe's paths start.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The model folder to write.")],
) -> None:
    """Train a part of the model. The same command resumes an interrupted run."""
    require_torch("training", "train")
    require_extra("training", "train", "accelerate", "onnxscript", "tensorboard")
    from scenecaps.training.recipe import read_recipe

    checked = read_recipe(recipe)
    from scenecaps.training import run  # slow to import, so a bad recipe is reported first

    run.train(checked, data, out)


app.add_typer(evaluate, name="evaluate")


def main() -> None:
    console.set_up()
    # PyTorch's idle threads would spin, and slow other programs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        app(prog_name="scenecaps")
    except AlreadyReported:
        raise SystemExit(1) from None
    except ScenecapsError as error:
        console.error(str(error))
        raise SystemExit(1) from None
    except OSError as error:
        console.error(f"{error.filename or 'output'}: {explain(error)}")
        raise SystemExit(1) from None
