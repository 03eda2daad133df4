"""Table cells over a model's seeds. Each seed's result has `scores` and bootstrap `resamples`, by metric."""

from typing import Any

import numpy as np


def _mean(seeds: list[dict[str, Any]], field: str, metric: str) -> Any:
    return np.mean([seed[field][metric] for seed in seeds], axis=0)


def summary(seeds: list[dict[str, Any]], metric: str) -> str:
    scores = [seed["scores"][metric] for seed in seeds]
    spread = f" ± {np.std(scores, ddof=1):.1f}" if len(scores) > 1 else ""
    low, high = np.percentile(_mean(seeds, "resamples", metric), [2.5, 97.5])
    return f"{np.mean(scores):.1f}{spread} [{low:.0f}, {high:.0f}]"


def difference(seeds: list[dict[str, Any]], base: list[dict[str, Any]], metric: str) -> str:
    """Paired: both models are scored on the same resamples of the images."""
    scores, resamples = (
        _mean(seeds, field, metric) - _mean(base, field, metric) for field in ("scores", "resamples")
    )
    low, high = np.percentile(resamples, [2.5, 97.5])
    return f"{scores:+.1f} [{low:+.1f}, {high:+.1f}]"
