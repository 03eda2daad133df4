"""python -m benchmarks.sg2caps --data DATA --out FOLDER. Running it again goes on where it stopped."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scoring import Data, Model
from benchmarks.sg2caps.graphs import write_graphs
from benchmarks.sg2caps.report import tables
from benchmarks.sg2caps.runs import train_and_caption
from benchmarks.sg2caps.variants import VARIANTS


def main(
    data: Data,
    out: Annotated[Path, typer.Option(help="Where the graphs, models, captions and tables go.")],
    model: Model = None,
) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("scenecaps").setLevel(logging.INFO)
    out.mkdir(parents=True, exist_ok=True)
    write_graphs(data, out, model)
    for name in VARIANTS:
        train_and_caption(name, out)
    (out / "tables.md").write_text("\n".join(tables(data, out, model)) + "\n", encoding="utf-8")
    print(f"Wrote {out / 'tables.md'}")


if __name__ == "__main__":
    typer.run(main)
