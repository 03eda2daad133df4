"""What objects are like, and where they are: attributes (SG2Caps, section 4.1), finer names and the setting.

Shapes: O objects, B photos, V channels of a visual feature and L of a label vector.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scenecaps.models.attributes.settings import AttributeSettings
from scenecaps.models.relations.encoders import mlp
from scenecaps.pretrained.siglip import CHANNELS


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

    def of_photos(self, features: Tensor, summaries: Tensor) -> tuple[Tensor]:
        """The setting's logits, [B, words], from `photo_features`, or zeros, and `objects_summary`."""
        logits = self.setting(self.place(self._inputs(features, summaries)))
        if not self.setting_prior:
            return (logits,)
        is_seen = features.abs().sum(dim=1, keepdim=True) > 0
        return (logits + self.setting_prior(features) * is_seen.to(logits.device),)

    def forward(
        self, objects: tuple[Tensor, Tensor], photos: tuple[Tensor, Tensor] | None
    ) -> tuple[ObjectLogits, Tensor | None]:
        return self.of_objects(*objects), self.of_photos(*photos)[0] if photos else None

    def _inputs(self, features: Tensor, labels: Tensor) -> Tensor:
        inputs = torch.cat([features, labels * math.sqrt(labels.shape[1])], dim=1)
        return self.dropout(inputs.to(self.label_vectors.device))


def _rarely_yes(width: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(width, outputs)
    nn.init.constant_(layer.bias, -math.log(outputs))
    return layer
