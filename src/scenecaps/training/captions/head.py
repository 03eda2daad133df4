"""All that training needs to know of a head. Each reads graphs into a form of its own."""

import random
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from scenecaps.core.graph import SceneGraph
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.search import Plan, Problem
from scenecaps.models.captions.settings import CaptionSettings

Graph = TypeVar("Graph")
Words = list[str]


class Image(NamedTuple, Generic[Graph]):
    graph: Graph
    references: list[str]
    parsed: Sequence[SceneGraph] = ()  # the text graph of each reference, if the recipe needs them


class Pair(NamedTuple, Generic[Graph]):
    graph: Graph
    caption: str
    parsed: SceneGraph | None = None


class Head(Protocol[Graph]):
    settings: CaptionSettings
    network: Sg2Caps

    def pairs(self, images: Sequence[Image[Graph]]) -> list[Pair[Graph]]:
        """The examples of cross-entropy."""

    def batches(self, pairs: Sequence[Any], size: int, rng: random.Random, /) -> list[Sequence[Any]]: ...

    def targets(
        self, pairs: Sequence[Pair[Graph]], rngs: Sequence[random.Random], training: bool
    ) -> tuple[Sequence[np.ndarray], list[Sequence[int]]]:
        """The network's inputs, and the steps that each caption teaches. Training disturbs them."""

    def problems(
        self, images: Sequence[Image[Graph]], rngs: Sequence[random.Random]
    ) -> tuple[Sequence[np.ndarray], list[Problem[Any]], list[list[Words]]]:
        """Disturbed, for sampling: the network's inputs, and each image's search and references."""

    def references(self, image: Image[Graph]) -> list[Words]:
        """As the reward reads them."""

    def said(self, problem: Problem[Any], plan: Plan) -> tuple[Words, float] | None:
        """A sample's words, and how many of its parts are expected to be false. None earns nothing."""

    def texts(self, graphs: Sequence[Graph]) -> list[str]:
        """What the search writes."""
