"""Figures that are known for the real VRD annotations."""

from collections import Counter, defaultdict
from itertools import permutations

import pytest

from scenecaps.core.graph import Relation
from scenecaps.evaluation.metrics.recall import RelationRecall
from scenecaps.evaluation.metrics.triplets import SeenTriplets, triplet_types
from scenecaps.formats.vrd import read_vrd


@pytest.fixture(scope="module")
def train(data_folder):
    return list(read_vrd(data_folder / "vrd" / "annotations_train.json.gz"))


@pytest.fixture(scope="module")
def truth(data_folder):
    return list(read_vrd(data_folder / "vrd" / "annotations_test.json.gz"))


@pytest.fixture
def recall(train):
    seen = SeenTriplets.of(train)
    return RelationRecall(unseen=seen.lacks, predicates=seen.predicates)


def test_the_truth_recalls_itself(truth, recall):
    for graph in truth:
        recall.add(graph, graph)
    assert (recall.images, recall.images_without_relations) == (955, 45)
    assert (recall.rows, recall.unseen_rows, len(recall.predicates)) == (7638, 1169, 70)
    scores = recall.scores()
    assert scores["ng-R@100"] == scores["ng-zR@100"] == 100
    assert scores["R@100"] < 100  # some pairs have two true predicates


def test_the_frequency_baseline(train, truth, recall):
    predicates, meetings = defaultdict(Counter), Counter()
    for graph in train:
        meetings.update(permutations([item.label for item in graph.objects], 2))
        for subject, predicate, target in triplet_types(graph):
            predicates[subject, target][predicate] += 1

    def guess(subject, target):
        """The labels' commonest predicate, scored by how often it holds when they share a photo."""
        labels = subject.label, target.label
        predicate, count = predicates[labels].most_common(1)[0] if labels in predicates else ("on", 0)
        score = min(1, count / (meetings[labels] + 1))
        return Relation(subject=subject.id, predicate=predicate, object=target.id, score=score)

    for graph in truth:
        relations = [guess(*pair) for pair in permutations(graph.objects, 2)]
        recall.add(graph, graph.model_copy(update={"relations": relations}))
    scores = recall.scores()
    # The figures are those of a separate implementation, whose smoothing and ties differ.
    assert [scores["R@50"], scores["mR@50"]] == pytest.approx([50.3, 9.7], abs=1)
    assert scores["zR@50"] == pytest.approx(2.9, abs=0.1)
