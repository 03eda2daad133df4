"""The graphs that a captioner trains on: a data set's objects, with what the other models add."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from scenecaps.captions.assembly import CaptionGraph, assemble
from scenecaps.graph import SceneGraph
from scenecaps.graph_models import GraphModels
from scenecaps.training.cache import FeatureCache, with_predictions
from scenecaps.training.data import Sample, with_detections
from scenecaps.training.recipe import CaptionRecipe

logger = logging.getLogger(__name__)

Captioned = list[tuple[CaptionGraph, list[str]]]  # each graph with its references


def captioned_graphs(
    samples: Sequence[Sample], recipe: CaptionRecipe, out: Path, device: torch.device
) -> Captioned:
    """The predicting models are those of `out`, or else the shipped ones."""
    kept = [sample for sample in samples if sample.graph.references]
    kept = [replace(sample, graph=_detected(sample)) for sample in with_detections(kept, device)]
    kept = [sample for sample in kept if any(item.label for item in sample.graph.objects)]
    graphs, photos = [sample.graph for sample in kept], [sample.photo for sample in kept]
    if parts := recipe.sampling.predicted_parts:
        graphs = with_predictions(graphs, photos, GraphModels.load(out, device, parts), device)
    features = FeatureCache(recipe.network.visual_encoder, device)
    photos = photos if recipe.network.global_feature else [None] * len(photos)
    features.fill(list(filter(None, photos)))
    assembled = [
        (assemble(graph, recipe.assembly, features.grid(photo) if photo else None), graph.references or [])
        for graph, photo in zip(graphs, photos, strict=True)
    ]
    captioned = [(graph, references) for graph, references in assembled if graph.nodes]
    if len(captioned) < len(samples):
        logger.info("%d images lack objects or captions and are left out", len(samples) - len(captioned))
    return captioned


def _detected(sample: Sample) -> SceneGraph:
    if sample.detections is None:
        return sample.graph
    objects = [item.model_copy(update={"id": number}) for number, item in enumerate(sample.detections)]
    return sample.graph.model_copy(update={"objects": objects, "relations": []})
