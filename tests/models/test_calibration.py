import numpy as np
import pytest
import torch

from scenecaps.models.calibration import calibrated
from scenecaps.training.calibration import fit_calibrations


def test_the_line_that_made_the_outcomes_is_found():
    generator = torch.Generator().manual_seed(0)
    scores = torch.rand(20_000, generator=generator)
    right = torch.bernoulli((0.5 * scores.logit(1e-4) - 1).sigmoid(), generator=generator).bool()
    lines = fit_calibrations({"many": (scores, right), "few": (scores[:20], right[:20])})
    assert lines == {"many": pytest.approx((0.5, -1), abs=0.05)}


def test_scores_that_point_the_wrong_way_are_left_alone():
    scores = torch.linspace(0.01, 0.99, 200)
    assert fit_calibrations({"backwards": (scores, scores < 0.5)}) == {}


def test_a_slope_of_two_squares_the_odds_and_zero_stays_zero():
    assert calibrated(np.array([0.0, 0.5, 0.75]), (2.0, 0.0)).tolist() == pytest.approx([0, 0.5, 0.9])
