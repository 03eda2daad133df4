"""python -m benchmarks.zero_shot: the relation model's recall on the images that its recipe holds out."""

from pathlib import Path

import typer

from benchmarks.detected import CPU
from benchmarks.scoring import Data, Limit, Model, print_scores
from scenecaps.evaluation.metrics.triplets import triplet_types
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import read_data
from scenecaps.training.recipe import read_recipe
from scenecaps.training.relations.validation import benchmark_graphs, measure_recall


def main(
    data: Data, limit: Limit = None, model: Model = None, recipe: Path = Path("recipes/relations.toml")
) -> None:
    train, held_out = read_data(read_recipe(recipe).data, data)
    held_out = [sample for sample in held_out if sample.graph.relations][:limit]
    seen, asked = (
        {kind for sample in part for kind in triplet_types(sample.graph)} for part in (train, held_out)
    )
    predictor = RelationPredictor.load(model, CPU)
    features = FeatureCache(predictor.settings.network.visual_encoder, CPU)
    features.fill([sample.photo for sample in held_out if sample.photo])
    recall = measure_recall(train, held_out, benchmark_graphs(predictor, held_out, features, "predcls"))
    print(f"{len(asked - seen):,} unseen triplet types; {len(predictor.settings.predicates)} predicates")
    print_scores("PredCls", recall, [f"{name}@{cutoff}" for name in ("R", "mR", "zR") for cutoff in (20, 50)])


if __name__ == "__main__":
    typer.run(main)
