"""python -m benchmarks.verbs --data DATA: does the verb follow the picture, for the same two labels?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.detected import CPU
from benchmarks.scoring import Data, Limit, Model, listed, photo_of
from recipes.scorer.fitting import auc
from scenecaps.core.graph import SceneGraph, confidence
from scenecaps.formats.vcoco import read_vcoco
from scenecaps.models.graph_models import GraphModels
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import read_data
from scenecaps.training.guesses import as_detected
from scenecaps.training.recipe import read_recipe

LEAST = 3  # pairs with the verb, and pairs without
Scores = dict[tuple[int, str, int], float]


def scored(models: GraphModels, graph: SceneGraph, grid: np.ndarray | None) -> Scores:
    if models.interactions:
        (found,) = models.interactions.score_all([graph], [grid])
        return {(edge.subject, edge.predicate, edge.object): confidence(edge) for edge in found.edges}
    pairs, scores = models.relations.score(graph, grid)
    return {
        (graph.objects[one].id, words, graph.objects[other].id): score
        for (one, other), row in zip(pairs.tolist(), scores.tolist(), strict=True)
        for words, score in zip(models.relations.settings.predicates, row, strict=True)
    }


def aucs(truth: Sequence[SceneGraph], scores: Sequence[Scores]) -> Iterator[float]:
    """For each object's label and verb: its pairs against those where a person does something else to one."""
    pairs, known = defaultdict(list), {words for some in scores for _, words, _ in some}
    for graph, own in zip(truth, scores, strict=True):
        labels, verbs = {item.id: item.label for item in graph.objects}, defaultdict(set)
        for edge in graph.relations:
            verbs[edge.subject, edge.object].add(edge.predicate)
        for ends, done in verbs.items():
            pairs[labels[ends[1]]].append((ends, done, own))
    for some in pairs.values():
        for verb in sorted(known.intersection(set().union(*(done for _, done, _ in some)))):
            is_true = np.array([verb in done for _, done, _ in some])
            if min(is_true.sum(), (~is_true).sum()) >= LEAST:
                yield 100 * auc(np.array([own.get((a, verb, b), 0) for (a, b), _, own in some]), is_true)


def main(
    data: Data,
    limit: Limit = None,
    model: Model = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Take the interaction recipe's held-out photos.")
    ] = False,
) -> None:
    if tune:
        _, samples = read_data(read_recipe(Path("recipes/interactions.toml")).data, data)
        photos = {one.photo: one.graph for one in samples[:limit] if one.photo}
    else:
        graphs = read_vcoco(data / "vcoco/test_annotations.json.gz", data / "coco/boxes.jsonl.gz")
        truth = listed(graphs, data / "photos/test_interactions.txt", limit)
        photos = {photo_of(data, key): graph for key, graph in truth.items()}
    photos = {photo: graph for photo, graph in photos.items() if graph.relations}
    for part in ("interactions", "relations"):
        models = GraphModels.load(model, CPU, [part])
        features = FeatureCache(getattr(models, part).settings.network.visual_encoder, CPU)
        features.fill(list(photos))
        for title, grid_of in (("with the photo", features.grid), ("from boxes alone", lambda photo: None)):
            scores = [scored(models, as_detected(graph), grid_of(photo)) for photo, graph in photos.items()]
            values = list(aucs(list(photos.values()), scores))
            print(f"{part}, {title}: AUC {np.mean(values or [50]):.1f} over {len(values)} verbs of a label")


if __name__ == "__main__":
    typer.run(main)
