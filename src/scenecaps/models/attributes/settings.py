"""What an attribute model is made of."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from scenecaps.models.calibration import Calibration
from scenecaps.models.model_folder import Label, Settings
from scenecaps.pretrained import colours, hub


class Architecture(Settings):
    width: PositiveInt = 512
    dropout: float = Field(default=0.3, ge=0, lt=1)
    label_encoder: str = hub.LABEL_ENCODER
    visual_encoder: str = hub.IMAGE_ENCODER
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
