"""Photo to graph to caption."""

import logging
import os
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

from PIL import Image
from torch import Tensor

from scenecaps import model_folder
from scenecaps.captions.captioner import Captioner
from scenecaps.errors import ScenecapsError
from scenecaps.graph import Caption, ImageInfo, SceneGraph
from scenecaps.perception import hub
from scenecaps.perception.detector import Detector, TransformersDetector, distinct_objects
from scenecaps.perception.features import VisualEncoder
from scenecaps.perception.photos import PhotoSource, find_photo, load_photo
from scenecaps.relations.predictor import RelationPredictor

logger = logging.getLogger(__name__)

MAX_OBJECTS = 500  # the relation model scores every ordered pair
MAX_BEAM_SIZE = 50


class Describer:
    """The loaded models. `scenecaps.load()` makes one. No method changes the graph that it is given."""

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        device: str = "cpu",
        detector: str | PathLike[str] | None = None,
        beam_size: int | None = None,
    ) -> None:
        if beam_size is not None and not 1 <= beam_size <= MAX_BEAM_SIZE:
            raise ScenecapsError(f"the beam size is from 1 to {MAX_BEAM_SIZE}, not {beam_size}")
        folder = None if model is None else Path(model)
        if folder:
            model_folder.check_folder(folder)
        self._device = model_folder.resolve_device(device)
        self._detector_name = os.fspath(detector or hub.DETECTOR)
        self._relations = RelationPredictor.load(folder, self._device)
        self._captioner = Captioner.load(folder, self._device)
        self._beam_size = beam_size or self._captioner.settings.search.beam_size
        parts = [
            self._relations.fingerprint,
            self._captioner.fingerprint,
            self._detector_name,
            self._beam_size,
        ]
        self._fingerprint = model_folder.digest(parts)[:8]

    def describe(self, photo: PhotoSource) -> SceneGraph:
        """The graph and caption of a path, a file's bytes, a PIL image or an RGB array."""
        image = load_photo(photo)
        path = os.fspath(photo) if isinstance(photo, str | PathLike) else None
        graph = SceneGraph(
            image=ImageInfo(path=path, width=image.width, height=image.height),
            objects=distinct_objects(self._detector.detect(image)),
        )
        graph.relations = self._relations.relations(graph, self._features(graph, image))
        return self.caption(graph)

    def relate(
        self,
        graph: SceneGraph,
        photo: PhotoSource | None = None,
        *,
        photos: str | PathLike[str] | None = None,
        top: int | None = None,
        all_predicates: bool = False,
    ) -> SceneGraph:
        """Keep the graph's objects and whatever has no score, and predict the rest afresh.

        Args:
            graph: objects with labels, and boxes if they are known.
            photo: the graph's photo. The default is the file that `graph.image.path` names.
            photos: the folder that a relative `graph.image.path` starts from.
            top: for benchmarks; give only the relation model's best triplets, with no threshold or clean-up.
            all_predicates: with `top`, let a pair have several predicates.
        """
        if (top is not None and top < 1) or (all_predicates and top is None):
            raise ScenecapsError("`top` must be at least 1, and `all_predicates` needs it")
        related = self._checked_copy(graph)
        if len(related.objects) > MAX_OBJECTS:
            raise ScenecapsError(
                f"the graph has {len(related.objects)} objects, and the limit is {MAX_OBJECTS}"
            )
        require_labels(related)
        related.relations = [edge for edge in related.relations if edge.score is None]
        related.setting = [tag for tag in related.setting if tag.score is None]
        for item in related.objects:
            item.attributes = [tag for tag in item.attributes if tag.score is None]

        image = load_photo(photo) if photo is not None else self._named_photo(related, photos)
        if image and related.size is None:
            size = {"width": image.width, "height": image.height}
            related.image = (related.image or ImageInfo()).model_copy(update=size)
        grid = self._features(related, image) if image else None
        if top is not None:
            related.relations = self._relations.top(related, grid, top, all_predicates=all_predicates)
            related.caption = None
            return related
        related.relations += self._relations.relations(related, grid)
        # A caption that the record had must not outlive the graph that it was written from.
        return self.caption(related) if related.caption else related

    def caption(self, graph: SceneGraph) -> SceneGraph:
        """The graph with a new caption, written from the graph alone."""
        return self.caption_all([graph])[0]

    def caption_all(self, graphs: Sequence[SceneGraph]) -> list[SceneGraph]:
        """`caption` for a batch, which is faster and gives the same captions."""
        copies = [self._checked_copy(graph) for graph in graphs]
        for graph in copies:
            require_labels(graph)
        for graph, text in zip(copies, self._captioner.captions(copies, self._beam_size), strict=True):
            graph.caption = Caption(text=text)
        return copies

    def _checked_copy(self, graph: SceneGraph) -> SceneGraph:
        copy = SceneGraph.from_record(graph)  # a program may have edited it since it was made
        copy.model = self._fingerprint
        return copy

    def _needs_photo(self, graph: SceneGraph) -> bool:
        return (
            bool(self._relations.settings.visual_size)
            and sum(item.box is not None for item in graph.objects) > 1
        )

    def _named_photo(self, graph: SceneGraph, folder: str | PathLike[str] | None) -> Image.Image | None:
        lacks_size = graph.size is None and any(item.box for item in graph.objects)
        if not (graph.image and graph.image.path and (lacks_size or self._needs_photo(graph))):
            return None
        try:
            return load_photo(find_photo(graph.image.path, Path(folder) if folder else None))
        except ScenecapsError as error:
            logger.warning("%s; going on without the photo", error)
            return None

    def _features(self, graph: SceneGraph, image: Image.Image) -> Tensor | None:
        return self._visual_encoder.encode(image) if self._needs_photo(graph) else None

    @cached_property
    def _detector(self) -> Detector:
        if hub.cached_folder(self._detector_name) is None:
            # Fetch all at once, so that no later run needs the network.
            network = self._relations.settings.network
            hub.download(self._detector_name, network.visual_encoder, network.label_encoder)
        return TransformersDetector(self._detector_name, self._device)

    @cached_property
    def _visual_encoder(self) -> VisualEncoder:
        return VisualEncoder(self._relations.settings.network.visual_encoder, self._device)


def require_labels(graph: SceneGraph) -> None:
    for item in graph.objects:
        if item.label is None:
            raise ScenecapsError(f"object {item.id} has no label")
