"""python -m benchmarks.capsgg --data DATA --out FOLDER. Running it again goes on where it stopped."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from functools import partial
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
    seeds: Annotated[int, typer.Option(min=1, max=len(SEEDS), help="Seeds a variant.")] = len(SEEDS),
    epochs: Annotated[int | None, typer.Option(min=1, help="For a trial, in an --out of its own.")] = None,
) -> None:
    datasets.prepare(data, out / "data")
    runs = [(one, seed) for seed in SEEDS[:seeds] for one in VARIANTS if seed in one.seeds]
    work = [partial(run_once, one, seed, data, out, epochs) for one, seed in runs if fnmatch(one.key, only)]
    if jobs == 1:
        for job in work:
            job()
    else:
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
            for future in list(map(pool.submit, work)):
                future.result()
    if all(result_file(out, one, seed).exists() for one, seed in runs):
        (out / "tables.md").write_text(report.tables(out), encoding="utf-8")
        plots.plot_scores(out)
        plots.plot_equivariance(out)
        print(f"Wrote tables.md, scores.png and equivariance.png to {out}")


if __name__ == "__main__":
    typer.run(main)
