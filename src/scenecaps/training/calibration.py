"""Fitting the line that calibrates a kind of score."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from scenecaps.models.calibration import EDGE, UNCALIBRATED, Calibration

MIN_EXAMPLES = 15  # of right guesses, and of wrong ones


def fit_calibrations(guesses: Mapping[str, tuple[Tensor, Tensor]]) -> dict[str, Calibration]:
    """From each kind's scores and whether each was right, both [N]. A kind with too few is left out."""
    lines = {kind: _fit(*guessed) for kind, guessed in guesses.items()}
    return {kind: line for kind, line in lines.items() if line}


def _fit(scores: Tensor, right: Tensor) -> Calibration | None:
    if min(int(right.sum()), int((~right).sum())) < MIN_EXAMPLES:
        return None
    logits = scores.double().logit(EDGE)
    line = torch.tensor(UNCALIBRATED, dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = functional.binary_cross_entropy_with_logits(line[0] * logits + line[1], right.double())
        value.backward()
        return value

    optimizer.step(loss)
    slope, offset = line.tolist()
    return (round(slope, 4), round(offset, 4)) if slope > 0 else None
