"""SG2Caps with either head. `encode` and `step` take and give only tensors.

The logits are those of the vocabulary's V words and then, with a pointer, of the graph's S steps.
Shapes: B graphs with at most M nodes, O objects, R relations and A attributes in all, N captions of T steps,
width D.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from scenecaps.models.captions.decoder import Decoder, Memory, State
from scenecaps.models.captions.graph_encoder import GraphEncoder
from scenecaps.models.captions.inputs import KINDS
from scenecaps.models.captions.settings import CaptionSettings

UNREAL = -1e9


class Sg2Caps(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: CaptionSettings) -> None:
        super().__init__()
        network, size = settings.network, settings.label_size
        width, self.words, self.points = network.width, settings.vocabulary_size, network.copy_head
        # No layer reads these. With a pointer, the inputs are taken from them.
        stored = settings.stored_words if self.points else settings.labels
        self.register_buffer("label_vectors", torch.zeros(len(stored), size))
        # A checkpoint numbers the parameters, so the layers keep this order.
        embed_label = nn.Linear(size, width) if self.points else nn.Embedding(len(stored), width)
        self.encoder = GraphEncoder(
            embed_label, width, network.dropout, settings.visual_size, network.context_layers
        )
        if self.points:
            self.embed_features = nn.Linear(settings.feature_count, width, bias=False)
            self.embed_kind = nn.Embedding(len(KINDS), width)
            self.embed_step = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
            self.normalise = nn.LayerNorm(width)
        self.decoder = Decoder(self.words, width, network.attention_width, network.dropout)
        if self.points:
            self.pointer = nn.Linear(width, width)

    def encode(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """What the pointer chooses from, if there is one, and then the decoder's `Memory`."""
        return self.encode_parts(*inputs) if self.points else self.encode_rows(*inputs)

    def encode_rows(
        self,
        labels: Tensor,  # [O + R + A] rows of the embedding table
        boxes: Tensor,  # [O, 6]: corners and area as fractions, and 1; all zero where the box is unknown
        ends: Tensor,  # [R, 2] positions among the objects
        owners: Tensor,  # [A]
        layout: Tensor,  # [B, M] positions among the objects and relations, then -1
        summaries: Tensor | None = None,  # [B, visual size]: global features, zero where there is none
    ) -> tuple[Tensor, ...]:
        """The paper's encoder, on `LabelRows.inputs`."""
        nodes, real = self.encoder(self.encoder.embed_label(labels), boxes, ends, owners)[layout], layout >= 0
        if self.encoder.summarise and summaries is not None:
            nodes = torch.cat([nodes, self.encoder.summarise(summaries).unsqueeze(1)], dim=1)
            real = torch.cat([real, summaries.abs().sum(dim=1, keepdim=True) > 0], dim=1)
        return tuple(self.decoder.memory(self.encoder.in_context(nodes, real), real))

    def encode_parts(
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
        nodes = embedded + self.encoder(embedded, boxes, ends, owners)
        real = layout >= 0
        nodes = self.normalise(self.encoder.in_context(nodes[layout], real)) * real.unsqueeze(2)  # [B, M, D]
        place, kind, lead, synonym = steps.unbind(dim=2)
        pointed = nodes.gather(1, place.clamp(min=0).unsqueeze(2).expand(-1, -1, nodes.shape[2]))  # [B, S, D]
        wording = self.embed_kind(kind) + words[lead] + words[synonym]
        keys = pointed + self.embed_step(torch.cat([pointed, wording], dim=2))
        return keys, place >= 0, *self.decoder.memory(nodes, real)

    def step(
        self, previous: Tensor, graphs: Tensor, state: Tensor, *encoded: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The next step's logits, [N, V + S], and the next state.

        Args:
            previous: each caption's last step, [N]; the end at the start.
            graphs: each caption's row of `encoded`, [N].
            state: of the two LSTMs, [4, N, D]; zero at the start.
        """
        steps, memory = _of_captions(encoded, graphs)
        after = self.decoder.step(self._gates(previous.unsqueeze(1), steps)[:, 0], memory, State(*state))
        return self._logits(after.language_hidden.unsqueeze(1), steps)[:, 0], torch.stack(after)

    def forward(self, inputs: tuple[Tensor, ...], previous: Tensor, graphs: Tensor) -> Tensor:
        """Logits, [N, T, V + S], of what follows each of the true `previous` steps, [N, T]."""
        steps, memory = _of_captions(self.encode(*inputs), graphs)
        state, hidden = State(*memory.nodes.new_zeros(4, len(graphs), memory.nodes.shape[2])), []
        for gates in self._gates(previous, steps).unbind(dim=1):
            state = self.decoder.step(gates, memory, state)
            hidden.append(state.language_hidden)
        return self._logits(torch.stack(hidden, dim=1), steps)

    def _gates(self, previous: Tensor, steps: Sequence[Tensor]) -> Tensor:
        """A copied step enters the decoder as its own embedding."""
        embedded = self.decoder.embed_word(previous.clamp(max=self.words - 1))  # [N, T, D]
        if self.points:
            keys, places = steps[0], (previous - self.words).unsqueeze(2)
            copied = keys.gather(1, places.clamp(min=0).expand(-1, -1, keys.shape[2]))
            embedded = torch.where(places >= 0, copied, embedded)
        return self.decoder.gates_from_word(embedded)

    def _logits(self, hidden: Tensor, steps: Sequence[Tensor]) -> Tensor:
        logits = self.decoder.output(hidden)  # [N, T, V]
        if self.points:
            keys, real = steps
            copied = self.pointer(hidden) @ keys.transpose(1, 2) / math.sqrt(keys.shape[2])  # [N, T, S]
            logits = torch.cat([logits, copied.masked_fill(~real.unsqueeze(1), UNREAL)], dim=2)
        return logits.float()


def _of_captions(encoded: Sequence[Tensor], graphs: Tensor) -> tuple[list[Tensor], Memory]:
    *steps, nodes, keys, real, gates = (part[graphs] for part in encoded)
    return steps, Memory(nodes, keys, real, gates)
