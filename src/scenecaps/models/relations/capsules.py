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


def routed(primary: Tensor, weight: Tensor, prior: Tensor, rivals: int | None = None) -> Tensor:
    """Eqs. 5 to 7: primary capsules, [P, N, p], vote in one pass for predicate capsules, [P, K, d].

    `weight` is [N, p, d, K] and `prior` [N, K]. Only the first `rivals` capsules compete for the votes. Each
    later one competes with those alone, so that asking about it changes no other.
    """
    # The votes of a few pairs at a time stay in the processor's cache.
    chunk = 96 if primary.device.type == "cpu" else 8192
    parts = [primary] if torch.compiler.is_exporting() else primary.split(chunk)
    totals = torch.cat([_totals(part, weight, prior, rivals) for part in parts])  # [P, d, K]
    return squash(totals, dim=1).transpose(1, 2)


def _totals(primary: Tensor, weight: Tensor, prior: Tensor, rivals: int | None) -> Tensor:
    _, _, size, outputs = weight.shape
    votes = torch.bmm(primary.transpose(0, 1), weight.flatten(2))
    votes = votes.unflatten(2, (size, outputs))  # [N, P, d, K]
    # A vote's attention to all votes, summed, is its product with their sum: no N x N matrix is needed.
    agreement = (votes * votes.sum(dim=0)).sum(dim=2) / math.sqrt(size)  # [N, P, K]
    if rivals is None:
        shares = agreement.softmax(dim=2)
    else:
        own, others = agreement[:, :, :rivals], agreement[:, :, rivals:]
        shares = torch.cat(
            [own.softmax(dim=2), (others - own.logsumexp(dim=2, keepdim=True)).sigmoid()], dim=2
        )
    return ((shares + prior.unsqueeze(1)).unsqueeze(2) * votes).sum(dim=0)


class SelfAttentionRouting(nn.Module):
    """The paper's: each predicate has weights of its own."""

    def __init__(self, inputs: int, input_size: int, outputs: int, output_size: int) -> None:
        super().__init__()
        spread = math.sqrt(2 / (inputs * input_size))
        # K goes last, here and in the votes, so that every sum runs over whole rows: twice as fast on a CPU.
        self.weight = nn.Parameter(torch.randn(inputs, input_size, output_size, outputs) * spread)
        self.prior = nn.Parameter(torch.zeros(inputs, outputs))

    def forward(self, primary: Tensor) -> Tensor:
        return routed(primary, self.weight, self.prior)


class OpenRouting(nn.Module):
    """A predicate's weights are a linear function of its label vector, so any phrase has a capsule."""

    vectors: Tensor

    def __init__(
        self, shape: tuple[int, int, int], known: int, label_size: int, width: int, noise: float
    ) -> None:
        """`shape` is [N, p, d], and `known` counts the predicates of training."""
        super().__init__()
        spread, self._noise = math.sqrt(2 / (shape[0] * shape[1])), noise
        self.register_buffer("vectors", torch.zeros(known, label_size))
        self.code = nn.Linear(label_size, width)
        self.background = nn.Parameter(torch.randn(1, width))
        self.weight = nn.Parameter(torch.randn(*shape, width) * spread)
        self.prior = nn.Parameter(torch.zeros(shape[0], width))

    def forward(self, primary: Tensor, phrases: Tensor) -> Tensor:
        """The background, the known predicates and then the `phrases`, which are label vectors, [Q, L]."""
        vectors = torch.cat([self.vectors, phrases]) - self.vectors.mean(dim=0)
        vectors = vectors * math.sqrt(vectors.shape[1])  # components near 1
        if self.training:
            vectors = vectors + self._noise * torch.randn_like(vectors)
        codes = torch.cat([self.background, self.code(vectors)]).T / math.sqrt(self.code.out_features)
        return routed(primary, self.weight @ codes, self.prior @ codes, 1 + self.vectors.shape[0])
