"""python -m benchmarks.interactions: score interactions on V-COCO's test photos, with detected boxes."""

import typer

from benchmarks.detected import CPU, detected, proposed
from benchmarks.scoring import Data, Ids, Limit, Model, listed, photo_of, print_scores
from scenecaps.evaluation.metrics.role_ap import RoleScores
from scenecaps.formats.vcoco import read_vcoco
from scenecaps.models.graph_models import GraphModels
from scenecaps.pretrained.quality import QUALITIES
from scenecaps.training.cache import FeatureCache, with_predictions


def main(
    data: Data, photos: Ids = "photos/test_interactions.txt", limit: Limit = None, model: Model = None
) -> None:
    graphs = read_vcoco(data / "vcoco/test_annotations.json.gz", data / "coco/boxes.jsonl.gz")
    truth = listed(graphs, data / photos, limit)
    files, true = [photo_of(data, key) for key in truth], list(truth.values())
    models = GraphModels.load(model, CPU, ["interactions"])
    features = FeatureCache(models.interactions.settings.network.visual_encoder, CPU)
    features.fill(files)
    ranked = proposed(files, QUALITIES["balanced"])
    for graph, file in zip(ranked, files, strict=True):
        models.interactions.score_all([graph], [features.grid(file)])[0].add_to(graph)
    print_scores("All scored actions", RoleScores(true, enumerate(ranked)), ["role-AP-1", "role-AP-2"])
    shown = with_predictions(detected(files, QUALITIES["balanced"]), files, models, CPU)
    print_scores("Default records", RoleScores(true, enumerate(shown)))


if __name__ == "__main__":
    typer.run(main)
