import numpy as np
import pytest

from scenecaps import SceneGraph
from scenecaps.models.relations.frequencies import count_triplets
from scenecaps.models.relations.scoring import Scorer
from scenecaps.models.relations.settings import Architecture, Output, Protocol, RelationSettings

# A cat is on a mat four times, by it once and unrelated twice.
COUNTS = count_triplets([(0, 1, 1)] * 4 + [(0, 1, 2)] + [(0, 1, 0)] * 2)
GRAPH = SceneGraph.from_record({"objects": ["Mat", "cat", "zebra"]})
PAIRS = np.array([[1, 0], [2, 0]])
LENGTHS = np.array([[0.5, 0.8, 0.4], [0.0, 0.8, 0.4]])


def scores(values, bias=False, **output):
    settings = RelationSettings(
        network=Architecture(),
        output=Output(**output),
        protocol=Protocol(frequency_bias=bias),
        predicates=["on", "by"],
        classes=[],
        labels=["cat", "mat"],
        label_size=1,
        visual_size=None,
        triplet_types=len(COUNTS),
    )
    return Scorer(settings, COUNTS).scores(GRAPH, PAIRS, values).flatten().tolist()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.8, 0.4, 0.8, 0.4]),
        ({"scoring": "foreground"}, [0.4, 0.2, 0.8, 0.4]),
        ({"rare_power": 0.5, "rare_count": 8}, [0.8 / 3**0.5, 0.4] * 2),  # 1 + 8/4 against 1 + 8/1
        ({"seen_factor": 0.5}, [0.4, 0.2, 0.8, 0.4]),
        ({"bias": True}, [0.8 * 4 / 8, 0.4 * 1 / 8, 0, 0]),
    ],
)
def test_scores(options, expected):
    assert scores(LENGTHS, **options) == pytest.approx(expected, abs=1e-3)


def test_the_frequency_baseline_backs_off_to_the_commonest_predicate():
    cat_on, cat_by, zebra_on, zebra_by = scores(None)
    assert (cat_on, cat_by) == pytest.approx((4 / 8, 1 / 8), abs=1e-3)
    assert zebra_on == pytest.approx(4 * zebra_by)
    assert 0 < zebra_on < cat_by
