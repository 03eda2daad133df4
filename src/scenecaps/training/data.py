"""A recipe's data, read into scene graphs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, SceneObject, plain_label
from scenecaps.core.progress import track
from scenecaps.evaluation.metrics.triplets import Triplet, triplet_types
from scenecaps.formats import registry
from scenecaps.formats.common.fields import typed_id
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.detections import DetectionFile, rescaled
from scenecaps.language.parsing.labels import with_labels
from scenecaps.language.parsing.records import as_seen, as_text_graphs, with_attributes
from scenecaps.photos.pixels import load_photo
from scenecaps.photos.places import photo_of
from scenecaps.pretrained.detector import PROPOSAL_SCORE
from scenecaps.pretrained.quality import Quality
from scenecaps.training.cache import FOR_TRAINING, DetectionCache
from scenecaps.training.holdout import has_object, held_out_types, lot
from scenecaps.training.parses import parses_of
from scenecaps.training.predicates import unify_predicates
from scenecaps.training.recipe import Data, Source
from scenecaps.training.staging import staged, text_triplets

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    graph: SceneGraph
    photo: Path | None = None
    detections: list[SceneObject] | None = None
    needs_detector: bool = False
    weight: float = 1.0
    is_staged: bool = False  # its labels are not those of its photo


def read_data(data: Data, folder: Path, *, finds_photos: bool = False) -> tuple[list[Sample], list[Sample]]:
    """The training samples and the validation samples.

    With `finds_photos`, records without a folder of photos get them as a library's do.
    """
    validation = [sample for source in data.validation for sample in read_source(source, folder)]
    sources = [(source.staged, read_source(source, folder, finds_photos)) for source in data.train]
    samples = [sample for is_staged, some in sources if not is_staged for sample in some]
    texts = [sample.graph for is_staged, some in sources if is_staged for sample in some]
    if data.predicates:
        unify_predicates(
            [*(sample.graph for sample in (*samples, *validation)), *texts],
            data.predicates,
            data.other_predicates,
        )
    graphs = (sample.graph for sample in samples)
    unseen = held_out_types(graphs, data.held_out_triplets) if data.held_out_triplets else set()

    def is_unseen(triplet: Triplet) -> bool:
        return triplet in unseen or has_object(triplet, data.held_out_objects)

    train: list[Sample] = []
    for sample in samples:
        drawn = data.validation_share and lot(_name(sample.graph)) < data.validation_share
        triplets = triplet_types(sample.graph) if unseen or data.held_out_objects else ()
        (validation if drawn or any(map(is_unseen, triplets)) else train).append(sample)
    if data.other_predicates:  # a model is measured on its own predicates
        unify_predicates([sample.graph for sample in validation], data.predicates)
    plays = staged([one for one in text_triplets(texts) if not is_unseen(one)], [one.graph for one in train])
    return [
        *train,
        *(Sample(graph, train[place].photo, is_staged=True) for place, graph in plays),
    ], validation


def read_source(source: Source, folder: Path, finds_photos: bool = False) -> list[Sample]:
    path = folder / source.path
    if source.optional and not path.exists():
        logger.warning("%s: is not there, so the run goes without it", path)
        return []
    photos = folder / source.photos if source.photos is not None else None
    if photos and not photos.is_dir():
        raise ScenecapsError(f"{photos}: no such folder of photos")
    files = {"instances": source.instances, "verbs": source.verbs}
    options = {option: folder / name for option, name in files.items() if name}
    checks_sizes = source.reader_name in ("vg150", "visual-genome")
    options |= {"photos": photos} if photos and checks_sizes else {}
    graphs = list(registry.read(path, source.reader_name, split=source.split, **options))
    is_library = finds_photos and source.reader_name == "records"
    graphs = [graph for graph in graphs if not (is_library and graph.error)]
    excluded = {image_id for name in source.exclude for image_id in _read_ids(folder / name)}
    only = _read_ids(folder / source.only) if source.only else None
    detector = source.detections == "detector"
    found = DetectionFile(folder / source.detections) if source.detections and not detector else None
    names = {plain_label(old): new for old, new in source.rename.items()}
    samples = []
    for graph in graphs:
        drawn = source.share == 1 or lot(_name(graph)[::-1]) < source.share  # unlike validation's lot
        if drawn and not _ids(graph) & excluded and (only is None or _ids(graph) & only):
            photo = _find_photo(graph, photos) if photos else None
            photo = photo_of(graph, path) if is_library and not photos else photo
            _complete(graph, photo, names)
            detections = found.objects_of(graph) if found else None
            samples.append(Sample(graph, photo, detections, detector, source.weight))
    if found:
        found.warn_of_missing_images()
    if detector and not any(sample.photo for sample in samples):
        raise ScenecapsError(f'{path}: detections = "detector" needs photos, and none was found')
    pictured = sum(sample.photo is not None for sample in samples)
    with_photo = f", {pictured:,} with a photo" if photos or is_library else ""
    logger.info("%s: %s of %s images%s", path, f"{len(samples):,}", f"{len(graphs):,}", with_photo)
    return _parsed(samples, source.parse) if source.parse else samples


def _parsed(samples: list[Sample], into: str) -> list[Sample]:
    if into in ("attributes", "labels") and any(sample.photo for sample in samples):
        samples = [sample for sample in samples if sample.photo]  # parsing takes time
    parses = zip(samples, parses_of([sample.graph for sample in samples]), strict=True)
    if into in ("sentences", "graphs"):
        texts = (graph for sample, parsed in parses for graph in as_text_graphs(sample.graph, parsed))
        return [Sample(graph if into == "sentences" else as_seen(graph)) for graph in texts]
    if into == "relations":
        related = ((sample, with_labels(sample.graph, parsed).relations) for sample, parsed in parses)
        return [
            replace(sample, graph=sample.graph.model_copy(update={"relations": edges}))
            for sample, edges in related
            if edges
        ]
    add = with_labels if into == "labels" else with_attributes
    return [replace(sample, graph=add(sample.graph, parsed)) for sample, parsed in parses]


def with_detections(
    samples: Sequence[Sample],
    device: torch.device,
    min_score: float = PROPOSAL_SCORE,
    quality: Quality = FOR_TRAINING,
) -> list[Sample]:
    """Run the detector on the photos whose source asks for it."""
    cache = DetectionCache(device, quality, min_score)
    completed = list(samples)
    waiting = [(place, one.photo) for place, one in enumerate(samples) if one.needs_detector and one.photo]
    for place, photo in track(waiting, "Detections"):
        found = cache.record(photo)
        objects = rescaled(found.objects, found.size, samples[place].graph.size)
        completed[place] = replace(samples[place], detections=objects)
    return completed


def _complete(graph: SceneGraph, photo: Path | None, names: Mapping[str, str]) -> None:
    """Rename the labels, and take a missing size from the photo, as `relate` does."""
    for item in graph.objects if names else []:
        item.label = names.get(plain_label(item.label or ""), item.label)
    if photo and graph.image and graph.size is None:
        graph.image.width, graph.image.height = load_photo(photo).size


def _canonical(image_id: object) -> str:
    """COCO's ids are written with and without leading zeros."""
    return str(image_id).lstrip("0")


def _read_ids(path: Path) -> set[str]:
    return {_canonical(typed_id(line)) for line in read_lines(path)}


def _ids(graph: SceneGraph) -> set[str]:
    """Every name that a list may know this image by."""
    names = (getattr(graph.image, field, None) for field in ("id", "coco_id", "path"))
    return {_canonical(name) for name in names if name is not None}


def _name(graph: SceneGraph) -> str:
    return min(_ids(graph), default=None) or graph.to_json()


def _find_photo(graph: SceneGraph, folder: Path) -> Path | None:
    if graph.image is None:
        return None
    coco_id = getattr(graph.image, "coco_id", graph.image.id)
    names = (graph.image.path, coco_id and f"{coco_id:0>12}.jpg")
    return next((folder / name for name in names if name and (folder / name).is_file()), None)
