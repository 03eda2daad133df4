"""python -m benchmarks.photo_to_caption: score `describe` on COCO photos."""

from typing import Annotated

import typer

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
from benchmarks.systems import ALL, Systems, described


def main(
    data: Data,
    photos: Ids = "photos/val.txt",
    limit: Limit = None,
    model: Model = None,
    systems: Systems = ALL,
    out: Out = None,
    neutral: Annotated[bool, typer.Option("--neutral")] = False,
) -> None:
    truth = true_captions(data, photos, limit)
    files = [photo_of(data, key) for key in truth]
    for system, graphs in described(files, systems, model, out, neutral).items():
        captions = {key: graph.caption.text for key, graph in zip(truth, graphs, strict=True)}
        print_scores(f"{photos}, {system}", caption_scores(truth, captions))


if __name__ == "__main__":
    typer.run(main)
