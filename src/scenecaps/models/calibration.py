"""Platt scaling: making a score of 0.8 mean that about 80 % of such guesses are right."""

import numpy as np

from scenecaps.core.arrays import sigmoid

Calibration = tuple[float, float]  # the slope and offset on a score's logit
UNCALIBRATED: Calibration = (1.0, 0.0)
EDGE = 1e-4  # keeps the logit of 0 and 1 finite


def calibrated(scores: np.ndarray, calibration: Calibration) -> np.ndarray:
    if calibration == UNCALIBRATED:
        return scores
    inner = scores.clip(EDGE, 1 - EDGE)
    return sigmoid(calibration[0] * np.log(inner / (1 - inner)) + calibration[1]) * (scores > 0)


def shown_score(score: float, calibration: Calibration | None) -> float:
    if calibration:
        score = float(calibrated(np.array(score), calibration))
    return round(score, 3)
