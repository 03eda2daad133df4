"""A one-against-all attribute classifier on an object's features (SG2Caps, section 4.1)."""

import math

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from scenecaps.model_folder import Settings
from scenecaps.perception import hub
from scenecaps.perception.features import pool_boxes
from scenecaps.relations.encoders import mlp

CENTRE = 0.5  # of a box's sides. The middle of a box is mostly the object, and its corners mostly not.


class Architecture(Settings):
    width: PositiveInt = 512
    dropout: float = Field(default=0.3, ge=0, lt=1)
    label_encoder: str = hub.LABEL_ENCODER
    visual_encoder: str = hub.VISUAL_ENCODER


class Output(Settings):
    min_score: float = Field(default=0.9, ge=0, le=1)
    max_of_an_object: PositiveInt = 1
    min_area: float = Field(default=0.0, ge=0, le=1)  # of the photo; a small box has no features of its own
    people: bool = True  # whether they get attributes


class AttributeSettings(Settings):
    network: Architecture
    output: Output
    attributes: list[str]
    labels: list[str]
    label_size: PositiveInt
    visual_size: PositiveInt


def object_features(grid: Tensor, boxes: Tensor) -> Tensor:
    """The features under each box and under its middle, [O, 2V]. Boxes are fractions of the photo, [O, 4]."""
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2).repeat(1, 2)
    return torch.cat([pool_boxes(grid, boxes), pool_boxes(grid, centres + CENTRE * (boxes - centres))], dim=1)


class AttributeNetwork(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: AttributeSettings) -> None:
        super().__init__()
        network = settings.network
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.dropout = nn.Dropout(network.dropout)
        self.hidden = mlp(
            2 * settings.visual_size + settings.label_size, network.width, dropout=network.dropout
        )
        self.output = nn.Linear(network.width, len(settings.attributes))
        nn.init.constant_(self.output.bias, -math.log(len(settings.attributes)))

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        """Logits, [O, attributes], from `object_features` and unit label vectors."""
        inputs = torch.cat([features, labels * math.sqrt(labels.shape[1])], dim=1)
        return self.output(self.hidden(self.dropout(inputs.to(self.label_vectors.device))))
