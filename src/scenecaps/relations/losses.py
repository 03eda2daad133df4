"""The margin loss and GroupLoss (CAPSGG, section 3.2.3)."""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from scenecaps.model_folder import Settings


class LossSettings(Settings):
    positive_margin: float = Field(default=0.8, gt=0, le=1)
    negative_margin: float = Field(default=0.2, ge=0, lt=1)
    negative_weight: float = Field(default=0.15, ge=0)  # the paper's lambda
    # A group of n pairs weighs n to this power: 0 is GroupLoss, 1 is the plain margin loss.
    group_power: float = Field(default=0.0, ge=0, le=1)


def margin_losses(lengths: Tensor, targets: Tensor, settings: LossSettings) -> Tensor:
    """Eq. 9 for each pair: capsule lengths [P, K] and true capsules [P] give losses [P]."""
    is_true = functional.one_hot(targets, lengths.shape[1]).bool()
    too_short = (settings.positive_margin - lengths).clamp(min=0).square()
    too_long = (lengths - settings.negative_margin).clamp(min=0).square()
    return torch.where(is_true, too_short, settings.negative_weight * too_long).sum(dim=1)


def group_loss(
    lengths: Tensor, targets: Tensor, settings: LossSettings, group_sizes: Tensor | None = None
) -> Tensor:
    """Average the margin loss within each predicate's group of pairs, then over the groups.

    `group_sizes`, [K], counts the pairs of a batch that is split over processes. The processes' results
    then add up to the loss of the whole batch.
    """
    if group_sizes is None:
        group_sizes = torch.bincount(targets, minlength=lengths.shape[1])
    sizes = group_sizes.to(lengths.dtype)
    weights = torch.where(sizes > 0, sizes**settings.group_power, 0)
    share_of_pair = weights[targets] / sizes[targets] / weights.sum()
    return (share_of_pair * margin_losses(lengths, targets, settings)).sum()
