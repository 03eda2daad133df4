"""python -m benchmarks.zero_shot: the relation model's recall on the images that its recipe holds out."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import typer

from benchmarks.detected import CPU
from benchmarks.scoring import Data, Limit, Model, print_scores
from scenecaps.evaluation.metrics.triplets import Triplet, triplet_types
from scenecaps.language.lexicon import lexicon
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample, read_data
from scenecaps.training.holdout import has_object
from scenecaps.training.recipe import read_recipe
from scenecaps.training.relations.validation import benchmark_graphs, measure_recall


def _with_only(sample: Sample, labels: Collection[str]) -> Sample:
    """With the relations that have one of these at an end."""
    edges = zip(sample.graph.relations, triplet_types(sample.graph), strict=True)
    kept = [edge for edge, triplet in edges if has_object(triplet, labels)]
    return replace(sample, graph=sample.graph.model_copy(update={"relations": kept}))


def _commonest_share(train: Sequence[Sample], asked: Sequence[Triplet]) -> float:
    """A baseline that is told which pairs are related, and knows of a class only whether it is a person."""

    def sort(triplet: Triplet) -> tuple[bool, bool]:
        return lexicon().is_person(triplet[0]), lexicon().is_person(triplet[2])

    counts = Counter((sort(one), one[1]) for sample in train for one in triplet_types(sample.graph))
    commonest = dict(reversed([key for key, _ in counts.most_common()]))
    return 100 * fmean(commonest.get(sort(one)) == one[1] for one in asked)


def main(
    data: Data, limit: Limit = None, model: Model = None, recipe: Path = Path("recipes/relations.toml")
) -> None:
    settings = read_recipe(recipe).data
    train, held_out = read_data(settings, data)
    held_out = [sample for sample in held_out if sample.graph.relations][:limit]
    seen, asked = (
        {kind for sample in part for kind in triplet_types(sample.graph)} for part in (train, held_out)
    )
    predictor = RelationPredictor.load(model, CPU)
    features = FeatureCache(predictor.settings.network.visual_encoder, CPU)
    features.fill([sample.photo for sample in held_out if sample.photo])
    predicted = list(benchmark_graphs(predictor, held_out, features, "predcls"))
    own = predictor.settings.predicates
    recall = measure_recall(train, held_out, predicted, own)
    print(f"{len(asked - seen):,} unseen triplet types; {len(own)} predicates")
    print_scores("PredCls", recall, [f"{name}@{cutoff}" for name in ("R", "mR", "zR") for cutoff in (20, 50)])

    strange = [_with_only(sample, settings.held_out_objects) for sample in held_out]
    if places := [place for place, sample in enumerate(strange) if sample.graph.relations]:
        truth = [strange[place] for place in places]
        recall = measure_recall(train, truth, [predicted[place] for place in places], own)
        asked_now = [one for sample in truth for one in triplet_types(sample.graph)]
        print_scores(
            f"{len(asked_now):,} relations of object classes held out of training", recall, ["R@50", "mR@50"]
        )
        print(f"  The commonest predicate of their sort fits {_commonest_share(train, asked_now):.1f} %.")


if __name__ == "__main__":
    typer.run(main)
