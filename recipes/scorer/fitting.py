"""Fitting the scorer by maximum likelihood. Shapes: N claims, F pieces of evidence, H hidden units."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.stats import rankdata
from torch.nn import functional

from recipes.scorer.lessons import Lesson
from scenecaps.perception.scoring import Scorer, score, table_of

HIDDEN, PENALTY, LINEAR_PENALTY, STEPS = 12, 14.0, 3.0, 120
WEIGHTS = {"default": 1.0, "plain": 0.3, "none": 0.7}
UNFITTED = Scorer([], np.ones(0), np.zeros((1, 1)), np.zeros(2))


def fitted(lessons: Sequence[Lesson], is_used: Callable[[str], bool] = lambda name: True) -> Scorer:
    """The names' scores are evidence for the other claims, so the fit is made twice."""
    scorer = UNFITTED
    for steps in (STEPS // 3, STEPS):
        for lesson in lessons:
            score(lesson.claims, scorer)
        scorer = _fit(lessons, is_used, steps)
    return scorer


def _fit(lessons: Sequence[Lesson], is_used: Callable[[str], bool], steps: int) -> Scorer:
    rows = [
        (claim.evidence, is_true, WEIGHTS[one.narrator])
        for one in lessons
        for claim, is_true in one.verdicts.items()
    ]
    evidence, truth, weights = zip(*rows, strict=True)
    names = sorted(filter(is_used, {name for one in evidence for name in one}))
    table = table_of(evidence, names)
    scale = (
        np.sqrt((table**2).sum(axis=0) / (table != 0).sum(axis=0).clip(min=1))
        .clip(min=0.5)
        .astype(np.float32)
    )
    values = functional.pad(torch.from_numpy(table / scale), (0, 1), value=1)  # [N, F + 1]
    seeded = torch.Generator().manual_seed(0)
    hidden = (0.1 * torch.randn(values.shape[1], HIDDEN, generator=seeded)).requires_grad_()
    linear, top = (
        torch.zeros(values.shape[1], requires_grad=True),
        torch.full([HIDDEN], 0.1, requires_grad=True),
    )
    optimizer = torch.optim.LBFGS([hidden, linear, top], max_iter=steps, line_search_fn="strong_wolfe")
    right, counts = torch.tensor(truth, dtype=torch.float32), torch.tensor(weights)

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        logits = values @ linear + (values @ hidden).tanh() @ top
        total = functional.binary_cross_entropy_with_logits(logits, right, counts, reduction="sum")
        total += (
            PENALTY * (hidden.square().sum() + top.square().sum()) + LINEAR_PENALTY * linear.square().sum()
        ) / 2
        total.backward()
        return total

    optimizer.step(loss)
    return Scorer(names, scale, hidden.detach().numpy(), torch.cat([linear, top]).detach().numpy())


def auc(scores: np.ndarray, truth: np.ndarray) -> float:
    """The chance that a true claim outscores a false one."""
    true, false = truth.sum(), (~truth).sum()
    return float((rankdata(scores)[truth].sum() - true * (true + 1) / 2) / max(true * false, 1))
