"""What a relation model is made of. Defaults follow the paper; recipes choose smaller sizes."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from scenecaps.model_folder import Settings
from scenecaps.perception import hub

Stream = Literal["visual", "text", "position"]


class Architecture(Settings):
    streams: list[Stream] = Field(default=["visual", "text", "position"], min_length=1)
    label_encoder: str = hub.LABEL_ENCODER
    visual_encoder: str = hub.VISUAL_ENCODER
    entity_width: PositiveInt = 512
    entity_layers: PositiveInt = 4
    entity_heads: PositiveInt = 8
    entity_inner_width: PositiveInt = 2048
    position_width: PositiveInt = 128
    primary_capsules: PositiveInt = 16
    primary_size: PositiveInt = 8
    capsule_size: PositiveInt = 16
    dropout: float = Field(default=0.1, ge=0, lt=1)
    # Not in the paper: the entity encoder reads labels too, and gives the text stream its context.
    label_context: bool = False
    # Not in the paper: the spatial encoder sees how far the boxes overlap, and offsets on a log scale.
    overlap_features: bool = False

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.entity_width % self.entity_heads:
            raise ValueError("entity_width must be a multiple of entity_heads")
        return self


class Output(Settings):
    """How capsules become the relations that people see."""

    # "foreground" multiplies a capsule's length by 1 minus the background capsule's.
    scoring: Literal["length", "foreground"] = "length"
    min_score: float = Field(default=0.3, ge=0, le=1)
    # The words shown for a predicate. An empty string hides it.
    wording: dict[str, str] = {}
    # Predicates, as shown, that need touching boxes, and that an object takes from one subject only.
    needs_contact: list[str] = []
    one_subject: list[str] = []


class RelationSettings(Settings):
    network: Architecture
    output: Output
    predicates: list[str]  # capsule k + 1 stands for predicates[k]; capsule 0 is the background
    labels: list[str]  # the labels whose vectors are stored with the weights
    label_size: PositiveInt
    visual_size: PositiveInt | None  # None for a model that never saw a photo
