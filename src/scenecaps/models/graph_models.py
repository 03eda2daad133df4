"""The models that add to a graph's objects: interactions, relations and attributes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.relabelling import labelled_by_kind
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.interactions.predictor import InteractionPredictor
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.model_folder import has_part
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.taught.words import TaughtWords
from scenecaps.pretrained import colours
from scenecaps.pretrained.devices import Device
from scenecaps.pretrained.encoders import Grids

GraphPart = Literal["relations", "interactions", "attributes"]

# Raise it with any change to how predictions are selected, or training reuses the old rules' cached graphs.
SELECTION_VERSION = 5
NOTHING_TAUGHT = TaughtWords()


@dataclass(frozen=True)
class GraphModels:
    relations: RelationPredictor | None = None
    interactions: InteractionPredictor | None = None
    attributes: AttributePredictor | None = None
    limits: Limits = USUAL
    taught: TaughtWords = NOTHING_TAUGHT  # `add_predictions` leaves them out

    @classmethod
    def load(
        cls,
        folder: Path | None,
        device: Device,
        parts: Collection[GraphPart] = get_args(GraphPart),
        first: Path | None = None,
        limits: Limits = USUAL,
    ) -> Self:
        """Each part comes from `first` if that has it."""
        where = {part: first if first and has_part(first, part) else folder for part in parts}
        return cls(
            RelationPredictor.load(where["relations"], device) if "relations" in parts else None,
            InteractionPredictor.load(where["interactions"], device) if "interactions" in parts else None,
            AttributePredictor.load(where["attributes"], device) if "attributes" in parts else None,
            limits,
            TaughtWords.load(folder, parts),
        )

    @property
    def fingerprints(self) -> list[str]:
        models = (self.relations, self.interactions, self.attributes)
        return [*(model.fingerprint for model in models if model), *self.taught.fingerprints]

    @property
    def visual_encoders(self) -> set[str]:
        models = (self.relations, self.interactions, self.attributes)
        return {one.settings.network.visual_encoder for one in models if one and one.settings.visual_size}

    @property
    def pretrained(self) -> set[str]:
        """The networks behind the visual encoders."""
        return {name.removesuffix(colours.SUFFIX) for name in self.visual_encoders}

    @property
    def vocabularies(self) -> tuple[set[str], set[str]]:
        """The predicates and the attributes that the models can write."""
        predicates, attributes = set(), set(self.attributes.settings.attributes if self.attributes else ())
        if self.relations:
            wording = self.relations.settings.output.wording
            predicates |= {wording.get(name, name) for name in self.relations.settings.predicates}
        if self.interactions:
            predicates |= {words for words, _ in self.interactions.settings.edges}
            attributes |= {words for words, _ in self.interactions.settings.attributes}
        return predicates, attributes

    def add_predictions(
        self,
        graphs: Sequence[SceneGraph],
        photos: Sequence[Grids | None],
        *,
        rename: bool = False,
    ) -> None:
        """Change the graphs in place. A triplet that two models find stands once, as an interaction.

        With `rename`, a detector's class gives way to a finer label.
        """
        with labelled_by_kind(graphs):
            self._add_predictions(graphs, photos, rename)

    def _add_predictions(
        self, graphs: Sequence[SceneGraph], photos: Sequence[Grids | None], rename: bool
    ) -> None:
        if self.attributes and self.attributes.settings.setting:
            for graph, grid in zip(graphs, grids_for(self.attributes, photos), strict=True):
                self.attributes.add_setting(graph, grid)
        photos = [photo if _has_box(graph) else None for graph, photo in zip(graphs, photos, strict=True)]
        # CAPSGG leaves alone the pairs that it is shown as joined.
        shown = [graph.model_copy(update={"relations": list(graph.relations)}) for graph in graphs]
        if self.interactions:
            actions = self.interactions.actions_of_all(
                graphs, grids_for(self.interactions, photos), self.limits
            )
            for graph, found in zip(graphs, actions, strict=True):
                found.add_to(graph)
            shown = shown if self.interactions.settings.output.keep_relations else list(graphs)
        if self.relations:
            relations = self.relations.relations_of_all(shown, grids_for(self.relations, photos), self.limits)
            for graph, edges in zip(graphs, relations, strict=True):
                said = {(edge.subject, plain_label(edge.predicate), edge.object) for edge in graph.relations}
                graph.relations += [
                    edge for edge in edges if (edge.subject, edge.predicate, edge.object) not in said
                ]
        if self.attributes:
            for graph, grid in zip(graphs, grids_for(self.attributes, photos), strict=True):
                if grid is not None:
                    self.attributes.describe_objects(graph, grid, rename=rename)


def grids_for(
    model: RelationPredictor | InteractionPredictor | AttributePredictor | Captioner,
    photos: Iterable[Grids | None],
) -> list[np.ndarray | None]:
    settings = model.settings
    return [
        photo(settings.network.visual_encoder) if photo and settings.visual_size else None for photo in photos
    ]


def _has_box(graph: SceneGraph) -> bool:
    return any(item.box for item in graph.objects)
