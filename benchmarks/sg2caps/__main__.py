"""python -m benchmarks.sg2caps --data DATA --out FOLDER. Running it again goes on where it stopped."""

from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scoring import Data
from benchmarks.sg2caps.report import table
from benchmarks.sg2caps.runs import result_file, run_once, train_relations
from benchmarks.sg2caps.variants import VARIANTS


def main(
    data: Data,
    out: Annotated[Path, typer.Option(help="Where the models and their captions go.")],
    only: Annotated[str, typer.Option(help="Train only the variants that match, such as 'boxes'.")] = "*",
    seeds: Annotated[int, typer.Option(min=1, help="Seeds a variant.")] = 3,
    epochs: Annotated[int, typer.Option(min=1, help="The most at one rate; for a trial.")] = 50,
) -> None:
    train_relations(data, out, epochs)
    runs = [(variant, seed) for seed in range(seeds) for variant in VARIANTS]
    for variant, seed in runs:
        if fnmatch(variant.name, only):
            run_once(variant, seed, data, out, epochs)
    if all(result_file(out, variant.name, seed).exists() for variant, seed in runs):
        print("\n".join(table(out, seeds)))


if __name__ == "__main__":
    typer.run(main)
