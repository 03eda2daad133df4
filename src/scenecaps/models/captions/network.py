"""SG2Caps: the graph encoder and the decoder together."""

import torch
from torch import Tensor, nn

from scenecaps.models.captions.batch import GraphBatch
from scenecaps.models.captions.decoder import Decoder
from scenecaps.models.captions.graph_encoder import GraphEncoder
from scenecaps.models.captions.settings import CaptionSettings


class Sg2Caps(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: CaptionSettings) -> None:
        super().__init__()
        network = settings.network
        # Not an input: they find the known label that stands in for a new one.
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.encoder = GraphEncoder(
            len(settings.labels), network.width, network.dropout, settings.visual_size, network.context_layers
        )
        self.decoder = Decoder(len(settings.words), network.width, network.attention_width, network.dropout)

    def forward(self, graphs: GraphBatch, words: Tensor) -> Tensor:
        """Logits, [B * K, T, V], of what follows each of `words`, which holds K captions of each graph."""
        nodes, real = self.encoder(graphs.to(words.device))
        count = len(words) // len(nodes)
        return self.decoder(nodes.repeat_interleave(count, 0), real.repeat_interleave(count, 0), words)
