"""A tagger with arcs (Dozat and Manning, 2017), on the frozen label encoder.

Shapes: B sentences of at most T words, width D.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.language.parsing.sentence import ROLES
from scenecaps.models.parser.settings import ParserSettings

REACH = 12  # words further apart than this are all alike far
UNREAL = -1e4


class _Layer(nn.Module):
    """A convolution gives each word its neighbours in order, and attention the rest."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.normalise, self.drop = nn.LayerNorm(width), nn.Dropout(dropout)
        self.convolve = nn.Linear(3 * width, width)
        self.attend = nn.TransformerEncoderLayer(width, 4, width, 0.0, batch_first=True, norm_first=True)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        padded = functional.pad(self.normalise(states) * real.unsqueeze(2), (0, 0, 1, 1))
        windows = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=2)
        return self.attend(states + self.drop(self.convolve(windows).relu()), src_key_padding_mask=~real)


class ParserNetwork(nn.Module):
    def __init__(self, settings: ParserSettings) -> None:
        super().__init__()
        width, dropout = settings.width, settings.dropout
        self.embed = nn.Sequential(nn.Linear(settings.feature_size, width), nn.Dropout(dropout))
        self.layers = nn.ModuleList(_Layer(width, dropout) for _ in range(settings.layers))
        self.normalise = nn.LayerNorm(width)
        self.role = nn.Linear(width, len(ROLES))
        self.as_dependent = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.as_head = nn.Linear(width, width)
        self.distance = nn.Linear(width, 2 * REACH + 1)

    def tag(self, features: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of each word's role, [B, T, roles], and head, [B, T, T]. One without a head is its own."""
        states = self.embed(features)
        for layer in self.layers:
            states = layer(states, real)
        states = self.normalise(states)
        arcs = self.as_dependent(states) @ self.as_head(states).transpose(1, 2) / math.sqrt(states.shape[2])
        places = torch.arange(states.shape[1], device=states.device)
        offsets = (places - places.unsqueeze(1)).clamp(-REACH, REACH) + REACH  # [T, T]
        arcs = arcs + self.distance(states).gather(2, offsets.expand(states.shape[0], -1, -1))
        return self.role(states), arcs.masked_fill(~real.unsqueeze(1), UNREAL)

    def forward(self, features: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        return self.tag(features, real)
