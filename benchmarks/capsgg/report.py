"""The finished runs as Markdown tables."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.capsgg.probe import STEPS
from benchmarks.capsgg.runs import PROBED, result_file
from benchmarks.capsgg.variants import VARIANTS, Variant
from benchmarks.seeds import difference, summary

LOSS_ROWS = ["paper", "margin", "lambda-0.5", "lambda-0.1", "lambda-0.05"]
STREAM_ROWS = ["paper", "no-text", "no-position", "visual", "concatenated"]
METRICS = ["R@50", "mR@50", "zR@50", "ng-zR@50"]
# Title, data set, task, rows (the first is what the others are compared with).
TABLES = [
    ("VRD, PredCls", "vrd", "predcls", ["capsgg", "siglip", "softmax", "frequency", "sgd"]),
    ("VRD, PredCls ablations", "vrd", "predcls", [*LOSS_ROWS, "concatenated"]),
    *(
        table
        for dataset, name in (("vrd-photos", "VRD with photos"), ("vcoco", "V-COCO"))
        for table in (
            (f"{name}, PredCls", dataset, "predcls", [*STREAM_ROWS, "frequency"]),
            (f"{name}, SGCls", dataset, "sgcls", LOSS_ROWS),
            (f"{name}, SGCls, scored by a softmax over the lengths", dataset, "sgcls-softmax", LOSS_ROWS),
        )
    ),
    ("V-COCO, SGDet", "vcoco", "sgdet", ["paper", "margin", "frequency", "subset-true", "subset-detected"]),
]


def variant_of(dataset: str, name: str) -> Variant:
    return next(variant for variant in VARIANTS if variant.key == f"{dataset}/{name}")


def results(out: Path, variant: Variant) -> list[dict[str, Any]]:
    files = (result_file(out, variant, seed) for seed in variant.seeds)
    return [json.loads(file.read_text()) for file in files if file.exists()]


def tables(out: Path) -> str:
    recalls = [line for table in TABLES for line in _table(out, *table)]
    return "\n".join([*recalls, *_equivariance_table(out)]) + "\n"


def _equivariance_table(out: Path) -> Iterator[str]:
    yield "| model | largest change | change of length | turn | same best predicate | likeness of the turns |"
    yield "| --- " * 6 + "|"
    for variant in (variant for variant in VARIANTS if variant.key in PROBED):
        for change in STEPS:
            seeds = [seed["equivariance"][change][-1] for seed in results(out, variant)]
            length, angle, same, likeness = np.mean([list(seed.values()) for seed in seeds], axis=0)
            cells = f"{100 * length:.0f} % | {angle:.2f} | {100 * same:.0f} % | {likeness:.2f}"
            yield f"| {variant.title} | {change} | {cells} |"


def _table(out: Path, title: str, dataset: str, task: str, names: Sequence[str]) -> Iterator[str]:
    variants = [variant_of(dataset, name) for name in names]
    rows = [[result[task] for result in results(out, variant)] for variant in variants]
    train, test, unseen = rows[0][0]["counts"]
    yield f"**{title}.** {train:,} training images, {test:,} test images, {unseen:,} unseen relations.\n"
    yield f"| model | {' | '.join(METRICS)} | zR@50 minus the first row's |"
    yield "| --- " * (len(METRICS) + 2) + "|"
    for variant, seeds in zip(variants, rows, strict=True):
        cells = [summary(seeds, metric) for metric in METRICS]
        gain = "" if seeds is rows[0] else difference(seeds, rows[0], "zR@50")
        yield f"| {variant.title} | {' | '.join(cells)} | {gain} |"
    yield ""
