"""Training one variant with one seed, and scoring it on its test split."""

import copy
import json
import time
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from benchmarks.capsgg import probe
from benchmarks.capsgg.variants import Variant
from scenecaps.formats.common.writing import replacing
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.training import run
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample, read_source, with_detections
from scenecaps.training.recipe import RelationRecipe, Source
from scenecaps.training.relations.validation import benchmark_graphs, measure_recall

RECIPES = Path(__file__).parents[2] / "recipes"
CPU = torch.device("cpu")
TASKS = {"vrd": ["predcls"], "vrd-photos": ["predcls", "sgcls"], "vcoco": ["predcls", "sgcls", "sgdet"]}
PROBED = ("vrd/capsgg", "vrd/paper")


def result_file(out: Path, variant: Variant, seed: int) -> Path:
    return out / variant.key / f"seed-{seed}" / "result.json"


def run_once(variant: Variant, seed: int, data: Path, out: Path, epochs: int | None) -> None:
    if epochs:
        variant = replace(variant, changes=variant.changes | {"training.epochs": epochs})
    if not result_file(out, variant, seed).exists():
        torch.set_num_threads(1)  # these networks are small, so a process a core is faster than threads
        start = time.process_time()
        _train_and_score(variant, seed, data, out)
        print(f"{variant.key}, seed {seed}: {time.process_time() - start:.0f} s", flush=True)


def _train_and_score(variant: Variant, seed: int, data: Path, out: Path) -> None:
    file = result_file(out, variant, seed)
    records = (out / "data" / variant.dataset).resolve()
    encoder = variant.changes.get("network.visual_encoder")
    photos = None if variant.dataset == "vrd" and not encoder else "photos/coco"
    source = Source(
        path=str(records / "train.jsonl"),
        photos=photos,
        only=None if variant.detections is None else str(records.with_name("subset.txt")),
        detections="detector" if variant.detections else None,
    )
    if not (file.parent / "relations.json").exists():
        run.train(_recipe(variant, seed, source), data, file.parent)
    predictor = RelationPredictor.load(file.parent, "cpu:0")  # in PyTorch, which the probe looks into
    train = read_source(source, data)
    test, features = _test_set(records, data, photos, predictor.settings.network.visual_encoder)

    result: dict[str, Any] = {}
    for name, task, scorer in _scorings(variant, predictor):
        graphs = list(benchmark_graphs(scorer, test, features, task))
        recall = measure_recall(train, test, graphs)
        result[name] = {
            "scores": recall.scores(),
            "resamples": {key: values.round(3).tolist() for key, values in recall.resampled().items()},
            "counts": [sum(bool(one.graph.relations) for one in train), recall.images, recall.unseen_rows],
        }
    if variant.dataset == "vrd" and predictor.settings.network.head == "capsules":
        result["lengths"] = probe.length_quantiles(predictor, test)
    if variant.key in PROBED:
        result["equivariance"] = probe.equivariance(predictor, test)
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(result))


def _recipe(variant: Variant, seed: int, source: Source) -> RelationRecipe:
    table = tomllib.loads((RECIPES / f"{variant.recipe}.toml").read_text(encoding="utf-8"))
    for key, value in (variant.changes | {"training.seed": seed, "data": {"train": [source]}}).items():
        section, _, name = key.rpartition(".")
        (table.setdefault(section, {}) if section else table)[name] = copy.deepcopy(value)
    return RelationRecipe.model_validate(table)


def _scorings(variant: Variant, predictor: RelationPredictor) -> Iterator[tuple[str, Any, RelationPredictor]]:
    """Each task that the model can do, and the loss rows again with a softmax over the capsules' lengths."""
    settings = predictor.settings
    for task in TASKS[variant.dataset]:
        if task != "sgcls" or settings.classes:
            yield task, task, predictor
    if settings.classes and (
        variant.name == "paper" or any(key.startswith("loss.") for key in variant.changes)
    ):
        output = settings.output.model_copy(update={"scoring": "softmax"})
        softmax = RelationPredictor(settings.model_copy(update={"output": output}), predictor.network)
        yield "sgcls-softmax", "sgcls", softmax


@cache
def _test_set(
    records: Path, data: Path, photos: str | None, encoder: str
) -> tuple[list[Sample], FeatureCache]:
    detections = "detector" if "sgdet" in TASKS[records.name] else None
    source = Source(path=str(records / "test.jsonl"), photos=photos, detections=detections)
    samples = with_detections(read_source(source, data), CPU)
    features = FeatureCache(encoder, CPU)
    features.fill([sample.photo for sample in samples if sample.photo])
    return samples, features
