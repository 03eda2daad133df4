"""The `relate` and `caption` commands and their options."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import scenecaps
from scenecaps.cli import options

if TYPE_CHECKING:
    from scenecaps.core.graph import SceneGraph
    from scenecaps.pipeline import Describer


def relate(
    graphs: options.Graphs,
    photos: options.Photos = None,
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
    rewrite: options.Rewrite = False,
    as_json: options.AsJson = False,
    format_name: options.FormatName = None,
    out: options.Out = None,
    force: options.Force = False,
    neutral: options.Neutral = False,
    model: options.Model = None,
    device: options.Device = "auto",
    detector: options.DetectorName = None,
    narrator: options.Narrator = None,
    quality: options.Quality = "balanced",
) -> None:
    """Predict a graph's relations, interactions and attributes, and label the boxes that have no label.

    Objects and a person's edits are kept. The rest is predicted afresh.
    """
    from scenecaps.formats.detections import DetectionFile
    from scenecaps.library.batch import transform_records
    from scenecaps.library.correcting import Corrector
    from scenecaps.library.output import Output
    from scenecaps.library.rule_file import read_rules
    from scenecaps.photos.places import start_folder

    if top and all_interactions:
        raise typer.BadParameter("--top and --all-interactions do not go together")
    if top is None and (all_predicates or (task and not all_interactions)):
        raise typer.BadParameter(f"{'--task' if task else '--all-predicates'} needs --top")
    if (detections or detector) and task != "sgdet":
        raise typer.BadParameter(f"{'--detections' if detections else '--detector'} needs --task sgdet")
    rules = read_rules(graphs) if graphs.is_file() else []
    is_benchmark = top is not None or all_interactions
    found = DetectionFile(detections) if detections else None

    def related(describer: "Describer", graph: "SceneGraph") -> "SceneGraph":
        from scenecaps.evaluation.predictions import Switches, benchmark_record

        if not is_benchmark:
            new = describer.relate(graph, photos=photos or start_folder(graph, graphs), rewrite=rewrite)
            return Corrector(rules, lambda: describer).corrected(new) if rules else new
        objects = found.objects_of(graph) if found else None
        switches = Switches(top, all_predicates, all_interactions, task, objects)
        return benchmark_record(describer, graph, switches, photos)

    format = options.format_of(as_json, format_name)
    with Output(format, out, graphs, force=force, rewrite=rewrite, is_export=is_benchmark) as output:
        transform_records(
            graphs,
            lambda: scenecaps.load(
                model, device=device, neutral=neutral, detector=detector, narrator=narrator, quality=quality
            ),
            lambda describer, batch: [related(describer, graph) for graph in batch],
            output,
            batch_size=1,
        )
        if found:
            found.warn_of_missing_images()


def caption(
    graphs: options.Graphs,
    photos: options.Photos = None,
    detail: options.Detail = "brief",
    rewrite: options.Rewrite = False,
    as_json: options.AsJson = False,
    format_name: options.FormatName = None,
    out: options.Out = None,
    force: options.Force = False,
    neutral: options.Neutral = False,
    model: options.Model = None,
    device: options.Device = "auto",
    beam_size: options.BeamSize = None,
) -> None:
    """Graph to caption. No photo is read, unless the model has the global feature."""
    from scenecaps.library.batch import transform_records
    from scenecaps.library.output import Output

    with Output(options.format_of(as_json, format_name), out, graphs, force=force, rewrite=rewrite) as output:
        transform_records(
            graphs,
            lambda: scenecaps.load(model, device=device, neutral=neutral, beam_size=beam_size),
            lambda describer, batch: describer.caption_all(
                batch, photos=photos, detail=detail, rewrite=rewrite
            ),
            output,
            batch_size=64,
        )
