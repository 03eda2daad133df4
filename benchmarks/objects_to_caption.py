"""python -m benchmarks.objects_to_caption: score `relate` and `caption` on true objects, with no photo."""

from typing import Annotated

import typer
from rich.progress import track

import scenecaps
from benchmarks.scoring import Data, Ids, Limit, Model, Out, caption_scores, print_scores, true_captions
from scenecaps.formats.records import write_records


def main(
    data: Data,
    images: Ids = "coco/karpathy/val.txt",
    limit: Limit = None,
    model: Model = None,
    out: Out = None,
    scored: Annotated[
        bool, typer.Option("--scored", help="Give each box the score 1, so that it may go unsaid.")
    ] = False,
) -> None:
    truth, describer = true_captions(data, images, limit), scenecaps.load(model)
    for item in (item for graph in truth.values() for item in graph.objects if scored):
        item.score = 1.0
    related = [
        describer.relate(graph.model_copy(update={"references": None}))
        for graph in track(truth.values(), "Relating")
    ]
    graphs = [
        graph
        for start in track(range(0, len(related), 64), "Captioning")
        for graph in describer.caption_all(related[start : start + 64])
    ]
    if out:
        write_records(graphs, out)
    print_scores(images, caption_scores(truth, {graph.image.id: graph.caption.text for graph in graphs}))


if __name__ == "__main__":
    typer.run(main)
