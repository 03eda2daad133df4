"""A relation model's recall on a recipe's samples, from cached features."""

from collections.abc import Iterable, Iterator, Sequence

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.matching import CUTOFFS
from scenecaps.evaluation.metrics.recall import RelationRecall
from scenecaps.evaluation.metrics.triplets import SeenTriplets
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.relations.selection import top_relations
from scenecaps.models.relations.settings import Task
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample


def benchmark_graphs(
    predictor: RelationPredictor, samples: Sequence[Sample], features: FeatureCache, task: Task
) -> Iterator[SceneGraph]:
    """What `relate --top 100` gives with the graph constraint and without it, together in one graph."""
    predicates = predictor.settings.predicates
    for sample in samples:
        objects = (sample.detections or []) if task == "sgdet" else sample.graph.objects
        graph = SceneGraph(image=sample.graph.image, objects=[item.model_copy() for item in objects])
        grid = features.grid(sample.photo) if sample.photo and predictor.settings.visual_size else None
        if task == "sgcls" and graph.objects:
            for item in graph.objects:
                item.label = None if item.box else item.label
            if grid is not None:
                predictor.label_boxes(graph, grid)
        if len(graph.objects) > 1:
            pairs, scores = predictor.score(graph, grid)
            best = {
                (edge.subject, edge.predicate, edge.object): edge
                for all_predicates in (False, True)
                for edge in top_relations(graph, pairs, scores, predicates, max(CUTOFFS), all_predicates)
            }
            graph.relations = list(best.values())
        yield graph


def measure_recall(
    train: Sequence[Sample],
    truth: Sequence[Sample],
    predicted: Iterable[SceneGraph],
    predicates: Sequence[str] = (),
) -> RelationRecall:
    """mR is over `predicates`, or else all of training's, which for an open head include its many phrases."""
    seen = SeenTriplets.of(sample.graph for sample in train)
    recall = RelationRecall(unseen=seen.lacks, predicates=predicates or seen.predicates)
    for sample, graph in zip(truth, predicted, strict=True):
        recall.add(sample.graph, graph)
    return recall
