"""python -m benchmarks.flickr --data DATA: CIDEr on photos of Flickr8k's dev split, in flickr8k/images."""

from typing import Annotated

import typer

from benchmarks.scoring import Data, Limit, Model, Out, print_scores
from benchmarks.systems import ALL, Systems, described
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.flickr import read_flickr


def main(
    data: Data,
    skip: Annotated[int, typer.Option(min=0, help="The scorer was fitted on the first of them.")] = 500,
    limit: Limit = None,
    model: Model = None,
    systems: Systems = ALL,
    out: Out = None,
) -> None:
    folder = data / "flickr8k"
    names = read_lines(folder / "Flickr_8k.devImages.txt")[skip:][:limit]
    references = {one.image.path: one.references for one in read_flickr(folder / "Flickr8k.token.txt")}
    for system, graphs in described(
        [folder / "images" / name for name in names], systems, model, out
    ).items():
        pairs = [
            CaptionedImage(one.caption.text, references[name])
            for one, name in zip(graphs, names, strict=True)
        ]
        print_scores(system, CaptionScores(pairs), ("BLEU-4", "CIDEr"))


if __name__ == "__main__":
    typer.run(main)
