"""All the parts loaded together, and the steps that the pipeline takes with them."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from os import PathLike
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import (
    Detail,
    ImageInfo,
    SceneGraph,
    SceneObject,
    confidence,
    has_own_caption,
    text_check,
)
from scenecaps.core.threads import HeadCount
from scenecaps.language.relabelling import make_neutral
from scenecaps.models import model_folder
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.choices import Choices
from scenecaps.models.fingerprints import fingerprint_of
from scenecaps.models.graph_models import GraphModels, grids_for
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.review import still_open
from scenecaps.perception import hub
from scenecaps.perception.detector import distinct_objects
from scenecaps.perception.devices import cpu_threads, resolve_device
from scenecaps.perception.eyes import Eyes
from scenecaps.perception.features import Grids
from scenecaps.perception.photos import Photo, PhotoSource, find_photo, open_photo
from scenecaps.perception.quality import QUALITIES, QualityName
from scenecaps.perception.sight import Sight
from scenecaps.perception.siglip import pooler
from scenecaps.perception.tagger import holds_no_things

logger = logging.getLogger(__name__)

MAX_OBJECTS = 500  # the relation model scores every ordered pair
MAX_BEAM_SIZE = 50
UNSURE_SCORE = 0.02  # such a box may still be that of a thing for which the detector has no class
Folder = str | PathLike[str] | None
Detections = tuple[list[SceneObject], list[SceneObject]]  # the sure objects, and the other boxes


class LoadedModels:
    def __init__(
        self,
        model: Folder = None,
        *,
        device: str = "auto",
        detector: Folder = None,
        beam_size: int | None = None,
        quality: QualityName = "balanced",
        neutral: bool = False,
        detail: Detail = "brief",
        words: Iterable[str] = (),
        min_score: float = 0.0,
    ) -> None:
        if quality not in QUALITIES:
            raise ScenecapsError(f"the quality is one of {', '.join(QUALITIES)}, not {quality!r}")
        if beam_size is not None and not 1 <= beam_size <= MAX_BEAM_SIZE:
            raise ScenecapsError(f"the beam size is from 1 to {MAX_BEAM_SIZE}, not {beam_size}")
        self._choices = Choices().changed(detail, words, min_score)
        folder = None if model is None else Path(model)
        if folder:
            model_folder.check_folder(folder)
        self._device = resolve_device(device)
        detector = os.fspath(detector or hub.DETECTOR)
        self._quality, self._neutral = QUALITIES[quality], neutral
        self._is_detr, self._at_work = detector == hub.DETECTOR, HeadCount()
        # Another detector chooses its own input size.
        self._short_side = (self._quality if self._is_detr else QUALITIES["best"]).short_side
        self._captioner = Captioner.load(folder, self._device, neutral=neutral)
        self._models = GraphModels.load(
            folder, self._device, limits=Limits.of(self._captioner.settings.assembly)
        )
        assert self._models.relations
        self._relations = self._models.relations
        self._encoders = sorted({*self._models.pretrained, hub.IMAGE_ENCODER})
        pretrained = [*self._encoders, self._relations.settings.network.label_encoder]
        self._eyes = Eyes(detector, pretrained, self._device, self._quality)
        # The objects' scores are fitted to the sure boxes of the default detector.
        self._rescores = self._is_detr and self._models.limits.min_object_score == USUAL.min_object_score
        self._beam_size = beam_size or self._captioner.settings.search.beam_size
        parts = [*self._models.fingerprints, self._captioner.fingerprint]
        self._fingerprint = partial(fingerprint_of, [*parts, detector, self._beam_size, quality, neutral])

    @property
    def fingerprint(self) -> str:
        """The `model` field of the records that it writes."""
        return self._fingerprint(self._choices)

    @property
    def vocabulary(self) -> dict[str, list[str]]:
        """The objects, predicates, attributes and setting that the captioner has learned. Others work too."""
        return self._captioner.vocabulary

    def warm_up(self) -> None:
        """Fetch, compile and load the pretrained models now, and not at the first photo."""
        _ = self._eyes.detector, self._eyes.words(self._choices.words), pooler()
        _ = list(map(self._eyes.encoder, self._encoders))

    def _seen(
        self, photos: Sequence[Photo], grids: Sequence[Grids], own_words: tuple[str, ...]
    ) -> list[tuple[Sight, Detections]]:
        """A photo on its own has the two networks run side by side. Among others, that is slower."""
        _ = self._eyes.detector  # it fetches all the models
        with self._at_work as workers, ThreadPoolExecutor(1) as beside:
            has_cores = workers == 1 and cpu_threads() > 1 and self._quality.rounded
            early = beside.submit(self._detections, photos) if has_cores else None
            sights = [Sight(grid(hub.IMAGE_ENCODER), self._eyes.words(own_words)) for grid in grids]
            # Another detector may be one for documents.
            wanted = [not (self._is_detr and holds_no_things(sight.whole)) for sight in sights]
            found = iter(
                compress(early.result(), wanted) if early else self._detections([*compress(photos, wanted)])
            )
        return [(sight, next(found) if one else ([], [])) for sight, one in zip(sights, wanted, strict=True)]

    def _detections(self, photos: Sequence[Photo]) -> list[Detections]:
        detector, (least, most, *_) = self._eyes.detector, self._models.limits
        least = min(least, detector.sure_score)
        return [
            (
                distinct_objects([item for item in objects if confidence(item) > least], most),
                [item for item in objects if confidence(item) <= least],
            )
            for objects in detector.detect(photos, min(least, UNSURE_SCORE))
        ]

    def _checked_copy(self, graph: SceneGraph) -> SceneGraph:
        copy = SceneGraph.from_record(graph)  # a program may have edited it since it was made
        if len(copy.objects) > MAX_OBJECTS:
            raise ScenecapsError(
                f"the graph has {len(copy.objects):,} objects, and the limit is {MAX_OBJECTS}"
            )
        copy.model = self.fingerprint
        if self._neutral:
            make_neutral(copy)
        return copy

    def _captioned(
        self,
        graphs: Sequence[SceneGraph],
        photos: Iterable[Grids | None],
        choices: Choices,
        rewrite: bool = False,
    ) -> list[SceneGraph]:
        copies = [self._checked_copy(graph) for graph in graphs]
        if item := next(filter(None, map(unlabelled, copies)), None):
            raise ScenecapsError(f"object {item.id} has no label; `relate` gives it one from the photo")
        captions = self._captioner.captions(
            copies, grids_for(self._captioner, photos), self._beam_size, choices.detail
        )
        for graph, caption in zip(copies, captions, strict=True):
            graph.model = self._fingerprint(choices)
            if rewrite or not has_own_caption(graph):
                graph.caption = caption.model_copy(update={"check": text_check(caption.text)})
            graph.review = still_open(graph)
        return copies

    def _caption_grids(self, graph: SceneGraph, folder: Folder) -> Grids | None:
        photo = self._photo_if_readable(graph, folder) if self._captioner.settings.visual_size else None
        return self._eyes.grids([photo.image])[0] if photo else None

    def _labelled(self, graph: SceneGraph, photo: Photo | None) -> Grids | None:
        """The photo's features. The graph gets the size and the labels that it lacks."""
        if photo is None:
            return None
        if graph.size is None:
            size = {"width": photo.size[0], "height": photo.size[1]}
            graph.image = (graph.image or ImageInfo()).model_copy(update=size)
        grids = self._eyes.grids([photo.image])[0]
        if unlabelled(graph) and (grid := grids_for(self._relations, [grids])[0]) is not None:
            self._relations.label_boxes(graph, grid)
        return grids

    def _photo(
        self,
        graph: SceneGraph,
        given: PhotoSource | None,
        folder: Folder,
        need: str | None = None,
        only_relations: bool = False,
    ) -> Photo | None:
        """Relations can do without the photo. Labelling boxes cannot, nor what `need` names."""
        if item := unlabelled(graph):
            if not self._relations.settings.classes:
                raise ScenecapsError(
                    f'object {item.id} has no label, and this model was not trained with task = "sgcls"'
                )
            need = f"object {item.id} has no label, and labelling it needs the photo"
        if given is not None:
            return open_photo(given, self._short_side)
        if not need:
            models = GraphModels(self._relations) if only_relations else self._models
            enough = 2 if only_relations else 1  # boxes; an attribute or an action needs only one
            boxes = sum(item.box is not None for item in graph.objects)
            wanted = (boxes and graph.size is None) or (models.visual_encoders and boxes >= enough)
            return self._photo_if_readable(graph, folder) if wanted else None
        if not (graph.image and graph.image.path):
            raise ScenecapsError(f"{need}, but the record has no image.path")
        try:
            return self._open_named(graph.image.path, folder)
        except ScenecapsError as error:
            raise ScenecapsError(f"{need}: {error}") from error

    def _photo_if_readable(self, graph: SceneGraph, folder: Folder) -> Photo | None:
        try:
            return self._open_named(graph.image.path, folder) if graph.image and graph.image.path else None
        except ScenecapsError as error:
            logger.warning("%s; going on without the photo", error)
            return None

    def _open_named(self, path: str, folder: Folder) -> Photo:
        return open_photo(find_photo(path, Path(folder) if folder else None), self._short_side)


def unlabelled(graph: SceneGraph) -> SceneObject | None:
    return next((item for item in graph.objects if item.label is None), None)
