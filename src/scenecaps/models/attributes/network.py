"""What objects are like, and where they are: attributes (SG2Caps, section 4.1), finer names and the setting.

Shapes: O objects, B photos, V channels of a visual feature and L of a label vector.
"""

import math
from typing import NamedTuple, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from scenecaps.models.calibration import Calibration
from scenecaps.models.model_folder import Label, Settings
from scenecaps.models.relations.encoders import mlp
from scenecaps.models.relations.scene import Scene
from scenecaps.perception import colours, hub
from scenecaps.perception.features import patch_shares, pool_boxes
from scenecaps.perception.siglip import CHANNELS, pooler

CENTRE = 0.5  # of a box's sides. The middle of a box is mostly the object, and its corners mostly not.
_REGIONS = torch.tensor([[0, 0, 1, 0.4], [0, 0.6, 1, 1], [0.2, 0.2, 0.8, 0.8]])  # sky, ground and subject
_WHOLE = torch.tensor([[0.0, 0, 1, 1]])
SCALE = math.sqrt(CHANNELS)  # brings a unit vector's components near 1


class Architecture(Settings):
    width: PositiveInt = 512
    dropout: float = Field(default=0.3, ge=0, lt=1)
    label_encoder: str = hub.LABEL_ENCODER
    visual_encoder: str = hub.VISUAL_ENCODER
    # Pool a box with SigLIP's own head, and start each name and word of the setting from its text vector.
    text_aligned: bool = False

    @model_validator(mode="after")
    def _encoder_has_a_text_tower(self) -> Self:
        if self.text_aligned and self.visual_encoder.removesuffix(colours.SUFFIX) != hub.IMAGE_ENCODER:
            raise ValueError(f"text_aligned needs the visual_encoder {hub.IMAGE_ENCODER}")
        return self


class Output(Settings):
    min_score: float = Field(default=0.9, ge=0, le=1)
    max_of_an_object: PositiveInt = 1
    min_area: float = Field(default=0.0, ge=0, le=1)  # of the photo; a small box has no features of its own
    people: bool = True  # whether they get attributes
    # If given, the actions of COCO's classes, by class or broader word. An object gets at most one.
    actions: dict[Label, list[Label]] | None = None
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


def _pooled(grid: Tensor, boxes: Tensor, aligned: bool) -> Tensor:
    if not aligned:
        return pool_boxes(grid, boxes)
    shares, patches = patch_shares(grid, boxes), grid.flatten(0, 1)
    return torch.cat([SCALE * pooler()(patches[:, :CHANNELS], shares), shares @ patches[:, CHANNELS:]], dim=1)


def object_features(grid: Tensor, boxes: Tensor, aligned: bool) -> Tensor:
    """The features under each box and under its middle, [O, 2V]. Boxes are fractions of the photo, [O, 4]."""
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2).repeat(1, 2)
    return torch.cat(
        [_pooled(grid, boxes, aligned), pool_boxes(grid, centres + CENTRE * (boxes - centres))], dim=1
    )


def photo_features(grid: Tensor, aligned: bool) -> Tensor:
    """[3V]."""
    regions = pool_boxes(grid, _REGIONS)
    return (torch.cat([_pooled(grid, _WHOLE, aligned), regions[:2]]) if aligned else regions).flatten()


def objects_summary(scene: Scene) -> Tensor:
    """The labels' mean, [L], in which large objects count more and a crowd counts once."""
    boxes = scene.fractions()
    sizes = (boxes[:, 2:] - boxes[:, :2]).prod(dim=1).where(scene.has_box, 0.1) ** 0.25 + 1e-3
    same = (scene.label_vectors @ scene.label_vectors.T > 0.999).sum(dim=1).clamp(min=1)
    return nn.functional.normalize(sizes / same @ scene.label_vectors, dim=0)


class ObjectLogits(NamedTuple):
    attributes: Tensor  # [O, attributes]
    names: Tensor  # [O, names], over those of every class


class TextPrior(nn.Module):
    """What SigLIP says of each word without training, as a logit. A word without a vector gets none."""

    word_vectors: Tensor
    mean: Tensor

    def __init__(self, words: int) -> None:
        super().__init__()
        self.register_buffer("word_vectors", torch.zeros(words, CHANNELS))
        self.register_buffer("mean", torch.zeros(CHANNELS))  # of the training features
        self.gain = nn.Parameter(torch.full((words,), 2.0))

    def forward(self, features: Tensor) -> Tensor:
        return self.gain * ((features[:, :CHANNELS].to(self.mean.device) - self.mean) @ self.word_vectors.T)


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
        self.name_prior = TextPrior(len(settings.names)) if network.text_aligned else None
        self.setting_prior = TextPrior(len(settings.setting)) if network.text_aligned else None

    def of_objects(self, features: Tensor, labels: Tensor) -> ObjectLogits:
        """From `object_features` and unit label vectors."""
        hidden = self.hidden(self._inputs(features, labels))
        names = self.names(hidden) if self.names else hidden[:, :0]
        return ObjectLogits(
            self.output(hidden), names + self.name_prior(features) if self.name_prior else names
        )

    def of_photos(self, features: Tensor, summaries: Tensor) -> Tensor:
        """The setting's logits, [B, words], from `photo_features`, or zeros, and `objects_summary`."""
        logits = self.setting(self.place(self._inputs(features, summaries)))
        if not self.setting_prior:
            return logits
        return logits + self.setting_prior(features) * features.any(dim=1, keepdim=True).to(logits.device)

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
