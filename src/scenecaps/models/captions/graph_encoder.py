"""The five graph convolutions (SG2Caps, section 3.2).

Shapes: O objects, A attributes, R relations, B graphs with at most M nodes, width D.
"""

import math

import torch
from torch import Tensor, nn

from scenecaps.models.captions.batch import GraphBatch


def _convolution(inputs: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs * width, width), nn.ReLU(), nn.Dropout(dropout))


def _mean_by(owners: Tensor, messages: Tensor, count: int) -> Tensor:
    """Each owner's mean message, [count, D], or zero if it has none."""
    sums = torch.zeros(count, messages.shape[1], device=messages.device).index_add(
        0, owners, messages.float()
    )
    counts = torch.bincount(owners, minlength=count).unsqueeze(1)
    return sums / counts.clamp(min=1)


class GraphEncoder(nn.Module):
    def __init__(
        self, labels: int, width: int, dropout: float, visual_size: int | None = None, context_layers: int = 0
    ) -> None:
        super().__init__()
        self.embed_label = nn.Embedding(labels, width)
        self.embed_box = nn.Sequential(nn.Linear(6, width), nn.ReLU())
        nn.init.normal_(self.embed_box[0].get_parameter("weight"))  # as loud as the label beside it
        self.g_r = _convolution(3, width, dropout)
        self.g_a = _convolution(2, width, dropout)
        self.g_b = _convolution(2, width, dropout)
        self.g_s = _convolution(3, width, dropout)
        self.g_o = _convolution(3, width, dropout)
        self.context = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, math.gcd(width, 4), 2 * width, dropout / 2, batch_first=True, norm_first=True
            )
            for _ in range(context_layers)
        )
        self.summarise = None
        if visual_size:
            self.summarise = nn.Sequential(nn.Linear(visual_size, width), nn.ReLU(), nn.Dropout(dropout))

    def relation_embeddings(self, e_o: Tensor, relations: Tensor) -> Tensor:
        """Eq. 1, [R, D]."""
        subject, predicate, object_ = relations.T
        return self.g_r(torch.cat([e_o[subject], self.embed_label(predicate), e_o[object_]], dim=1))

    def attribute_embeddings(self, e_o: Tensor, attributes: Tensor) -> Tensor:
        """Eq. 2, [O, D]."""
        owner, attribute = attributes.T
        return _mean_by(
            owner, self.g_a(torch.cat([e_o[owner], self.embed_label(attribute)], dim=1)), len(e_o)
        )

    def box_embeddings(self, e_o: Tensor, boxes: Tensor) -> Tensor:
        """Eq. 3, [O, D]."""
        return self.g_b(torch.cat([e_o, self.embed_box(boxes)], dim=1))

    def object_embeddings(self, e_o: Tensor, relations: Tensor) -> Tensor:
        """Eq. 4, [O, D]. It is undefined for an object without a relation, which gets zero."""
        subject, predicate, object_ = relations.T
        triplets = torch.cat([e_o[subject], e_o[object_], self.embed_label(predicate)], dim=1)
        messages = torch.cat([self.g_s(triplets), self.g_o(triplets)])
        return _mean_by(torch.cat([subject, object_]), messages, len(e_o))

    def forward(self, graphs: GraphBatch) -> tuple[Tensor, Tensor]:
        """The nodes that the decoder attends to, [B, M, D], and which of them are real, [B, M]."""
        e_o = self.embed_label(graphs.objects)
        objects = (
            self.object_embeddings(e_o, graphs.relations)
            + self.attribute_embeddings(e_o, graphs.attributes)
            + self.box_embeddings(e_o, graphs.boxes)
        )
        nodes = torch.cat([objects, self.relation_embeddings(e_o, graphs.relations)])
        real = graphs.layout >= 0
        nodes = nodes[graphs.layout]
        if self.summarise and graphs.summaries.shape[1]:
            nodes = torch.cat([nodes, self.summarise(graphs.summaries).unsqueeze(1)], dim=1)
            real = torch.cat([real, graphs.summaries.any(dim=1, keepdim=True)], dim=1)
        for layer in self.context:
            nodes = layer(nodes, src_key_padding_mask=~real)
        return nodes * real.unsqueeze(2), real
