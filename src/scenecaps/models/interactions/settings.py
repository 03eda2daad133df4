"""What an interaction model is made of."""

from pydantic import Field, PositiveInt

from scenecaps.models.calibration import Calibration
from scenecaps.models.model_folder import Label, Settings
from scenecaps.models.relations.settings import Encoders

Verb = tuple[str, str | None]  # its words, and the role of its object


class Architecture(Encoders):
    head_width: PositiveInt = 256
    reads_scores: bool = False  # of the boxes, by which it can tell a repeated box from the first


class Output(Settings):
    """Which of the scored actions enter a graph."""

    min_person_score: float = Field(default=0.5, ge=0, le=1)
    min_score: float = Field(default=0.5, ge=0, le=1)
    min_attribute_score: float = Field(default=0.7, ge=0, le=1)
    hidden_attributes: list[Label] = []  # actions that say nothing without their object
    one_subject: list[Label] = []  # an object takes all of these verbs from the same person
    bystanders: bool = True  # whether people in the background get edges; see bystanders.py
    strange_objects: bool = True  # whether a thing of a class that it never saw can be an object
    # Whether CAPSGG's relation stays beside an interaction of the same two objects, as in the paper's union.
    keep_relations: bool = True


class InteractionSettings(Settings):
    network: Architecture
    output: Output
    edges: list[Verb]
    attributes: list[Verb]  # the actions that have no box for their object
    labels: list[str]
    label_size: PositiveInt
    visual_size: PositiveInt | None  # None for a model that never saw a photo
    calibration: dict[str, Calibration] = {}  # of the scores that are shown; thresholds come before it
