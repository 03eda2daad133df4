"""python -m benchmarks.photo_to_caption: score `describe` on COCO photos."""

import statistics
from typing import Annotated

import typer
from rich.progress import track

import scenecaps
from benchmarks.scoring import (
    Data,
    Ids,
    Limit,
    Model,
    Out,
    caption_scores,
    photo_of,
    print_scores,
    true_captions,
)
from scenecaps.formats.records import write_records


def main(
    data: Data,
    photos: Ids = "photos/val.txt",
    limit: Limit = None,
    model: Model = None,
    out: Out = None,
    neutral: Annotated[bool, typer.Option("--neutral")] = False,
) -> None:
    truth, describer = true_captions(data, photos, limit), scenecaps.load(model, neutral=neutral)
    described = describer.describe_all(photo_of(data, key) for key in truth)
    graphs = dict(zip(truth, track(described, "Describing", len(truth)), strict=True))
    if out:
        write_records(graphs.values(), out)
    print_scores(photos, caption_scores(truth, {key: graph.caption.text for key, graph in graphs.items()}))
    several = [graph for graph in graphs.values() if len(graph.objects) > 1]
    related = [len(graph.relations) for graph in several if graph.relations]
    print(f"Of {len(several)} photos with two or more objects, {100 * len(related) / len(several):.1f} % get")
    print(f"a relation, and those get {statistics.fmean(related):.1f} on average.")


if __name__ == "__main__":
    typer.run(main)
