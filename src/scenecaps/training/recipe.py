"""Recipes: TOML files that say what to train, on what, and how. docs/training.md lists the keys."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, ValidationError

from scenecaps.captions import settings as captions
from scenecaps.errors import ScenecapsError, explain
from scenecaps.formats.files import open_text
from scenecaps.model_folder import Settings
from scenecaps.relations import settings as relations
from scenecaps.relations.losses import LossSettings

Share = Annotated[float, Field(ge=0, le=1)]


class Source(Settings):
    """A file of examples. Paths start at the data folder."""

    path: str
    format: Literal["records", "vrd", "coco-lines"] = "records"
    photos: str | None = None
    only: str | None = None  # a list of the image ids to take
    exclude: list[str] = []  # lists of image ids to leave out


class Data(Settings):
    train: list[Source] = Field(min_length=1)
    validation: list[Source] = []
    # This share of the training images, chosen by their ids, is held out for validation.
    validation_share: float = Field(default=0.0, ge=0, lt=1)


class Schedule(Settings):
    epochs: PositiveInt
    batch_size: PositiveInt
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)
    warmup_share: Share = 0.05
    max_gradient_norm: float = Field(default=5.0, gt=0)
    bf16: bool = False  # used only where the hardware has it
    seed: int = Field(default=0, ge=0, lt=2**31)
    checkpoint_steps: PositiveInt = 500


class Sampling(Settings):
    """Which pairs a relation model sees of each image, and how they are disturbed."""

    max_pairs: PositiveInt = 1024
    max_related_pairs: PositiveInt = 256
    drop_photo: Share = 0.3
    drop_boxes: Share = 0.1
    drop_label: Share = 0.0
    label_noise: float = Field(default=0.0, ge=0)
    mirror: bool = False


class _Recipe(Settings):
    format: Literal["scenecaps-recipe/1"]
    data: Data
    training: Schedule


class RelationRecipe(_Recipe):
    part: Literal["relations"]
    network: relations.Architecture = relations.Architecture()
    loss: LossSettings = LossSettings()
    sampling: Sampling = Sampling()
    output: relations.Output = relations.Output()
    # A list of further labels, such as the detector's, whose vectors are stored with the weights.
    extra_labels: str | None = None


class CaptionSampling(Settings):
    """Which captions the captioner learns from, and how their graphs are made and disturbed."""

    min_word_count: PositiveInt = 6
    max_words: PositiveInt = 16
    # Give the graphs the relations of the output folder's relation model, or else of the shipped one.
    predict_relations: bool = False
    drop_boxes: Share = 0.1
    drop_relations: Share = 0.1


class CaptionRecipe(_Recipe):
    part: Literal["captions"]
    network: captions.Architecture = captions.Architecture()
    assembly: captions.Assembly = captions.Assembly()
    search: captions.Search = captions.Search()
    sampling: CaptionSampling = CaptionSampling()


Recipe = RelationRecipe | CaptionRecipe


def read_recipe(path: Path) -> Recipe:
    with open_text(path) as text:
        content = text.read()
    try:
        table = tomllib.loads(content)
        if table.get("part") not in ("relations", "captions"):
            raise ScenecapsError(f'{path}: a recipe needs part = "relations" or part = "captions"')
        return (RelationRecipe if table["part"] == "relations" else CaptionRecipe).model_validate(table)
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise ScenecapsError(f"{path}: {explain(error)}") from error
