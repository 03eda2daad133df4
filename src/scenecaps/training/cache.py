"""What frozen models compute for training, kept on disk so that it is computed once."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import safetensors.numpy
from PIL import Image

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.core.progress import track
from scenecaps.formats.common.writing import replacing
from scenecaps.formats.records import read_records, write_records
from scenecaps.models.graph_models import SELECTION_VERSION, GraphModels
from scenecaps.models.model_folder import digest
from scenecaps.photos.pixels import open_photo
from scenecaps.pretrained import colours, detector, encoders, hub
from scenecaps.pretrained.devices import Device
from scenecaps.pretrained.networks import COMPILED_VERSION
from scenecaps.pretrained.quality import QUALITIES, Quality

GRAPHS_A_FILE, GRAPHS_AT_ONCE = 2000, 100
FOR_TRAINING = Quality(480, rounded=False)


def _content_hash(photo: Path) -> str:
    try:
        return hashlib.sha256(photo.read_bytes()).hexdigest()
    except OSError as error:
        raise ScenecapsError(f"{photo}: {explain(error)}") from error


class DetectionCache:
    """One record of the default detector's proposals a photo, named by the photo's content."""

    def __init__(
        self,
        device: Device,
        quality: Quality = FOR_TRAINING,
        min_score: float = detector.PROPOSAL_SCORE,
    ) -> None:
        self._device, self._quality, self._min_score = device, quality, min_score
        settings = [hub.DETECTOR, self._quality.short_side, min_score, detector.MAX_PROPOSALS]
        settings += [COMPILED_VERSION] * self._quality.rounded
        self._folder = cache_folder() / "detections" / digest(settings)[:16]

    @cached_property
    def _detector(self) -> detector.Detector:
        return detector.Detr(self._device, self._quality)

    def record(self, photo: Path) -> SceneGraph:
        file = self._folder / f"{_content_hash(photo)}.json"
        if not file.exists():
            image = open_photo(photo, self._quality.short_side)
            found = SceneGraph(
                image=ImageInfo(width=image.size[0], height=image.size[1]),
                objects=detector.proposals(self._detector, image, self._min_score),
            )
            with replacing(file, one_of_many=True) as scratch:
                scratch.write_text(found.to_json(), encoding="utf-8")
        return next(read_records(file))


class FeatureCache:
    """One file of patch features a photo, named by the photo's content."""

    def __init__(self, encoder: str, device: Device) -> None:
        self._name, self._device = encoder, device
        self._folder = (
            cache_folder() / "features" / digest([encoder, encoders.PATCHES, COMPILED_VERSION])[:16]
        )
        self._files: dict[Path, Path] = {}
        # The files of an encoder with colours hold only those, so that the rest is not computed twice.
        plain = encoder.removesuffix(colours.SUFFIX)
        self._plain = FeatureCache(plain, device) if plain != encoder else None

    @cached_property
    def _encoder(self) -> encoders.VisualEncoder:
        return encoders.VisualEncoder(self._name, self._device)

    def _encode(self, image: Image.Image) -> np.ndarray:
        if self._plain:
            return colours.colour_grid(
                image, *encoders.grid_shape(image, self._name.removesuffix(colours.SUFFIX))
            )
        return self._encoder.encode_all([image])[0]

    def fill(self, photos: Sequence[Path]) -> None:
        if self._plain:
            self._plain.fill(photos)
        for photo in track(photos, "Visual features"):
            file = self._files[photo] = self._folder / f"{_content_hash(photo)}.safetensors"
            if not file.exists():
                image = open_photo(photo, QUALITIES["balanced"].short_side).image
                grid = self._encode(image).astype(np.float16)
                with replacing(file, one_of_many=True) as scratch:
                    scratch.write_bytes(safetensors.numpy.save({"grid": grid}))

    def grid(self, photo: Path) -> np.ndarray:
        own = safetensors.numpy.load_file(self._files[photo])["grid"].astype(np.float32)
        return np.concatenate([self._plain.grid(photo), own], axis=2) if self._plain else own


def with_predictions(
    graphs: Sequence[SceneGraph], photos: Sequence[Path | None], models: GraphModels, device: Device
) -> list[SceneGraph]:
    """The graphs with what the models find from their labels, their boxes and their photos if any."""
    features = {name: FeatureCache(name, device) for name in models.visual_encoders}
    for cache in features.values():
        cache.fill(list(filter(None, photos)))

    def grid(photo: Path, encoder: str) -> np.ndarray:
        return features[encoder].grid(photo)

    completed: list[SceneGraph] = []
    for start in track(range(0, len(graphs), GRAPHS_A_FILE), "Graphs"):
        part, part_photos = graphs[start : start + GRAPHS_A_FILE], photos[start : start + GRAPHS_A_FILE]
        contents = [
            [graph.to_json() for graph in part],
            [photo and _content_hash(photo) for photo in part_photos],
        ]
        file = (
            cache_folder()
            / "graphs"
            / f"{digest([models.fingerprints, SELECTION_VERSION, models.limits, contents])}.jsonl"
        )
        if not file.exists():
            copies = [graph.model_copy(deep=True) for graph in part]
            grids = [partial(grid, photo) if photo else None for photo in part_photos]
            for first in range(0, len(copies), GRAPHS_AT_ONCE):
                models.add_predictions(
                    copies[first : first + GRAPHS_AT_ONCE], grids[first : first + GRAPHS_AT_ONCE], rename=True
                )
            write_records(copies, file)
        completed += read_records(file)
    return completed
