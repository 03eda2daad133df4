"""python recipes/cider_frequencies.py DATA: make the n-gram frequencies that give one image a CIDEr."""

from pathlib import Path

import typer

from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.evaluation.metrics.frequency_table import STORED, write_frequencies
from scenecaps.evaluation.metrics.tokens import metric_words
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.common.files import read_lines


def main(data: Path) -> None:
    held_out = {str(int(line)) for line in read_lines(data / "never_train.txt")}
    frequencies = Frequencies.of(
        list(map(metric_words, graph.references))
        for graph in read_coco_lines(data / "coco/captions.jsonl.gz")
        if graph.image.id not in held_out
    )
    write_frequencies(frequencies, STORED)
    print(f"Wrote {len(frequencies.counts):,} n-grams of {frequencies.images:,} images to {STORED}")


if __name__ == "__main__":
    typer.run(main)
