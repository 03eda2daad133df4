"""python -m benchmarks.reliability: how often a score is right, on data that calibration has not seen."""

from pathlib import Path
from typing import Annotated

import typer
from matplotlib.figure import Figure
from torch import Tensor

from benchmarks.detected import CPU
from benchmarks.scoring import Data, Limit, Model
from scenecaps.models.graph_models import GraphModels
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import read_source
from scenecaps.training.guesses import guesses_of
from scenecaps.training.predicates import unify_predicates
from scenecaps.training.recipe import Source, read_recipe

BINS = 5
CAPTIONS = {"format": "coco-lines", "path": "coco/captions.jsonl.gz", "only": "photos/test_captions.txt"}
VCOCO = {"format": "vcoco", "path": "vcoco/test_annotations.json.gz", "instances": "coco/boxes.jsonl.gz"}
VCOCO |= {"only": "photos/test_interactions.txt"}
SOURCES = {
    "relations": [VCOCO, CAPTIONS | {"parse": "relations"}],
    "interactions": [VCOCO],
    "attributes": [CAPTIONS | {"parse": "labels"}],
}


def bins_of(scores: Tensor, right: Tensor, min_size: int) -> list[tuple[float, float, int]]:
    """Each bin's mean score, share of right guesses, and size."""
    numbers = (scores * BINS).long().clamp(max=BINS - 1)
    members = (numbers == number for number in range(BINS))
    return [
        (float(scores[inside].mean()), float(right[inside].float().mean()), int(inside.sum()))
        for inside in members
        if inside.sum() >= min_size
    ]


def main(
    data: Data,
    limit: Limit = None,
    model: Model = None,
    out: Path = Path("reliability.png"),
    min_in_a_bin: Annotated[int, typer.Option(min=1, help="A smaller bin is left out.")] = 20,
) -> None:
    models = GraphModels.load(model, CPU)
    figure = Figure(figsize=(5, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="gray")
    for part, sources in SOURCES.items():
        parts = (read_source(Source(**keys, photos="photos/coco"), data)[:limit] for keys in sources)
        samples = [sample for found in parts for sample in found]
        if part == "relations":
            wordings = read_recipe(Path("recipes/relations.toml")).data.predicates
            unify_predicates((sample.graph for sample in samples), wordings)
        predictor = getattr(models, part)
        features = FeatureCache(predictor.settings.network.visual_encoder, CPU)
        features.fill([sample.photo for sample in samples if sample.photo])
        for kind, guessed in guesses_of(predictor, samples, features).items():
            bins = bins_of(*guessed, min_in_a_bin)
            print(kind, ", ".join(f"{score:.2f}: {share:.2f} of {size}" for score, share, size in bins))
            axes.plot(*list(zip(*bins, strict=True))[:2], "o-", markersize=4, label=kind)
    axes.set(xlabel="score", ylabel="share that the labels confirm", xlim=(0, 1), ylim=(0, 1))
    axes.legend(frameon=False)
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    typer.run(main)
