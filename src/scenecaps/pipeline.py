"""Photo to graph to caption."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import get_args

from PIL import Image
from torch import Tensor

from scenecaps import model_folder
from scenecaps.captions.captioner import Captioner
from scenecaps.errors import ScenecapsError
from scenecaps.formats.detections import rescaled
from scenecaps.graph import ImageInfo, SceneGraph, SceneObject
from scenecaps.graph_models import GraphModels, Grids, grids_for
from scenecaps.perception import hub
from scenecaps.perception.detector import Detector, TransformersDetector, distinct_objects, proposals
from scenecaps.perception.features import VisualEncoder
from scenecaps.perception.photos import PhotoSource, find_photo, load_photo
from scenecaps.relations.settings import Task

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
        self._models = GraphModels.load(folder, self._device)
        assert self._models.relations
        self._relations = self._models.relations
        self._visual_encoders: dict[str, VisualEncoder] = {}
        self._captioner = Captioner.load(folder, self._device)
        self._beam_size = beam_size or self._captioner.settings.search.beam_size
        sources = [
            *self._models.fingerprints,
            self._captioner.fingerprint,
            self._detector_name,
            self._beam_size,
        ]
        self._fingerprint = model_folder.digest(sources)[:8]

    def describe(self, photo: PhotoSource) -> SceneGraph:
        """The graph and caption of a path, a file's bytes, a PIL image or an RGB array."""
        image = load_photo(photo)
        path = os.fspath(photo) if isinstance(photo, str | PathLike) else None
        graph = SceneGraph(
            image=ImageInfo(path=path, width=image.width, height=image.height),
            objects=distinct_objects(self._detector.detect(image)),
        )
        grids = self._grids(image)
        self._models.add_predictions([graph], [grids])
        return self._captioned([graph], [grids])[0]

    def relate(
        self,
        graph: SceneGraph,
        photo: PhotoSource | None = None,
        *,
        photos: str | PathLike[str] | None = None,
        top: int | None = None,
        all_predicates: bool = False,
        all_interactions: bool = False,
        task: Task | None = None,
        detections: Sequence[SceneObject] | None = None,
    ) -> SceneGraph:
        """Keep the graph's objects and whatever has no score, and predict the rest afresh.

        Args:
            graph: objects with labels or boxes. A box without a label gets one from the photo.
            photo: the graph's photo. The default is the file that `graph.image.path` names.
            photos: the folder that a relative `graph.image.path` starts from.
            top: for benchmarks; give only the relation model's best triplets, with no threshold or clean-up.
            all_predicates: with `top`, let a pair have several predicates.
            all_interactions: for benchmarks; give only the best object for each person and verb, and every
                action without an object, with no threshold.
            task: for benchmarks; "sgcls" predicts every box's label too, and "sgdet" the objects.
            detections: for "sgdet", objects that take the place of the detector's.
        """
        _check_benchmark_options(top, all_predicates, all_interactions, task, detections)
        benchmark = top is not None or all_interactions
        related = self._checked_copy(graph)
        related.relations = [edge for edge in related.relations if edge.score is None and not benchmark]
        related.setting = [tag for tag in related.setting if tag.score is None]
        if task == "sgdet":
            related.objects = SceneGraph.from_record(SceneGraph(objects=list(detections or []))).objects
        for item in related.objects:
            item.attributes = [tag for tag in item.attributes if tag.score is None and not all_interactions]
            if task == "sgcls" and item.box:
                item.label = item.category = item.score = None
        if len(related.objects) > MAX_OBJECTS:
            raise ScenecapsError(
                f"the graph has {len(related.objects)} objects, and the limit is {MAX_OBJECTS}"
            )

        detect = task == "sgdet" and detections is None
        task = task or _task_of(related)
        image = self._photo(related, photo, photos, detect, only_relations=top is not None)
        if image and related.size is None:
            size = {"width": image.width, "height": image.height}
            related.image = (related.image or ImageInfo()).model_copy(update=size)
        if image and detect:
            related.objects = rescaled(proposals(self._detector, image), image.size, related.size)
        grids = self._grids(image) if image else None
        if _unlabelled(related) and (grid := grids_for(self._relations, [grids])[0]) is not None:
            self._relations.label_boxes(related, grid)
        if all_interactions:
            interactions = self._models.interactions
            assert interactions
            (actions,) = interactions.score_all([related], grids_for(interactions, [grids]))
            actions.add_to(related)
            return related.model_copy(update={"caption": None})
        if top is not None:
            (grid,) = grids_for(self._relations, [grids])
            related.relations = self._relations.top(related, grid, top, all_predicates=all_predicates)
            protocol = {"task": task, **self._relations.settings.protocol.model_dump()}
            return related.model_copy(update={"caption": None, "protocol": protocol})
        self._models.add_predictions([related], [grids])
        # A caption that the record had must not outlive the graph that it was written from.
        return self._captioned([related], [grids])[0] if related.caption else related

    def caption(self, graph: SceneGraph, *, photos: str | PathLike[str] | None = None) -> SceneGraph:
        """The graph with a new caption, written from the graph alone.

        Only a model with the global feature reads the photo too; `photos` is then as for `relate`.
        """
        return self.caption_all([graph], photos=photos)[0]

    def caption_all(
        self, graphs: Sequence[SceneGraph], *, photos: str | PathLike[str] | None = None
    ) -> list[SceneGraph]:
        """`caption` for a batch, which is faster and gives the same captions."""
        reads_photo = self._captioner.settings.visual_size
        images = (_photo_if_readable(graph, photos) if reads_photo else None for graph in graphs)
        return self._captioned(graphs, (self._grids(image) if image else None for image in images))

    def _captioned(self, graphs: Sequence[SceneGraph], photos: Iterable[Grids | None]) -> list[SceneGraph]:
        copies = [self._checked_copy(graph) for graph in graphs]
        for graph in copies:
            if item := _unlabelled(graph):
                raise ScenecapsError(f"object {item.id} has no label; `relate` gives it one from the photo")
        captions = self._captioner.captions(copies, grids_for(self._captioner, photos), self._beam_size)
        for graph, caption in zip(copies, captions, strict=True):
            graph.caption = caption
        return copies

    def _checked_copy(self, graph: SceneGraph) -> SceneGraph:
        copy = SceneGraph.from_record(graph)  # a program may have edited it since it was made
        copy.model = self._fingerprint
        return copy

    def _photo(
        self,
        graph: SceneGraph,
        given: PhotoSource | None,
        folder: str | PathLike[str] | None,
        detect: bool,
        only_relations: bool,
    ) -> Image.Image | None:
        """Relations can do without the photo. Finding objects and labelling boxes cannot."""
        need = "SGDet needs the photo" if detect else None
        if item := _unlabelled(graph):
            if not self._relations.settings.classes:
                raise ScenecapsError(
                    f'object {item.id} has no label, and this model was not trained with task = "sgcls"'
                )
            need = f"object {item.id} has no label, and labelling it needs the photo"
        if given is not None:
            return load_photo(given)
        path = graph.image and graph.image.path
        if need and not path:
            raise ScenecapsError(f"{need}, but the record has no image.path")
        if not need:
            models = GraphModels(self._relations) if only_relations else self._models
            enough = 2 if only_relations else 1  # boxes; an attribute or an action needs only one
            boxes = sum(item.box is not None for item in graph.objects)
            wanted = (boxes and graph.size is None) or (models.visual_encoders and boxes >= enough)
            return _photo_if_readable(graph, folder) if wanted else None
        try:
            return load_photo(find_photo(path or "", Path(folder) if folder else None))
        except ScenecapsError as error:
            raise ScenecapsError(f"{need}: {error}") from error

    def _grids(self, image: Image.Image) -> Grids:
        @cache
        def encode(name: str) -> Tensor:
            if name not in self._visual_encoders:
                self._visual_encoders[name] = VisualEncoder(name, self._device)
            return self._visual_encoders[name].encode(image)

        return encode

    @cached_property
    def _detector(self) -> Detector:
        if hub.cached_folder(self._detector_name) is None:
            # Fetch all at once, so that no later run needs the network.
            network = self._relations.settings.network
            hub.download(self._detector_name, *sorted(self._models.visual_encoders), network.label_encoder)
        return TransformersDetector(self._detector_name, self._device)


def _photo_if_readable(graph: SceneGraph, folder: str | PathLike[str] | None) -> Image.Image | None:
    if not (graph.image and graph.image.path):
        return None
    try:
        return load_photo(find_photo(graph.image.path, Path(folder) if folder else None))
    except ScenecapsError as error:
        logger.warning("%s; going on without the photo", error)
        return None


def _unlabelled(graph: SceneGraph) -> SceneObject | None:
    return next((item for item in graph.objects if item.label is None), None)


def _task_of(graph: SceneGraph) -> Task:
    if any(item.score is not None for item in graph.objects):
        return "sgdet"
    return "sgcls" if _unlabelled(graph) else "predcls"


def _check_benchmark_options(
    top: int | None,
    all_predicates: bool,
    all_interactions: bool,
    task: Task | None,
    detections: Sequence[SceneObject] | None,
) -> None:
    if (top is not None and top < 1) or (top is None and (all_predicates or (task and not all_interactions))):
        raise ScenecapsError("`top` must be at least 1, and `all_predicates` and `task` need it")
    if top and all_interactions:
        raise ScenecapsError("`top` and `all_interactions` do not go together")
    if task not in (None, *get_args(Task)):
        raise ScenecapsError(f"the task is one of {', '.join(get_args(Task))}, not {task!r}")
    if detections is not None and task != "sgdet":
        raise ScenecapsError('`detections` needs task="sgdet"')
