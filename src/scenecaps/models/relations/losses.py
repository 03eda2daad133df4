"""The margin loss and GroupLoss (CAPSGG, section 3.2.3)."""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from scenecaps.models.model_folder import Settings


class LossSettings(Settings):
    positive_margin: float = Field(default=0.8, gt=0, le=1)
    negative_margin: float = Field(default=0.2, ge=0, lt=1)
    negative_weight: float = Field(default=0.15, ge=0)  # the paper's lambda
    # A group of n pairs weighs n to this power: 0 is GroupLoss, 1 is the plain margin loss.
    group_power: float = Field(default=0.0, ge=0, le=1)
    # Not in the paper. A pair without a label may still be related, so it shortens no predicate's capsule.
    open_background: bool = False
    # Not in the paper: a cross-entropy over a related pair's capsule lengths, divided by the temperature.
    ranking_weight: float = Field(default=0.0, ge=0)
    temperature: float = Field(default=0.1, gt=0)
    object_weight: float = Field(default=1.0, ge=0)  # of the object labels' cross-entropy


def margin_losses(
    lengths: Tensor, targets: Tensor, settings: LossSettings, spared: Tensor | None = None
) -> Tensor:
    """Eq. 9 for each pair: capsule lengths [P, K] and true capsules [P] give losses [P].

    The capsules that are `spared`, [P, K], may be true too, and count neither way.
    """
    is_true = functional.one_hot(targets, lengths.shape[1]).bool()
    lengths = lengths if spared is None else lengths * (is_true | ~spared)
    too_short = (settings.positive_margin - lengths).clamp(min=0).square()
    too_long = settings.negative_weight * (lengths - settings.negative_margin).clamp(min=0).square()
    if settings.open_background:
        too_long = too_long * (targets > 0).unsqueeze(1)
    losses = torch.where(is_true, too_short, too_long).sum(dim=1)
    if settings.ranking_weight:
        logits = lengths[:, 1:] / settings.temperature
        ranking = functional.cross_entropy(logits, targets - 1, ignore_index=-1, reduction="none")
        losses = losses + settings.ranking_weight * ranking
    return losses


def cross_entropies(probabilities: Tensor, targets: Tensor) -> Tensor:
    """The softmax baseline's loss for each pair, [P]."""
    return functional.nll_loss((probabilities + 1e-12).log(), targets, reduction="none")


def group_loss(losses: Tensor, targets: Tensor, group_sizes: Tensor, power: float) -> Tensor:
    """Average the pairs' losses, [P], within each predicate's group, then over the groups.

    `group_sizes`, [K], counts the pairs of the whole batch. Where that is split over processes, their results
    add up to its loss.
    """
    sizes = group_sizes.to(losses.dtype)
    weights = torch.where(sizes > 0, sizes**power, 0)
    return (weights[targets] / sizes[targets] / weights.sum() * losses).sum()
