"""The five graph convolutions (SG2Caps, section 3.2).

Shapes: O objects, A attributes, R relations, B graphs with at most M nodes, width D.
"""

import math

import torch
from torch import Tensor, nn


def _convolution(inputs: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs * width, width), nn.ReLU(), nn.Dropout(dropout))


def _mean_by(owners: Tensor, messages: Tensor, count: int) -> Tensor:
    """Each owner's mean message, [count, D], or zero if it has none."""
    sums = torch.zeros(count, messages.shape[1], device=messages.device).index_add(
        0, owners, messages.float()
    )
    counts = torch.zeros_like(sums[:, :1]).index_add(0, owners, torch.ones_like(messages[:, :1]).float())
    return sums / counts.clamp(min=1)


class GraphEncoder(nn.Module):
    def __init__(
        self,
        embed_label: nn.Module,
        width: int,
        dropout: float,
        visual_size: int | None = None,
        context_layers: int = 0,
    ) -> None:
        """`embed_label` looks up a learned row, as in the paper, or projects a frozen vector."""
        super().__init__()
        self.embed_label = embed_label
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

    def relation_embeddings(self, e_o: Tensor, e_r: Tensor, ends: Tensor) -> Tensor:
        """Eq. 1, [R, D]. `ends`, [R, 2], are the positions of each relation's subject and object."""
        return self.g_r(torch.cat([e_o[ends[:, 0]], e_r, e_o[ends[:, 1]]], dim=1))

    def attribute_messages(self, e_o: Tensor, e_a: Tensor, owners: Tensor) -> Tensor:
        """The terms of Eq. 2, [A, D]."""
        return self.g_a(torch.cat([e_o[owners], e_a], dim=1))

    def box_embeddings(self, e_o: Tensor, boxes: Tensor) -> Tensor:
        """Eq. 3, [O, D]."""
        return self.g_b(torch.cat([e_o, self.embed_box(boxes)], dim=1))

    def object_embeddings(self, e_o: Tensor, e_r: Tensor, ends: Tensor) -> Tensor:
        """Eq. 4, [O, D]. It is undefined for an object without a relation, which gets zero."""
        triplets = torch.cat([e_o[ends[:, 0]], e_o[ends[:, 1]], e_r], dim=1)
        messages = torch.cat([self.g_s(triplets), self.g_o(triplets)])
        return _mean_by(torch.cat([ends[:, 0], ends[:, 1]]), messages, e_o.shape[0])

    def forward(self, embedded: Tensor, boxes: Tensor, ends: Tensor, owners: Tensor) -> Tensor:
        """The nodes of the objects, relations and attributes, from their labels, [O + R + A, D]."""
        e_o, e_r, e_a = embedded.split([part.shape[0] for part in (boxes, ends, owners)])
        attributes = self.attribute_messages(e_o, e_a, owners)
        objects = (
            self.object_embeddings(e_o, e_r, ends)
            + _mean_by(owners, attributes, e_o.shape[0])
            + self.box_embeddings(e_o, boxes)
        )
        return torch.cat([objects, self.relation_embeddings(e_o, e_r, ends), attributes])

    def in_context(self, nodes: Tensor, real: Tensor) -> Tensor:
        """[B, M, D], with zeros where `real`, [B, M], is false."""
        for layer in self.context:
            nodes = layer(nodes, src_key_padding_mask=~real)
        return nodes * real.unsqueeze(2)
