"""Photo to graph to caption."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

import torch

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject
from scenecaps.core.threads import batched, map_ahead
from scenecaps.formats.detections import rescaled
from scenecaps.language.names import make_neutral
from scenecaps.models import model_folder
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.graph_models import GraphModels, grids_for
from scenecaps.models.relations.settings import Task
from scenecaps.perception import hub
from scenecaps.perception.detector import distinct_objects, proposals
from scenecaps.perception.eyes import Eyes
from scenecaps.perception.features import Grids
from scenecaps.perception.photos import Photo, PhotoSource, find_photo, open_photo
from scenecaps.perception.quality import QUALITIES, QualityName

logger = logging.getLogger(__name__)

MAX_OBJECTS = 500  # the relation model scores every ordered pair
MAX_BEAM_SIZE = 50
MAX_THREADS = 4  # more photos at once gain nothing, since Python runs one thread at a time
GPU_BATCH = 32


class Describer:
    """The loaded models. `scenecaps.load()` makes one. No method changes the graph that it is given."""

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        device: str = "auto",
        detector: str | PathLike[str] | None = None,
        beam_size: int | None = None,
        quality: QualityName = "balanced",
        neutral: bool = False,
    ) -> None:
        if quality not in QUALITIES:
            raise ScenecapsError(f"the quality is one of {', '.join(QUALITIES)}, not {quality!r}")
        if beam_size is not None and not 1 <= beam_size <= MAX_BEAM_SIZE:
            raise ScenecapsError(f"the beam size is from 1 to {MAX_BEAM_SIZE}, not {beam_size}")
        folder = None if model is None else Path(model)
        if folder:
            model_folder.check_folder(folder)
        self._device = model_folder.resolve_device(device)
        detector = os.fspath(detector or hub.DETECTOR)
        self._quality = QUALITIES[quality]
        # Another detector chooses its own input size.
        self._short_side = (self._quality if detector == hub.DETECTOR else QUALITIES["best"]).short_side
        self._models = GraphModels.load(folder, self._device)
        assert self._models.relations
        self._relations = self._models.relations
        pretrained = [*sorted(self._models.pretrained), self._relations.settings.network.label_encoder]
        self._eyes = Eyes(detector, pretrained, self._device, self._quality)
        self._captioner = Captioner.load(folder, self._device, neutral=neutral)
        self._neutral = neutral
        self._captioner.expect(*self._models.vocabularies)
        self._beam_size = beam_size or self._captioner.settings.search.beam_size
        sources = [
            *self._models.fingerprints,
            self._captioner.fingerprint,
            detector,
            self._beam_size,
            quality,
        ]
        self._fingerprint = model_folder.digest([*sources, neutral])[:8]

    @property
    def fingerprint(self) -> str:
        """The `model` field of the records that it writes."""
        return self._fingerprint

    @property
    def vocabulary(self) -> dict[str, list[str]]:
        """The objects, predicates, attributes and setting that the captioner has learned. Others work too."""
        return self._captioner.vocabulary

    def warm_up(self) -> None:
        """Fetch, compile and load the pretrained models now, and not at the first photo."""
        _ = self._eyes.detector, [self._eyes.encoder(name) for name in self._models.pretrained]

    def describe(self, photo: PhotoSource) -> SceneGraph:
        """The graph and caption of a path, a file's bytes, a PIL image or an RGB array."""
        return self._described([_path_of(photo)], [open_photo(photo, self._short_side)])[0]

    def describe_all(self, photos: Iterable[PhotoSource]) -> Iterator[SceneGraph]:
        """`describe` for any number of photos, in order and faster. A bad photo gives an error record."""
        if self._device.type != "cpu":
            batch_size, threads = GPU_BATCH, 2
        else:
            batch_size, threads = 1, min(torch.get_num_threads(), MAX_THREADS) if self._quality.rounded else 1
        for graphs in map_ahead(self._described_or_failed, batched(photos, batch_size), threads):
            yield from graphs

    def _described_or_failed(self, sources: Sequence[PhotoSource]) -> list[SceneGraph]:
        def attempt(source: PhotoSource) -> Photo | SceneGraph:
            try:
                return open_photo(source, self._short_side)
            except ScenecapsError as error:
                return SceneGraph(image=ImageInfo(path=_path_of(source)), objects=[], error=str(error))

        opened = list(map_ahead(attempt, sources, MAX_THREADS) if sources[1:] else map(attempt, sources))
        photos = [one for one in opened if isinstance(one, Photo)]
        paths = [_path_of(path) for path, one in zip(sources, opened, strict=True) if isinstance(one, Photo)]
        described = iter(self._described(paths, photos) if photos else [])
        return [next(described) if isinstance(one, Photo) else one for one in opened]

    def _described(self, paths: Sequence[str | None], photos: Sequence[Photo]) -> list[SceneGraph]:
        graphs = [
            SceneGraph(
                image=ImageInfo(path=path, width=photo.size[0], height=photo.size[1]),
                objects=distinct_objects(found),
            )
            for path, photo, found in zip(paths, photos, self._eyes.detector.detect(photos), strict=True)
        ]
        grids = self._eyes.grids([photo.image for photo in photos])
        self._models.add_predictions(graphs, grids, rename=True)
        for graph, photo in zip(graphs, photos, strict=True):
            if not graph.objects and photo.image.getcolors(maxcolors=1):
                graph.setting = []  # a blank picture looks like the sky
        return self._captioned(graphs, grids)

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
        _check_size(related)

        detect = task == "sgdet" and detections is None
        task = task or _task_of(related)
        image = self._photo(related, photo, photos, detect, only_relations=top is not None)
        if image and related.size is None:
            size = {"width": image.size[0], "height": image.size[1]}
            related.image = (related.image or ImageInfo()).model_copy(update=size)
        if image and detect:
            related.objects = rescaled(proposals(self._eyes.detector, image), image.size, related.size)
        grids = self._grids(image)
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
        images = (self._photo_if_readable(graph, photos) if reads_photo else None for graph in graphs)
        return self._captioned(graphs, map(self._grids, images))

    def _captioned(self, graphs: Sequence[SceneGraph], photos: Iterable[Grids | None]) -> list[SceneGraph]:
        copies = [self._checked_copy(graph) for graph in graphs]
        for graph in copies:
            _check_size(graph)
            if item := _unlabelled(graph):
                raise ScenecapsError(f"object {item.id} has no label; `relate` gives it one from the photo")
        captions = self._captioner.captions(copies, grids_for(self._captioner, photos), self._beam_size)
        for graph, caption in zip(copies, captions, strict=True):
            graph.caption = caption
        return copies

    def _checked_copy(self, graph: SceneGraph) -> SceneGraph:
        copy = SceneGraph.from_record(graph)  # a program may have edited it since it was made
        copy.model = self._fingerprint
        if self._neutral:
            make_neutral(copy)
        return copy

    def _photo(
        self,
        graph: SceneGraph,
        given: PhotoSource | None,
        folder: str | PathLike[str] | None,
        detect: bool,
        only_relations: bool,
    ) -> Photo | None:
        """Relations can do without the photo. Finding objects and labelling boxes cannot."""
        need = "SGDet needs the photo" if detect else None
        if item := _unlabelled(graph):
            if not self._relations.settings.classes:
                raise ScenecapsError(
                    f'object {item.id} has no label, and this model was not trained with task = "sgcls"'
                )
            need = f"object {item.id} has no label, and labelling it needs the photo"
        if given is not None:
            return open_photo(given, self._short_side)
        path = graph.image and graph.image.path
        if need and not path:
            raise ScenecapsError(f"{need}, but the record has no image.path")
        if not need:
            models = GraphModels(self._relations) if only_relations else self._models
            enough = 2 if only_relations else 1  # boxes; an attribute or an action needs only one
            boxes = sum(item.box is not None for item in graph.objects)
            wanted = (boxes and graph.size is None) or (models.visual_encoders and boxes >= enough)
            return self._photo_if_readable(graph, folder) if wanted else None
        try:
            return open_photo(find_photo(path or "", Path(folder) if folder else None), self._short_side)
        except ScenecapsError as error:
            raise ScenecapsError(f"{need}: {error}") from error

    def _photo_if_readable(self, graph: SceneGraph, folder: str | PathLike[str] | None) -> Photo | None:
        if not (graph.image and graph.image.path):
            return None
        try:
            return open_photo(
                find_photo(graph.image.path, Path(folder) if folder else None), self._short_side
            )
        except ScenecapsError as error:
            logger.warning("%s; going on without the photo", error)
            return None

    def _grids(self, photo: Photo | None) -> Grids | None:
        return self._eyes.grids([photo.image])[0] if photo else None


def _path_of(photo: PhotoSource) -> str | None:
    return os.fspath(photo) if isinstance(photo, str | PathLike) else None


def _check_size(graph: SceneGraph) -> None:
    if len(graph.objects) > MAX_OBJECTS:
        raise ScenecapsError(f"the graph has {len(graph.objects):,} objects, and the limit is {MAX_OBJECTS}")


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
