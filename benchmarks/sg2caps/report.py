"""The finished runs as a Markdown table."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.seeds import difference, summary
from benchmarks.sg2caps.runs import METRICS, result_file
from benchmarks.sg2caps.variants import VARIANTS


def table(out: Path, seeds: int) -> Iterator[str]:
    rows = [
        [
            json.loads(result_file(out, variant.name, seed).read_text(encoding="utf-8"))
            for seed in range(seeds)
        ]
        for variant in VARIANTS
    ]
    first = rows[0][0]
    yield f"{first['training_images']:,} training images, {len(first['captions']):,} test images.\n"
    yield f"| the graph | epochs | validation loss | {' | '.join(METRICS)} | CIDEr minus the row above's |"
    yield "| --- " * (len(METRICS) + 4) + "|"
    for variant, runs, above in zip(VARIANTS, rows, [None, *rows], strict=False):
        epochs = ", ".join(str(run["epochs"]) for run in runs)
        loss = "" if variant.continues else f"{np.mean([min(run['costs']) for run in runs]):.3f}"
        cells = [summary(runs, metric) for metric in METRICS]
        gain = difference(runs, above, "CIDEr") if above else ""
        yield f"| {' | '.join([variant.title, epochs, loss, *cells, gain])} |"
