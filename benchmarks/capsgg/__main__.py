"""python -m benchmarks.capsgg --data DATA --out FOLDER. Running it again goes on where it stopped."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.capsgg import datasets, plots, report
from benchmarks.capsgg.runs import result_file, run_once
from benchmarks.capsgg.variants import SEEDS, VARIANTS


def main(
    data: Annotated[Path, typer.Option(help="The data folder.")],
    out: Annotated[Path, typer.Option(help="Where the models, tables and plots go.")],
    jobs: Annotated[int, typer.Option(min=1, help="Models that train at once.")] = 2,
    only: Annotated[str, typer.Option(help="Train only the variants that match, such as 'vrd/*'.")] = "*",
) -> None:
    datasets.prepare(data, out / "data")
    runs = [(one, seed) for seed in SEEDS for one in VARIANTS if seed in one.seeds and fnmatch(one.key, only)]
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for future in [pool.submit(run_once, variant, seed, data, out) for variant, seed in runs]:
            future.result()
    if all(result_file(out, one, seed).exists() for one in VARIANTS for seed in one.seeds):
        (out / "tables.md").write_text(report.tables(out), encoding="utf-8")
        plots.plot_scores(out)
        plots.plot_equivariance(out)
        print(f"Wrote tables.md, scores.png and equivariance.png to {out}")


if __name__ == "__main__":
    typer.run(main)
