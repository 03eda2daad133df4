"""What objects are like, and where they are: attributes (SG2Caps, section 4.1), finer names and the setting.

Shapes: O objects, B photos, V channels of a visual feature and L of a label vector.
"""

import math
from typing import NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from scenecaps.models.calibration import Calibration
from scenecaps.models.model_folder import Settings
from scenecaps.models.relations.encoders import mlp
from scenecaps.models.relations.scene import Scene
from scenecaps.perception import hub
from scenecaps.perception.features import pool_boxes

CENTRE = 0.5  # of a box's sides. The middle of a box is mostly the object, and its corners mostly not.
_REGIONS = torch.tensor([[0, 0, 1, 0.4], [0, 0.6, 1, 1], [0.2, 0.2, 0.8, 0.8]])  # sky, ground and subject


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
    min_name_score: float = Field(default=0.6, ge=0, le=1)
    min_setting_score: float = Field(default=0.5, ge=0, le=1)
    max_setting: PositiveInt = 5


class AttributeSettings(Settings):
    network: Architecture
    output: Output
    attributes: list[str]
    labels: list[str]
    label_size: PositiveInt
    visual_size: PositiveInt
    names: list[tuple[str, str]] = []  # a class, and a label that an object of it can have
    setting: list[str] = []
    calibration: dict[str, Calibration] = {}


def object_features(grid: Tensor, boxes: Tensor) -> Tensor:
    """The features under each box and under its middle, [O, 2V]. Boxes are fractions of the photo, [O, 4]."""
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2).repeat(1, 2)
    return torch.cat([pool_boxes(grid, boxes), pool_boxes(grid, centres + CENTRE * (boxes - centres))], dim=1)


def photo_features(grid: Tensor) -> Tensor:
    """[3V]."""
    return pool_boxes(grid, _REGIONS).flatten()


def objects_summary(scene: Scene) -> Tensor:
    """The labels' mean, [L], in which large objects count more and a crowd counts once."""
    boxes = scene.fractions()
    sizes = (boxes[:, 2:] - boxes[:, :2]).prod(dim=1).where(scene.has_box, 0.1) ** 0.25 + 1e-3
    same = (scene.label_vectors @ scene.label_vectors.T > 0.999).sum(dim=1).clamp(min=1)
    return nn.functional.normalize(sizes / same @ scene.label_vectors, dim=0)


class ObjectLogits(NamedTuple):
    attributes: Tensor  # [O, attributes]
    names: Tensor  # [O, names], over those of every class


class AttributeNetwork(nn.Module):
    label_vectors: Tensor

    def __init__(self, settings: AttributeSettings) -> None:
        super().__init__()
        network, width = settings.network, settings.network.width
        self.register_buffer("label_vectors", torch.zeros(len(settings.labels), settings.label_size))
        self.dropout = nn.Dropout(network.dropout)
        self.hidden = mlp(2 * settings.visual_size + settings.label_size, width, dropout=network.dropout)
        self.output = _rarely_yes(width, len(settings.attributes))
        self.names = nn.Linear(width, len(settings.names)) if settings.names else None
        if settings.setting:
            self.place = mlp(3 * settings.visual_size + settings.label_size, width, dropout=network.dropout)
            self.setting = _rarely_yes(width, len(settings.setting))

    def of_objects(self, features: Tensor, labels: Tensor) -> ObjectLogits:
        """From `object_features` and unit label vectors."""
        hidden = self.hidden(self._inputs(features, labels))
        return ObjectLogits(self.output(hidden), self.names(hidden) if self.names else hidden[:, :0])

    def of_photos(self, features: Tensor, summaries: Tensor) -> Tensor:
        """The setting's logits, [B, words], from `photo_features`, or zeros, and `objects_summary`."""
        return self.setting(self.place(self._inputs(features, summaries)))

    def forward(
        self, objects: tuple[Tensor, Tensor], photos: tuple[Tensor, Tensor] | None
    ) -> tuple[ObjectLogits, Tensor | None]:
        return self.of_objects(*objects), self.of_photos(*photos) if photos else None

    def _inputs(self, features: Tensor, labels: Tensor) -> Tensor:
        inputs = torch.cat([features, labels * math.sqrt(labels.shape[1])], dim=1)
        return self.dropout(inputs.to(self.label_vectors.device))


def _rarely_yes(width: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(width, outputs)
    nn.init.constant_(layer.bias, -math.log(outputs))
    return layer
