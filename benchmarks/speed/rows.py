"""One timed pass over the photos. Each runs in a process of its own, so that its memory is its own."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from scenecaps.core.boxes import Corners

PEER = "stock pipeline"
Detection = tuple[str, float, Corners]


@dataclass
class Row:
    seconds: float = 0.0  # a photo, once the models are loaded
    megabytes: float = 0.0
    detections: list[list[Detection]] = field(default_factory=list)  # each photo's, with no threshold
    captions: list[str] = field(default_factory=list)
    stages: Counter[str] = field(default_factory=Counter)


def measure(name: str, photos: Sequence[Path], device: str, model: Path | None) -> Row:
    row = _peer(photos, device) if name == PEER else _scenecaps(name, photos, device, model)
    status = Path("/proc/self/status")  # unlike getrusage, it does not count the parent's peak
    peak = status.exists() and 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    row.megabytes = (peak or psutil.Process().memory_info().rss) / 1e6
    return row


def _peer(photos: Sequence[Path], device: str) -> Row:
    from transformers import pipeline

    from scenecaps.perception import hub

    hub.download(hub.DETECTOR)
    detect, row = pipeline("object-detection", str(hub.cached_folder(hub.DETECTOR)), device=device), Row()
    detect(str(photos[0]))
    start = time.perf_counter()
    for photo in photos:
        found = detect(str(photo), threshold=0.0)
        row.detections.append([(one["label"], one["score"], tuple(one["box"].values())) for one in found])
    row.seconds = (time.perf_counter() - start) / len(photos)
    return row


def _scenecaps(quality: str, photos: Sequence[Path], device: str, model: Path | None) -> Row:
    import scenecaps
    from scenecaps import pipeline
    from scenecaps.models.captions.captioner import Captioner
    from scenecaps.models.graph_models import GraphModels
    from scenecaps.perception import detector, features

    describer, row = scenecaps.load(model, device=device, quality=quality), Row()
    list(describer.describe_all(photos[: 1 if device == "cpu" else 64]))
    everything, detect = {}, detector.Detr.detect

    def detect_and_keep(
        self: Any, opened: Sequence[Any], min_score: float = detector.MIN_SCORE
    ) -> list[list[Any]]:
        found = detect(self, opened, min_score=0.0)
        for photo, objects in zip(opened, found, strict=True):
            everything[photo.image.info["path"]] = [(one.category, one.score, one.box) for one in objects]
        return [[one for one in objects if one.score > min_score] for objects in found]

    def open_and_name(path: Path, short_side: int, **options: Any) -> Any:
        photo = open_photo(path, short_side, **options)
        photo.image.info["path"] = path
        return photo

    open_photo = pipeline.open_photo
    pipeline.open_photo = _timed(open_and_name, "decoding", row)
    detector.Detr.detect = _timed(detect_and_keep, "detector", row)
    features.VisualEncoder.encode_all = _timed(features.VisualEncoder.encode_all, "features", row)
    GraphModels.add_predictions = _timed(GraphModels.add_predictions, "graph", row)
    Captioner.captions = _timed(Captioner.captions, "caption", row)
    start = time.perf_counter()
    row.captions = [graph.caption.text for graph in describer.describe_all(photos)]
    row.seconds = (time.perf_counter() - start) / len(photos)
    row.detections = [everything[photo] for photo in photos]
    return row


def _timed(function: Callable[..., Any], stage: str, row: Row) -> Callable[..., Any]:
    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds = time.perf_counter() - start
        row.stages[stage] += seconds
        return result

    return timed
