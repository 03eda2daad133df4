"""SG2Caps: the graph encoder and the decoder together. No image feature enters it."""

import torch
from torch import Tensor, nn

from scenecaps.captions.assembly import GraphBatch
from scenecaps.captions.decoder import Decoder
from scenecaps.captions.graph_encoder import GraphEncoder
from scenecaps.captions.settings import CaptionSettings


class Sg2Caps(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: CaptionSettings) -> None:
        super().__init__()
        network = settings.network
        # Not an input: they find the known label that stands in for a new one.
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.encoder = GraphEncoder(len(settings.labels), network.width, network.dropout)
        self.decoder = Decoder(len(settings.words), network.width, network.attention_width, network.dropout)

    def forward(self, graphs: GraphBatch, words: Tensor) -> Tensor:
        """Logits, [B, T, V], of what follows each of `words`, [B, T]."""
        return self.decoder(*self.encoder(graphs.to(words.device)), words)
