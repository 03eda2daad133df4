"""From the streams' features to one value for each predicate: the paper's capsules, or a softmax baseline.

Shapes: P pairs, K classes (the background, then the predicates), capsules of size d.
"""

import torch
from torch import Tensor, nn

from scenecaps.models.relations.capsules import OpenRouting, PrimaryCapsules, SelfAttentionRouting, lengths
from scenecaps.models.relations.encoders import mlp
from scenecaps.models.relations.settings import Architecture
from scenecaps.models.relations.streams import Stream


def _concatenated(streams: dict[str, Stream]) -> Tensor:
    return torch.cat([stream.features * stream.present.unsqueeze(1) for stream in streams.values()], dim=1)


class CapsuleHead(nn.Module):
    def __init__(self, settings: Architecture, widths: dict[str, int], classes: int, label_size: int) -> None:
        super().__init__()
        count, size = settings.primary_capsules, settings.primary_size
        self.primary = nn.ModuleDict(
            {"all": PrimaryCapsules(sum(widths.values()), count * len(widths), size)}
            if settings.concatenate_streams
            else {name: PrimaryCapsules(width, count, size) for name, width in widths.items()}
        )
        inputs, outputs = count * len(widths), settings.capsule_size
        self.routing = (
            OpenRouting(
                (inputs, size, outputs),
                classes - 1,
                label_size,
                settings.predicate_width,
                settings.predicate_noise,
            )
            if settings.head == "open"
            else SelfAttentionRouting(inputs, size, classes, outputs)
        )

    def capsules(self, streams: dict[str, Stream], *phrases: Tensor) -> Tensor:
        """[P, K, d]. An open head takes the vectors of further phrases, and has their capsules last."""
        if "all" in self.primary:
            return self.routing(self.primary["all"](_concatenated(streams)), *phrases)
        # A stream without input has capsules of length zero, which cast no vote.
        primary = [
            self.primary[name](stream.features) * stream.present[:, None, None]
            for name, stream in streams.items()
        ]
        return self.routing(torch.cat(primary, dim=1), *phrases)

    def forward(self, streams: dict[str, Stream], *phrases: Tensor) -> Tensor:
        """The capsules' lengths, [P, K]."""
        return lengths(self.capsules(streams, *phrases))


class SoftmaxHead(nn.Module):
    """As wide as the primary capsules that it replaces."""

    def __init__(self, settings: Architecture, widths: dict[str, int], classes: int) -> None:
        super().__init__()
        width = settings.primary_capsules * settings.primary_size * len(widths)
        self.hidden = mlp(sum(widths.values()), width, dropout=settings.dropout)
        self.logits = nn.Linear(width, classes)

    def forward(self, streams: dict[str, Stream]) -> Tensor:
        """Probabilities, [P, K]."""
        return self.logits(self.hidden(_concatenated(streams))).float().softmax(dim=1)
