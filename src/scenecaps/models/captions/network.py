"""SG2Caps on frozen label vectors, with a copy head. `encode` and `step` take and give only tensors.

Shapes: B graphs with at most M parts and S steps, N captions of T steps, width D.
"""

import math

import torch
from torch import Tensor, nn

from scenecaps.models.captions.decoder import Decoder, Memory, State
from scenecaps.models.captions.graph_encoder import GraphEncoder
from scenecaps.models.captions.inputs import FEATURES, KINDS
from scenecaps.models.captions.parts import JOINERS
from scenecaps.models.captions.settings import CaptionSettings

UNREAL = -1e9


class CopyingSg2Caps(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: CaptionSettings) -> None:
        super().__init__()
        network, size = settings.network, settings.label_size
        width = network.width
        self.register_buffer("label_vectors", torch.zeros(len(settings.stored_words), size))
        self.encoder = GraphEncoder(
            nn.Linear(size, width), width, network.dropout, None, network.context_layers
        )
        self.embed_features = nn.Linear(FEATURES, width, bias=False)
        self.embed_kind = nn.Embedding(len(KINDS), width)
        self.embed_step = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
        self.normalise = nn.LayerNorm(width)
        self.decoder = Decoder(len(JOINERS), width, network.attention_width, network.dropout)
        self.pointer = nn.Linear(width, width)

    def encode(
        self,
        vectors: Tensor,
        labels: Tensor,
        features: Tensor,
        boxes: Tensor,
        ends: Tensor,
        owners: Tensor,
        layout: Tensor,
        steps: Tensor,
    ) -> tuple[Tensor, ...]:
        """From `Inputs`: each step's embedding, [B, S, D], whether it is real, and the decoder's `Memory`."""
        words = self.encoder.embed_label(vectors * math.sqrt(vectors.shape[1]))  # [U, D]
        embedded = words[labels] + self.embed_features(features)
        e_o, e_r, e_a = embedded.split([part.shape[0] for part in (boxes, ends, owners)])
        nodes = embedded + torch.cat(self.encoder(e_o, e_r, e_a, boxes, ends, owners))
        real = layout >= 0
        nodes = self.normalise(self.encoder.in_context(nodes[layout], real)) * real.unsqueeze(2)  # [B, M, D]
        place, kind, lead, synonym = steps.unbind(dim=2)
        pointed = nodes.gather(1, place.clamp(min=0).unsqueeze(2).expand(-1, -1, nodes.shape[2]))  # [B, S, D]
        wording = self.embed_kind(kind) + words[lead] + words[synonym]
        keys = pointed + self.embed_step(torch.cat([pointed, wording], dim=2))
        return keys, place >= 0, *self.decoder.start(nodes, real)[0]

    def step(
        self, previous: Tensor, graphs: Tensor, state: Tensor, *encoded: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The next step's logits, [N, joiners + S], and the next state.

        Args:
            previous: each caption's last step, [N]; the end at the start.
            graphs: each caption's row of `encoded`, [N].
            state: of the two LSTMs, [4, N, D]; zero at the start.
        """
        keys, real, *memory = (part[graphs] for part in encoded)
        after = self.decoder.step(
            self._gates(previous.unsqueeze(1), keys)[:, 0], Memory(*memory), State(*state)
        )
        return self._logits(after.language_hidden.unsqueeze(1), keys, real)[:, 0], torch.stack(after)

    def forward(self, inputs: tuple[Tensor, ...], previous: Tensor, graphs: Tensor) -> Tensor:
        """Logits, [N, T, joiners + S], of what follows each of the true `previous` steps, [N, T]."""
        keys, real, *memory = (part[graphs] for part in self.encode(*inputs))
        state, hidden = State(*keys.new_zeros(4, len(graphs), keys.shape[2])), []
        for gates in self._gates(previous, keys).unbind(dim=1):
            state = self.decoder.step(gates, Memory(*memory), state)
            hidden.append(state.language_hidden)
        return self._logits(torch.stack(hidden, dim=1), keys, real)

    def _gates(self, previous: Tensor, keys: Tensor) -> Tensor:
        """A copied step enters the decoder as its own embedding."""
        joiners = self.decoder.embed_word(previous.clamp(max=len(JOINERS) - 1))
        places = (previous - len(JOINERS)).unsqueeze(2)
        copied = keys.gather(1, places.clamp(min=0).expand(-1, -1, keys.shape[2]))
        return self.decoder.gates_from_word(torch.where(places >= 0, copied, joiners))

    def _logits(self, hidden: Tensor, keys: Tensor, real: Tensor) -> Tensor:
        copied = self.pointer(hidden) @ keys.transpose(1, 2) / math.sqrt(keys.shape[2])  # [N, T, S]
        return torch.cat(
            [self.decoder.output(hidden), copied.masked_fill(~real.unsqueeze(1), UNREAL)], dim=2
        ).float()
