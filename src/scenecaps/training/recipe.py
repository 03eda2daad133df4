"""Recipes: TOML files that say what to train, on what, and how. docs/training.md introduces them."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, PositiveInt, ValidationError, model_validator

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.formats.common.files import open_text
from scenecaps.formats.registry import ALIASES, READERS, format_name
from scenecaps.models.attributes import settings as attributes
from scenecaps.models.captions import settings as captions
from scenecaps.models.graph_models import GraphPart
from scenecaps.models.interactions import settings as interactions
from scenecaps.models.model_folder import PARTS, Label, Settings
from scenecaps.models.relations import settings as relations
from scenecaps.models.relations.losses import LossSettings

Share = Annotated[float, Field(ge=0, le=1)]
# Version 0.1 took these too. A stored recipe keeps its spelling, since its checkpoint holds a digest of it.
_STORED_FORMATS = {
    **dict.fromkeys(("record", "jsonl", "scenecaps"), "records"),
    **dict.fromkeys(("coco-instances", "coco-captions"), "coco"),
    **dict.fromkeys(("ppdm", "hoi", "hoi-json"), "qpic"),
    **dict.fromkeys(("custom-predictions", "scene-graph-benchmark"), "custom-prediction"),
    "openpsg": "psg",
    "coco-caption-results": "caption-results",
}


class Source(Settings):
    """A file of examples. Paths start at the data folder."""

    path: str
    format: str = "records"
    split: str | None = None  # for a format that holds all splits in one file
    instances: str | None = None  # COCO's objects, for a format that leaves the boxes to it
    verbs: str | None = None  # as the option of `convert`
    photos: str | None = None  # the folder of the photos
    detections: str | None = None  # "detector", or a file of records
    only: str | None = None  # a list of the image ids to take
    exclude: list[str] = []  # lists of image ids to leave out
    optional: bool = False  # it is left out, with a warning, where its file is not there
    share: float = Field(default=1.0, gt=0, le=1)  # of the images, chosen by their ids
    # Parse the references: into a graph each, or into what they say of the boxes.
    parse: Literal["sentences", "graphs", "attributes", "relations", "labels"] | None = None
    weight: float = Field(default=1.0, gt=0)  # of each image, in the loss of an attribute model
    staged: bool = False  # act its triplets out in the other sources' images; see staging.py
    rename: dict[str, str] = {}  # object labels, to give several data sets one vocabulary

    @property
    def reader_name(self) -> str:
        return format_name(self.format, READERS, ALIASES | _STORED_FORMATS)

    @model_validator(mode="after")
    def _format_is_known(self) -> Self:
        try:
            reader = READERS[self.reader_name]
        except ScenecapsError as error:
            raise ValueError(str(error)) from error
        for option in ("instances", "verbs"):
            if getattr(self, option) and option not in reader.options:
                raise ValueError(f"`{option}` does not go with the format {self.format}")
        if "split" in reader.options and self.split is None:
            raise ValueError(f"a {self.format} file holds its test images too, so it needs a `split`")
        return self


class Data(Settings):
    train: list[Source] = Field(min_length=1)
    validation: list[Source] = []
    # This share of the training images, chosen by their ids, is held out for validation.
    validation_share: float = Field(default=0.0, ge=0, lt=1)
    # So is every image with one of this share of the rarer triplet types, which are then unseen.
    held_out_triplets: float = Field(default=0.0, ge=0, lt=1)
    # And every image in which one of these labels has a relation, so that these classes are unseen.
    held_out_objects: list[Label] = []
    # Also train a model on each half of the images, so that a captioner's graphs can be out of fold.
    folds: bool = False
    # If given, the only predicates, each with the data sets' other words for it.
    predicates: dict[Label, list[Label]] = {}
    # With those, an open head also learns from every other wording that the data has this often.
    other_predicates: PositiveInt | None = None


class Schedule(Settings):
    epochs: PositiveInt
    batch_size: PositiveInt
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)
    warmup_share: Share = 0.05  # of the run, during which the rate rises
    # The rate falls to a tenth at each of these shares of the run. Without any, it follows a cosine.
    rate_drops: list[Share] = []
    max_gradient_norm: float = Field(default=5.0, gt=0)
    bf16: bool = False  # used only where the hardware has it
    seed: int = Field(default=0, ge=0, lt=2**31)
    checkpoint_steps: PositiveInt = 500


class Disturbance(Settings):
    """What a step hides of an image, since a user's record may lack it, and how it changes the rest."""

    drop_photo: Share = 0.3
    drop_boxes: Share = 0.1
    drop_label: Share = 0.0
    label_noise: float = Field(default=0.0, ge=0)
    box_noise: float = Field(default=0.0, ge=0, le=0.25)  # of a box's extent, for each edge
    mirror: bool = False


class Sampling(Disturbance):
    """Which pairs a relation model sees of each image."""

    max_pairs: PositiveInt = 1024
    max_related_pairs: PositiveInt = 256
    max_background_pairs: PositiveInt = 1024


class InteractionSampling(Disturbance):
    detected: Share = 0.6  # how often a step sees an image's `detections` in place of its true boxes


class _Recipe(Settings):
    format: Literal["scenecaps-recipe/1"]
    data: Data
    training: Schedule


class _TunableRecipe(_Recipe):
    start_from: str | None = None  # "shipped", or a model folder in the data folder, to fine-tune

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if self.start_from and "network" in self.model_fields_set:
            raise ValueError("start_from keeps that model's network, so leave out [network]")
        return self


class _GraphRecipe(_TunableRecipe):
    """With `start_from`, the network stays as it is, and the data's words are taught beside it."""

    training: Schedule = Schedule(epochs=1, batch_size=1)  # never used: a run that needs one must give it

    @property
    def teaches(self) -> bool:
        return self.start_from is not None

    @model_validator(mode="after")
    def _has_schedule(self) -> Self:
        if not self.teaches and "training" not in self.model_fields_set:
            raise ValueError("training a network needs [training], with epochs and batch_size")
        return self


class RelationRecipe(_GraphRecipe):
    part: Literal["relations"]
    task: relations.Task = "predcls"
    protocol: relations.Protocol = relations.Protocol()
    network: relations.Architecture = relations.Architecture()
    loss: LossSettings = LossSettings()
    sampling: Sampling = Sampling()
    output: relations.Output = relations.Output()
    # A list of further labels, such as the detector's, whose vectors are stored with the weights.
    extra_labels: str | None = None
    retrain: bool = False  # with `start_from`: go on training the whole network

    @property
    def teaches(self) -> bool:
        """Only a network learns to label boxes, learns on detections or has folds."""
        return super().teaches and not (self.retrain or self.task != "predcls" or self.data.folds)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.retrain and not self.start_from:
            raise ValueError("retrain = true needs start_from")
        sources = [*self.data.train, *self.data.validation]
        if (self.task == "sgdet") != any(source.detections for source in sources):
            raise ValueError('task = "sgdet" and a source\'s `detections` need each other')
        if self.data.other_predicates and not (self.data.predicates and self.network.head == "open"):
            raise ValueError('other_predicates needs [data.predicates] and head = "open"')
        if self.task == "sgcls" and (
            self.network.head == "frequency" or "visual" not in self.network.streams
        ):
            raise ValueError('task = "sgcls" needs the visual stream, and a head other than "frequency"')
        return self


class InteractionRecipe(_GraphRecipe):
    part: Literal["interactions"]
    network: interactions.Architecture = interactions.Architecture()
    sampling: InteractionSampling = InteractionSampling()
    output: interactions.Output = interactions.Output()
    extra_labels: str | None = None


class AttributeSampling(Settings):
    """Which attributes are learned."""

    min_count: PositiveInt = 5
    only: list[Label] = []
    drop_photo: Share = 0.15  # so that the setting can be guessed from the objects alone
    drop_label: Share = 0.0  # so that a thing of any class gets attributes from its looks


class AttributeRecipe(_GraphRecipe):
    part: Literal["attributes"]
    network: attributes.Architecture = attributes.Architecture()
    sampling: AttributeSampling = AttributeSampling()
    output: attributes.Output = attributes.Output()


class CaptionSampling(Settings):
    """Which captions the captioner learns from, and how their graphs are made and disturbed."""

    min_word_count: PositiveInt = 6
    max_words: PositiveInt = 16
    # Add what the output folder's models predict, or else the shipped ones.
    predict_relations: bool = False
    predict_interactions: bool = False
    predict_attributes: bool = False
    drop_photo: Share = 0.1  # the global feature
    drop_boxes: Share = 0.1
    drop_relations: Share = 0.1
    # This share of the images without a photo take noisy words from their other captions.
    borrow_words: Share = 0.0
    edits: Share = 0.0  # of the examples have labels swapped, in graph and caption alike
    # With a copy head: this share of the captions come with the graph that is parsed from them.
    parsed: Share = 0.0
    typed: Share = 0.2  # of those graphs stay as a person would type them, with no box or score
    photo_repeats: PositiveInt = 1  # an image with a photo is taken this often, with other mistakes each time
    captions_an_image: PositiveInt = 5  # the most that an epoch takes

    @property
    def predicted_parts(self) -> list[GraphPart]:
        return [part for part in get_args(GraphPart) if getattr(self, f"predict_{part}")]


class DetectorNoise(Settings):
    """The mistakes that a detector makes on photos that it has not seen."""

    areas: list[Share]  # of the photo, in rising order
    found: list[Share]  # the share of the objects that it finds below, between and above those areas
    # For each true object that it finds: false ones of a class that the image lacks, and of one that it has.
    false_share: Share
    extra_share: Share
    clean_share: Share = 0.15  # of the images keep their true objects

    @model_validator(mode="after")
    def _one_share_a_range(self) -> Self:
        if len(self.found) != len(self.areas) + 1 or self.areas != sorted(self.areas):
            raise ValueError("`areas` must rise, and `found` needs one value more")
        return self


class CiderSchedule(Schedule):
    """Self-critical training, after cross-entropy. Its batch size counts images."""

    learning_rate: float = Field(default=5e-5, gt=0)
    samples: int = Field(default=5, ge=2)
    # Below 1 the samples are near what the search writes, so a short run is not spent on sharpening them.
    temperature: float = Field(default=1.0, gt=0)
    baseline: Literal["greedy", "mean"] = "greedy"  # "mean" of an image's other samples needs no search
    min_references: PositiveInt = 1
    # How far the weights go from the cross-entropy ones to these. Half way suits a short, noisy run.
    blend: Share = 1.0
    # With a copy head: what the reward loses for each told part, times the chance that it is false.
    doubt_cost: float = Field(default=0.05, ge=0)
    entropy_bonus: float = Field(default=0.0, ge=0)  # it keeps rarer steps in the samples


class CaptionRecipe(_TunableRecipe):
    part: Literal["captions"]
    network: captions.Architecture = captions.Architecture()
    assembly: captions.Assembly = captions.Assembly()
    search: captions.Search = captions.Search()
    sampling: CaptionSampling = CaptionSampling()
    detector_noise: DetectorNoise | None = None
    cider: CiderSchedule | None = None


GraphRecipe = RelationRecipe | InteractionRecipe | AttributeRecipe
Recipe = GraphRecipe | CaptionRecipe
_RECIPES: dict[str, type[Recipe]] = dict(zip(PARTS, get_args(Recipe), strict=True))


def read_recipe(path: Path) -> Recipe:
    with open_text(path) as text:
        content = text.read()
    try:
        table = tomllib.loads(content)
        if table.get("part") not in PARTS:
            raise ScenecapsError(f"{path}: a recipe needs part = one of {', '.join(map(json.dumps, PARTS))}")
        return _RECIPES[table["part"]].model_validate(table)
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise ScenecapsError(f"{path}: {explain(error)}") from error
