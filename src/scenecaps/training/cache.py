"""What frozen models compute for training, kept on disk so that it is computed once."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from scenecaps.errors import ScenecapsError, explain
from scenecaps.formats.files import replacing
from scenecaps.formats.records import read_records
from scenecaps.graph import ImageInfo, SceneGraph
from scenecaps.model_folder import digest
from scenecaps.perception import detector, features, hub
from scenecaps.perception.photos import load_photo
from scenecaps.perception.precision import has_bf16
from scenecaps.relations.predictor import RelationPredictor
from scenecaps.relations.selection import SELECTION_VERSION
from scenecaps.training.progress import track

GRAPHS_A_FILE = 2000


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SCENECAPS_CACHE") or home / "scenecaps")


def _content_hash(photo: Path) -> str:
    try:
        return hashlib.sha256(photo.read_bytes()).hexdigest()
    except OSError as error:
        raise ScenecapsError(f"{photo}: {explain(error)}") from error


class DetectionCache:
    """One record of the default detector's proposals a photo, named by the photo's content."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        settings = [hub.DETECTOR, detector.SHORT_SIDE, detector.PROPOSAL_SCORE, detector.MAX_PROPOSALS]
        self._folder = cache_folder() / "detections" / digest(settings)[:16]

    @cached_property
    def _detector(self) -> detector.Detector:
        return detector.TransformersDetector(hub.DETECTOR, self._device)

    def record(self, photo: Path) -> SceneGraph:
        file = self._folder / f"{_content_hash(photo)}.json"
        if not file.exists():
            image = load_photo(photo)
            found = SceneGraph(
                image=ImageInfo(width=image.width, height=image.height),
                objects=detector.proposals(self._detector, image),
            )
            with replacing(file) as scratch:
                scratch.write_text(found.to_json(), encoding="utf-8")
        return next(read_records(file))


class FeatureCache:
    """One file of patch features a photo, named by the photo's content."""

    def __init__(self, encoder: str, device: torch.device) -> None:
        self._name, self._device = encoder, device
        self._folder = cache_folder() / "features" / digest([encoder, features.PATCHES])[:16]
        self._files: dict[Path, Path] = {}

    @cached_property
    def _encoder(self) -> features.VisualEncoder:
        # bf16 is over twice as fast, and its features have a cosine of 0.999 or more with float32's.
        dtype = torch.bfloat16 if has_bf16(self._device) else torch.float32
        return features.VisualEncoder(self._name, self._device, dtype)

    def fill(self, photos: Sequence[Path]) -> None:
        for photo in track(photos, "Visual features"):
            file = self._files[photo] = self._folder / f"{_content_hash(photo)}.safetensors"
            if not file.exists():
                grid = self._encoder.encode(load_photo(photo)).half()
                with replacing(file) as scratch:
                    scratch.write_bytes(safetensors.torch.save({"grid": grid}))

    def grid(self, photo: Path) -> Tensor:
        return safetensors.torch.load_file(self._files[photo])["grid"].float()


def with_predicted_relations(graphs: Sequence[SceneGraph], predictor: RelationPredictor) -> list[SceneGraph]:
    """The graphs with the relations that the model finds from their labels and boxes."""
    related: list[SceneGraph] = []
    for start in track(range(0, len(graphs), GRAPHS_A_FILE), "Relations"):
        part = graphs[start : start + GRAPHS_A_FILE]
        key = digest([predictor.fingerprint, SELECTION_VERSION, [graph.to_json() for graph in part]])
        file = cache_folder() / "relations" / f"{key}.jsonl"
        if not file.exists():
            found = predictor.relations_of_all(part, [None] * len(part))
            records = [
                graph.model_copy(update={"relations": graph.relations + edges}).to_json()
                for graph, edges in zip(part, found, strict=True)
            ]
            with replacing(file) as scratch:
                scratch.write_text("\n".join(records) + "\n", encoding="utf-8")
        related += read_records(file)
    return related
