"""What a relation model is made of. Defaults follow the paper; recipes choose smaller sizes."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from scenecaps.models.calibration import Calibration
from scenecaps.models.model_folder import Label, Settings
from scenecaps.pretrained import hub

Task = Literal["predcls", "sgcls", "sgdet"]
StreamName = Literal["visual", "text", "position"]


class Encoders(Settings):
    """The encoders of objects and pairs, which the interaction model has too."""

    streams: list[StreamName] = Field(default=["visual", "text", "position"], min_length=1)
    label_encoder: str = hub.LABEL_ENCODER
    visual_encoder: str = hub.IMAGE_ENCODER
    entity_width: PositiveInt = 512
    entity_layers: PositiveInt = 4
    entity_heads: PositiveInt = 8
    entity_inner_width: PositiveInt = 2048
    position_width: PositiveInt = 128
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


class Architecture(Encoders):
    # "capsules" are the paper's, one for each predicate. "open" ones are made from its label vector.
    head: Literal["capsules", "open", "softmax", "frequency"] = "capsules"
    predicate_width: PositiveInt = 96  # of the code through which a label vector becomes a capsule
    predicate_noise: float = Field(default=0.3, ge=0)  # on that vector in training, so that its like work too
    concatenate_streams: bool = False  # one set of primary capsules for all streams: the paper's Table 4
    glove: str | None = None  # a file of word vectors that takes the label encoder's place
    primary_capsules: PositiveInt = 16
    primary_size: PositiveInt = 8
    capsule_size: PositiveInt = 16
    broader_share: float = Field(default=0.0, ge=0, lt=1)  # of a label's vector, from its broader words

    @model_validator(mode="after")
    def _broader_words_are_stored(self) -> Self:
        if self.broader_share and (self.glove or self.label_encoder != hub.LABEL_ENCODER):
            raise ValueError("broader_share needs the default label_encoder")
        return self


class Output(Settings):
    """How capsules become the relations that people see."""

    # "foreground" multiplies a capsule's length by 1 minus the background capsule's.
    # "softmax" takes one over the lengths, which is probably what the paper's Figure 4 shows.
    scoring: Literal["length", "foreground", "softmax"] = "length"
    # Not in the paper. A predicate with n training examples weighs (1 + rare_count / n) ** rare_power,
    # scaled to at most 1, and the scores of triplets that occur in training are multiplied by seen_factor.
    rare_count: PositiveInt = 300
    rare_power: float = Field(default=0.0, ge=0, le=1)
    seen_factor: float = Field(default=1.0, gt=0, le=1)
    # Not in the paper: this share of each value comes from a second pass without the labels, in which
    # a triplet that training never saw is like any other.
    blind_share: float = Field(default=0.0, ge=0, le=1)
    min_score: float = Field(default=0.3, ge=0, le=1)
    # Captions and action labels seldom say that a cup is on a table, so a model of them scores that too low.
    # Where the subject is not a person, the score is raised to this power.
    thing_power: float = Field(default=1.0, gt=0, le=1)
    # If given, the power for a person and a thing outside COCO's classes. Other pairs with such a thing get
    # none, as the tagger's boxes are loose.
    strange_power: float | None = Field(default=None, gt=0, le=1)
    bystanders: bool = True  # whether people in the background get relations; see bystanders.py
    # The words shown for a predicate. An empty string hides it.
    wording: dict[Label, Label] = {}
    # Predicates, as shown, that need touching boxes, and that an object takes from one subject only.
    needs_contact: list[Label] = []
    one_subject: list[Label] = []
    one_object: list[Label] = []  # those that a subject does to one object only: nobody rides two horses


class Protocol(Settings):
    """The three switches of T-CAR's unified protocol, which has them all off."""

    overlap: bool = False  # only pairs whose boxes overlap are trained on and scored
    validation_set: bool = True  # the recipe's validation data is used; a model stores whether there was any
    frequency_bias: bool = False  # scores are multiplied by P(predicate | the two labels)


class RelationSettings(Settings):
    network: Architecture
    output: Output
    protocol: Protocol
    predicates: list[str]  # capsule k + 1 stands for predicates[k]; capsule 0 is the background
    classes: list[str]  # the labels that the entity encoder can predict
    labels: list[str]  # the labels whose vectors are stored with the weights
    label_size: PositiveInt
    visual_size: PositiveInt | None  # None for a model that never saw a photo
    triplet_types: NonNegativeInt  # rows of the table of training counts
    calibration: dict[str, Calibration] = {}  # of the scores that are shown; thresholds come before it
