"""Small cases whose figures are worked out in the comments."""

import numpy as np
import pytest

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.recall import RelationRecall
from scenecaps.evaluation.metrics.triplets import SeenTriplets

MAN = {"label": "man", "box": [0, 0, 9, 9]}
HORSE = {"label": "horse", "box": [5, 5, 24, 24]}
HAT = {"label": "hat", "box": [50, 50, 59, 59]}
RIDING, NEAR, WEARING = (0, "riding", 1), (0, "near", 1), (0, "wearing", 2)


def graph(*relations, objects=(MAN, HORSE, HAT), **image):
    edges = [dict(zip(["subject", "predicate", "object", "score"], row, strict=False)) for row in relations]
    return SceneGraph.from_record({"image": image, "objects": list(objects), "relations": edges})


def behind(count, *relations, objects=(MAN, HORSE, HAT), score=None):
    """`count` wrong pairs, then the relations."""
    wrong = [(len(objects) + number, "on", 0, score) for number in range(count)]
    return graph(*wrong, *relations, objects=[*objects, *[HAT] * count])


def recall_of(*images, **settings):
    recall = RelationRecall(**settings)
    for truth, predicted in images:
        recall.add(truth, predicted)
    return recall


def figures(keys, *images, **settings):
    scores = recall_of(*images, **settings).scores()
    return [scores[key] for key in keys.split()]


def test_recall_averages_over_images_and_mean_recall_over_predicates():
    first = graph(RIDING, WEARING, (1, "wearing", 2), (2, "wearing", 0)), graph(RIDING, WEARING)
    second = graph(WEARING), graph(WEARING)
    # R: (2/4 + 1/1) / 2. mR: riding 1, wearing (1/3 + 1) / 2. Pooled rows would give 60 and 75.
    assert figures("R@20 mR@20", first, second) == pytest.approx([75, 250 / 3])
    wearing = recall_of(first, second).per_predicate()["wearing"]
    assert (wearing["rows"], wearing["images"], wearing["R@20"]) == (4, 2, pytest.approx(200 / 3))


def test_a_known_predicate_that_the_truth_lacks_scores_zero():
    image = graph(RIDING), graph(RIDING)
    assert figures("mR@20", image, predicates=["Riding", "on", "under", "near"]) == [25]
    assert figures("mR@20", image, predicates=["on"]) == [50]


@pytest.mark.parametrize("nothing", [None, graph(), graph(objects=[])])
def test_an_image_with_no_prediction_scores_zero(nothing):
    images = (graph(RIDING), graph(RIDING)), (graph(RIDING), nothing)
    assert figures("R@20 mR@20 zR@20 ng-R@20", *images, unseen=lambda triplet: True) == [50] * 4


def test_an_image_without_true_relations_is_only_counted():
    recall = recall_of((graph(RIDING), graph(RIDING)), (graph(), graph(RIDING)))
    assert (recall.scores()["R@20"], recall.images, recall.images_without_relations) == (100, 1, 1)


def test_no_true_relation_defines_no_figure():
    recall = recall_of((graph(), None), predicates=["on"])
    assert list(recall.scores().values()) == [None] * 18
    assert recall.intervals() == recall.per_image() == {}


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ([0, 0, 9, 4], 100),  # 50 of 100 pixels; without the +1 it would be 36 of 81
        ([0, 0, 9, 3.9], 0),
        ([0, 0, 9, 19], 100),
        ([20, 20, 29, 29], 0),  # the overlap's two sides are negative, and their product is not
    ],
)
@pytest.mark.parametrize("relation", [RIDING, (1, "under", 0)])
def test_both_boxes_need_half_their_union(box, expected, relation):
    predicted = graph(relation, objects=[MAN | {"box": box}, HORSE])
    assert figures("R@20", (graph(relation), predicted)) == [expected]


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        (graph((0, "RIDING", 1), objects=[MAN | {"label": "Man_"}, HORSE]), 100),
        (graph((1, "riding", 0), objects=[HORSE, MAN]), 100),
        (graph((1, "riding", 0)), 0),
        (graph(NEAR), 0),
        (graph(RIDING, objects=[MAN | {"label": "boy"}, HORSE]), 0),
        (graph(RIDING, objects=[MAN, {"box": HORSE["box"]}]), 0),
    ],
)
def test_labels_and_direction_must_agree(predicted, expected):
    assert figures("R@20", (graph(RIDING), predicted)) == [expected]


def test_one_prediction_can_hit_several_rows():
    twins = graph(RIDING, (2, "riding", 1), objects=[MAN, HORSE, MAN | {"box": [0, 0, 9, 10]}])
    assert figures("R@20", (twins, graph(RIDING))) == [100]


def test_repeated_true_rows_each_count():
    assert figures("R@20", (graph(RIDING, RIDING, RIDING, WEARING), graph(RIDING))) == [75]


def test_a_repeated_prediction_takes_one_place():
    recall = recall_of((graph(RIDING), graph(*[WEARING] * 20, RIDING)))
    assert (recall.scores()["ng-R@20"], recall.images_with_second_predicate) == (100, 0)


@pytest.mark.parametrize(
    ("ahead", "expected"),
    [(19, [100, 100, 100]), (20, [0, 100, 100]), (50, [0, 0, 100]), (99, [0, 0, 100]), (100, [0, 0, 0])],
)
def test_ties_keep_their_order_up_to_each_cutoff(ahead, expected):
    image = graph(RIDING), behind(ahead, RIDING)
    assert figures("R@20 R@50 R@100", image) == figures("ng-R@20 ng-R@50 ng-R@100", image) == expected


@pytest.mark.parametrize(("man", "horse", "expected"), [(None, None, 100), (0.7, 1, 100), (0.7, 0.7, 0)])
def test_triplets_rank_by_the_product_of_three_scores(man, horse, expected):
    # The wrong pairs score 0.4 x man, and the right one man x 0.5 x horse.
    objects = [MAN | {"score": man}, HORSE | {"score": horse}]
    predicted = behind(20, (*RIDING, 0.5), objects=objects, score=0.4)
    assert figures("R@20", (graph(RIDING), predicted)) == [expected]


def test_the_constraint_keeps_each_ordered_pairs_best_predicate():
    truth = graph(RIDING, (1, "under", 0))
    predicted = graph((*RIDING, 0.5), (*NEAR, 0.9), (1, "under", 0, 0.1))
    assert figures("R@20 ng-R@20", (truth, predicted)) == [50, 100]


def test_further_predicates_take_places_only_without_the_constraint():
    predicted = graph(*[(0, f"verb {number}", 2) for number in range(20)], RIDING)
    assert figures("R@20 ng-R@20 ng-R@50", (graph(RIDING), predicted)) == [100, 0, 100]


def test_zero_shot_recall_counts_unseen_rows_in_the_same_ranking():
    seen = SeenTriplets.of([graph(WEARING, (2, "On", 0))])
    assert seen.triplets == {("man", "wearing", "hat"), ("hat", "on", "man")}
    assert seen.predicates == ["on", "wearing"]
    images = [
        (graph(RIDING, WEARING), behind(20, RIDING)),  # 1 of 1, behind twenty seen triplets
        (graph(RIDING, (1, "wearing", 2)), graph(RIDING)),  # 1 of 2
        (graph(WEARING), None),  # has no unseen row
    ]
    assert figures("zR@20 zR@50", *images, unseen=seen.lacks) == [25, 75]
    assert figures("zR@20", images[2], unseen=seen.lacks) == figures("zR@20", *images) == [None]


def test_predicted_boxes_are_scaled_to_the_true_size():
    truth = graph(RIDING, width=100, height=100)
    objects = [MAN | {"box": [0, 0, 36, 18]}, HORSE | {"box": [20, 10, 96, 48]}]
    assert figures("R@20", (truth, graph(RIDING, objects=objects, width=400, height=200))) == [100]
    assert figures("R@20", (truth, graph(RIDING, objects=objects))) == [0]


@pytest.mark.parametrize("true_objects", [["man", "horse", "man"], [MAN, HORSE, MAN]])
def test_objects_without_boxes_match_by_id(true_objects):
    truth = graph(RIDING, (2, "riding", 1), objects=true_objects)
    shuffled = [{"id": 2, "label": "man"}, {"id": 1, "label": "horse"}, {"id": 7, "label": "man"}]
    predicted = graph((2, "riding", 1), (7, "riding", 1), objects=shuffled)
    assert figures("R@20", (truth, predicted), overlap=True) == [50]


def test_overlap_drops_pairs_that_lie_apart_and_frees_their_places():
    image = graph(RIDING, WEARING), behind(20, RIDING, WEARING)
    assert figures("R@20 R@50", image) == [0, 100]
    assert figures("R@20 R@50", image, overlap=True) == [50, 50]


def test_each_images_recall_gives_the_figures_back():
    images = (graph(RIDING, WEARING), graph(RIDING)), (graph(), None), (graph(WEARING), graph(WEARING))
    arrays = recall_of(*images, unseen=lambda triplet: triplet[1] == "riding").per_image()
    np.testing.assert_array_equal(arrays["R@20"], [50, 100])
    np.testing.assert_array_equal(arrays["zR@20"], [100, np.nan])
    np.testing.assert_array_equal(arrays["mR@20"], [[100, 0], [np.nan, 100]])


def test_intervals_are_as_wide_as_the_binomial_says():
    hit, miss = (graph(RIDING), graph(RIDING)), (graph(RIDING), None)
    recall = recall_of(*[hit, miss] * 200, predicates=["on"])
    intervals = recall.intervals()
    # 50 +- 1.96 x 50 / sqrt(400), and half of that where a second predicate scores 0.
    assert intervals["R@50"] == pytest.approx((45.1, 54.9), abs=0.7)
    assert intervals["mR@50"] == pytest.approx(np.divide(intervals["R@50"], 2))
    assert "zR@50" not in intervals
    assert intervals == recall.intervals()


def test_a_resample_that_misses_a_rare_predicate_does_not_lower_mean_recall():
    recall = recall_of(*[(graph(RIDING), graph(RIDING))] * 30, (graph(NEAR), graph(NEAR)))
    assert recall.intervals()["mR@20"] == (100, 100)


def test_two_models_share_their_resamples():
    hit, miss = (graph(RIDING), graph(RIDING)), (graph(RIDING), None)
    first, second = (recall_of(*pair * 10).resampled(250)["R@20"] for pair in ([hit, miss], [miss, hit]))
    assert first.std() > 5
    np.testing.assert_allclose(first + second, np.full(250, 100))
