"""One classifier and its threshold: logistic regression, with every photo held out once.

Shapes: N rows of F features, K folds.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from scenecaps.core.arrays import sigmoid

FOLDS, NEVER_HELD_OUT = 10, -1
PENALTY = 1.0
POSITIVE_WEIGHT = 50.0  # the least that the examples weigh together, where a negative weighs one
HARDEST, AT_RANDOM, MOST_POSITIVES = 1000, 500, 1000  # the rows that are fitted to
SWAPS_REFUSED = 0.9
RECALL_WEIGHT = 4.0  # β² of the F score, since a user's silence is less sure than their word
INTO_THE_GAP = 0.25  # new photos score lower than the examples, whose boxes are true


class Rows(NamedTuple):
    values: np.ndarray  # [N, F]
    photos: np.ndarray  # [N]
    folds: np.ndarray  # [N]


class Fit(NamedTuple):
    weights: np.ndarray  # [F + 1], with the threshold at zero
    found: int  # of the user's photos, each while it was held out
    wrong: int  # of the bank's photos, likewise


def joined(*some: Rows) -> Rows:
    return Rows(*map(np.concatenate, zip(*some, strict=True)))


def fit(positives: Rows, against: Rows, swapped: Rows, bank: Rows, allowed: int) -> Fit:
    """`against` are the user's negatives, and `allowed` of the bank's photos may pass the threshold."""
    rng = np.random.default_rng(0)
    own = _taken(positives, rng.permutation(len(positives.values))[:MOST_POSITIVES])
    direction = own.values.mean(axis=0) - bank.values.mean(axis=0)
    negatives = joined(_hardest(against, direction, rng), swapped, _hardest(bank, direction, rng))
    weights = _regression(own, negatives)

    def held_out(rows: Rows) -> np.ndarray:
        return (rows.values @ weights[:-1] + weights[-1])[np.arange(len(rows.values)), rows.folds]

    true, false, others = (_best_of_photos(held_out(one), one.photos) for one in (positives, against, bank))
    least = float(others[min(allowed, len(others) - 1)])
    if len(swapped.values):
        least = max(least, float(np.quantile(held_out(swapped), SWAPS_REFUSED)))
    threshold = _threshold(true, false, least)
    # The folds' mean scores as they do, which one more fit to everything would not.
    mean = weights.mean(axis=1)
    mean[-1] -= threshold
    return Fit(mean, int((true > threshold).sum()), int((others > threshold).sum()))


def _taken(rows: Rows, places: np.ndarray) -> Rows:
    return Rows(*(column[places] for column in rows))


def _hardest(rows: Rows, direction: np.ndarray, rng: np.random.Generator) -> Rows:
    order = np.argsort(-(rows.values @ direction), kind="stable")
    return _taken(rows, np.concatenate([order[:HARDEST], rng.permutation(order[HARDEST:])[:AT_RANDOM]]))


def _regression(positives: Rows, negatives: Rows) -> np.ndarray:
    """[F + 1, K]: each fold's weights and bias, fitted to the other folds' rows."""
    rows, count = joined(positives, negatives), len(positives.values)
    used, mean = np.flatnonzero(rows.values.any(axis=0)), rows.values.mean(axis=0)
    values = np.pad((rows.values - mean)[:, used], ((0, 0), (0, 1)), constant_values=1)
    signs = np.where(np.arange(len(values)) < count, 1, -1).astype(np.float32)[:, None]
    shares = np.where(signs > 0, max(POSITIVE_WEIGHT / count, 1), 1) * (rows.folds[:, None] != range(FOLDS))
    penalties = np.append(np.full(len(used), PENALTY), 0)[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, FOLDS)
        margins = signs * (values @ weights.astype(np.float32))
        total = (shares * np.logaddexp(0, -margins)).sum() + (penalties * weights**2).sum() / 2
        slopes = (-signs * shares * sigmoid(-margins)).astype(np.float32)
        return total, (values.T @ slopes + penalties * weights).ravel()

    start = np.zeros(values.shape[1] * FOLDS)
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-4, "maxcor": 5}
    )
    fitted, weights = found.x.reshape(-1, FOLDS), np.zeros((len(mean) + 1, FOLDS), np.float32)
    weights[used], weights[-1] = fitted[:-1], fitted[-1] - mean[used] @ fitted[:-1]
    return weights


def _best_of_photos(logits: np.ndarray, photos: np.ndarray) -> np.ndarray:
    """In falling order."""
    order = np.argsort(-logits)
    return logits[order[np.sort(np.unique(photos[order], return_index=True)[1])]]


def _threshold(true: np.ndarray, false: np.ndarray, least: float) -> float:
    """From `least` up, where the user's own photos get the best F score."""
    if not len(cuts := true[true > least]):
        return least
    hits, mistakes = np.arange(1, len(cuts) + 1), np.searchsorted(-false, -cuts, side="right")
    cut = float(cuts[np.argmax(hits / (RECALL_WEIGHT * len(true) + hits + mistakes))])
    under = max(least, float(false[false < cut].max(initial=least)))
    return under + INTO_THE_GAP * (cut - under)
