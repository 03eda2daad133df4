"""sgbench (Lorenz and others, 2024) as an independent oracle, on graphs where the two rules coincide."""

from collections import defaultdict

import numpy as np
import pytest

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.recall import RelationRecall

PREDICATES = 5


def random_triplets(generator, objects, most):
    """Distinct rows of subject, object and predicate."""
    every = [row for row in np.ndindex(objects, objects, PREDICATES) if row[0] != row[1]]
    return generator.permutation(every)[: generator.integers(1, most)]


def as_graph(labels, boxes, triplets, object_scores=None, scores=None):
    objects = [{"label": f"l{label}", "box": box.tolist()} for label, box in zip(labels, boxes, strict=True)]
    relations = [{"subject": s, "object": o, "predicate": f"p{p}"} for s, o, p in triplets.tolist()]
    if scores is not None:
        for part, score in zip(objects + relations, [*object_scores, *scores], strict=True):
            part["score"] = score
    return SceneGraph.from_record({"objects": objects, "relations": relations})


def is_unseen(subject, predicate, target):
    return (subject + predicate + target) % 3 == 0


@pytest.mark.parametrize("seed", range(3))
def test_every_figure_agrees(sgbench, seed):
    generator = np.random.default_rng(seed)
    ours = RelationRecall(unseen=lambda triplet: is_unseen(*(int(name[1:]) for name in triplet)))
    theirs = defaultdict(list)
    for _ in range(60):
        # True boxes lie far apart, so no prediction matches two. They are small, so the +1 decides often.
        count = generator.integers(3, 8)
        true_labels = generator.integers(3, size=count)
        true_boxes = 100 * np.arange(count)[:, None] + np.array([0, 0, 11, 11])
        true_triplets = random_triplets(generator, count, 15)
        sources = generator.integers(count, size=generator.integers(4, 18))
        labels = np.where(generator.random(len(sources)) < 0.85, true_labels[sources], 0)
        boxes = true_boxes[sources] + generator.integers(-3, 4, (len(sources), 4))
        triplets = random_triplets(generator, len(sources), 400)
        object_scores, scores = generator.uniform(0.3, 1, len(sources)), generator.random(len(triplets))
        ours.add(
            as_graph(true_labels, true_boxes, true_triplets),
            as_graph(labels, boxes, triplets, object_scores, scores),
        )

        # sgbench leaves ranking, the constraint, the +1 and the choice of unseen rows to its caller.
        ranked = triplets[np.argsort(-scores * object_scores[triplets[:, :2]].prod(axis=1))]
        constrained = ranked[np.sort(np.unique(ranked[:, :2], axis=0, return_index=True)[1])]
        far_corner = np.array([0, 0, 1, 1])
        mapping = sgbench.match_instances(true_boxes + far_corner, true_labels, boxes + far_corner, labels)
        subjects, targets, predicates = true_triplets.T
        unseen = true_triplets[is_unseen(true_labels[subjects], predicates, true_labels[targets])]
        for form, ranking in [("", constrained), ("ng-", ranked)]:
            matched = sgbench.remap_triplets(mapping, ranking)
            for metric, rows in [("R", true_triplets), ("mR", true_triplets), ("zR", unseen)]:
                for k in (20, 50, 100) if len(rows) else ():
                    value = sgbench.recall(k, metric == "mR", rows, matched, PREDICATES)
                    theirs[f"{form}{metric}@{k}"].append(value)

    expected = {key: 100 * np.nanmean(values, axis=0).mean() for key, values in theirs.items()}
    assert ours.scores() == pytest.approx(expected)
    assert len(set(expected.values())) == 18  # so no figure could pass for another
    np.testing.assert_allclose(ours.per_image()["ng-mR@50"], 100 * np.array(theirs["ng-mR@50"]))
