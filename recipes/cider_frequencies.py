"""python recipes/cider_frequencies.py DATA: make the n-gram frequencies that give one image a CIDEr."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.evaluation.metrics.frequency_table import STORED, write_frequencies
from scenecaps.evaluation.metrics.tokens import metric_words
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.common.files import read_lines


def main(
    data: Path,
    out: Path = STORED,
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first images.")] = None,
) -> None:
    held_out = {str(int(line)) for line in read_lines(data / "never_train.txt")}
    graphs = (one for one in read_coco_lines(data / "coco/captions.jsonl.gz") if one.image.id not in held_out)
    frequencies = Frequencies.of(list(map(metric_words, one.references)) for one in islice(graphs, limit))
    write_frequencies(frequencies, out)
    print(f"Wrote {len(frequencies.counts):,} n-grams of {frequencies.images:,} images to {out}")


if __name__ == "__main__":
    typer.run(main)
