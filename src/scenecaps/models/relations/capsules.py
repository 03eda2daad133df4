"""The Capsule Feature Encoder (CAPSGG, section 3.2.2).

Shapes: P pairs, N primary capsules of size p, K predicate capsules of size d.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


def lengths(capsules: Tensor, dim: int = -1) -> Tensor:
    # The constant keeps the gradient finite at zero.
    return (capsules.square().sum(dim=dim) + 1e-12).sqrt()


def squash(capsules: Tensor, dim: int = -1) -> Tensor:
    """Eq. 8: keep each vector's direction, and bring its length n to 1 - exp(-n)."""
    length = lengths(capsules, dim).unsqueeze(dim)
    return capsules * (-torch.expm1(-length) / length)


class PrimaryCapsules(nn.Module):
    """Eq. 4: one stream's features, [P, F], become capsules, [P, N, p]."""

    def __init__(self, features: int, capsules: int, size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, capsules * size)
        self.shape = (capsules, size)

    def forward(self, features: Tensor) -> Tensor:
        return squash(functional.leaky_relu(self.linear(features), 0.2).unflatten(-1, self.shape))


class SelfAttentionRouting(nn.Module):
    """Eqs. 5 to 7: primary capsules, [P, N, p], vote in one pass for predicate capsules, [P, K, d]."""

    def __init__(self, inputs: int, input_size: int, outputs: int, output_size: int) -> None:
        super().__init__()
        spread = math.sqrt(2 / (inputs * input_size))
        # K goes last, here and in the votes, so that every sum runs over whole rows: twice as fast on a CPU.
        self.weight = nn.Parameter(torch.randn(inputs, input_size, output_size, outputs) * spread)
        self.prior = nn.Parameter(torch.zeros(inputs, outputs))

    def forward(self, primary: Tensor) -> Tensor:
        # The votes of a few pairs at a time stay in the processor's cache.
        chunk = 96 if primary.device.type == "cpu" else 8192
        parts = [primary] if torch.compiler.is_exporting() else primary.split(chunk)
        totals = torch.cat([self._route(part) for part in parts])  # [P, d, K]
        return squash(totals, dim=1).transpose(1, 2)

    def _route(self, primary: Tensor) -> Tensor:
        _, _, size, outputs = self.weight.shape
        votes = torch.bmm(primary.transpose(0, 1), self.weight.flatten(2))
        votes = votes.unflatten(2, (size, outputs))  # [N, P, d, K]
        # A vote's attention to all votes, summed, is its product with their sum: no N x N matrix is needed.
        agreement = (votes * votes.sum(dim=0)).sum(dim=2) / math.sqrt(size)  # [N, P, K]
        coupling = agreement.softmax(dim=2) + self.prior.unsqueeze(1)
        return (coupling.unsqueeze(2) * votes).sum(dim=0)
