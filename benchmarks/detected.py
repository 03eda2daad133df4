"""`describe`'s graphs from the training cache, so that benchmarks share one pass over the photos."""

from collections.abc import Sequence
from pathlib import Path

import torch

from scenecaps.core.graph import SceneGraph, confidence
from scenecaps.pretrained.detector import MIN_SCORE, distinct_objects
from scenecaps.pretrained.quality import Quality
from scenecaps.training.cache import FOR_TRAINING, DetectionCache

CPU = torch.device("cpu")


def proposed(photos: Sequence[Path], quality: Quality = FOR_TRAINING) -> list[SceneGraph]:
    """All of the detector's proposals."""
    return list(map(DetectionCache(CPU, quality).record, photos))


def detected(photos: Sequence[Path], quality: Quality = FOR_TRAINING) -> list[SceneGraph]:
    """The objects that `describe` keeps."""
    graphs = proposed(photos, quality)
    for graph in graphs:
        graph.objects = distinct_objects([item for item in graph.objects if confidence(item) > MIN_SCORE])
    return graphs
