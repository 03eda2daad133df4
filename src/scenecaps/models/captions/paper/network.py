"""SG2Caps: the graph encoder and the decoder together."""

import torch
from torch import Tensor, nn

from scenecaps.models.captions.decoder import Decoder
from scenecaps.models.captions.graph_encoder import GraphEncoder
from scenecaps.models.captions.paper.batch import GraphBatch
from scenecaps.models.captions.settings import CaptionSettings


class Sg2Caps(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: CaptionSettings) -> None:
        super().__init__()
        network = settings.network
        # Not an input. The released model folders and checkpoints hold it.
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.encoder = GraphEncoder(
            nn.Embedding(len(settings.labels), network.width),
            network.width,
            network.dropout,
            settings.visual_size,
            network.context_layers,
        )
        self.decoder = Decoder(len(settings.words), network.width, network.attention_width, network.dropout)

    def encode(self, graphs: GraphBatch) -> tuple[Tensor, Tensor]:
        """The nodes that the decoder attends to, [B, M, D], and which of them are real, [B, M]."""
        encoder, (owners, attributes) = self.encoder, graphs.attributes.T
        labels = map(encoder.embed_label, (graphs.objects, graphs.relations[:, 1], attributes))
        objects, relations, _ = encoder(*labels, graphs.boxes, graphs.relations[:, ::2], owners)
        nodes, real = torch.cat([objects, relations])[graphs.layout], graphs.layout >= 0
        if encoder.summarise and graphs.summaries.shape[1]:
            nodes = torch.cat([nodes, encoder.summarise(graphs.summaries).unsqueeze(1)], dim=1)
            real = torch.cat([real, graphs.summaries.any(dim=1, keepdim=True)], dim=1)
        return encoder.in_context(nodes, real), real

    def forward(self, graphs: GraphBatch, words: Tensor) -> Tensor:
        """Logits, [B * K, T, V], of what follows each of `words`, which holds K captions of each graph."""
        nodes, real = self.encode(graphs.to(words.device))
        count = len(words) // len(nodes)
        return self.decoder(nodes.repeat_interleave(count, 0), real.repeat_interleave(count, 0), words)
