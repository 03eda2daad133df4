"""The graphs that a captioner trains on: a data set's objects, with what the other models add."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from scenecaps.core.graph import SceneGraph
from scenecaps.language.parsing.labels import with_labels
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.models.captions.assembly import CaptionGraph, assemble
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.limits import Limits
from scenecaps.perception.detector import PROPOSAL_SCORE
from scenecaps.training.cache import FeatureCache, with_predictions
from scenecaps.training.captions.graph_noise import with_borrowed_words, with_detector_mistakes
from scenecaps.training.data import Sample, with_detections
from scenecaps.training.holdout import FOLDS, fold_folder, fold_of
from scenecaps.training.parses import parses_of
from scenecaps.training.recipe import CaptionRecipe

logger = logging.getLogger(__name__)

Captioned = list[tuple[CaptionGraph, list[str]]]  # each graph with its references


def captioned_graphs(
    samples: Sequence[Sample], recipe: CaptionRecipe, out: Path, device: torch.device, *, training: bool
) -> Captioned:
    """The predicting models are those of `out`, or else the shipped ones."""
    kept = [sample for sample in samples if sample.graph.references]
    detected = with_detections(kept, device, recipe.assembly.min_object_score or PROPOSAL_SCORE)
    kept = [replace(sample, graph=_detected(sample)) for sample in detected]
    kept = [sample for sample in kept if any(item.label for item in sample.graph.objects)]
    if len(kept) < len(samples):
        logger.info("%d images lack objects or captions and are left out", len(samples) - len(kept))
    graphs, photos = [sample.graph for sample in kept], [sample.photo for sample in kept]
    if training and recipe.detector_noise:
        graphs = with_detector_mistakes(graphs, recipe.detector_noise)
    if recipe.sampling.predicted_parts:
        graphs = _predicted(graphs, photos, recipe, out, device, training)
    pictured = list(zip(graphs, photos, strict=True))
    if training and recipe.sampling.borrow_words:
        pictured = list(
            _borrowing(kept, graphs, recipe.sampling.borrow_words, AttributePredictor.load(out, device))
        )
    features = FeatureCache(recipe.network.visual_encoder, device)
    pictured = [(graph, photo if recipe.network.global_feature else None) for graph, photo in pictured]
    features.fill([photo for _, photo in pictured if photo])
    assembled = (
        (assemble(graph, recipe.assembly, features.grid(photo) if photo else None), graph.references or [])
        for graph, photo in pictured
    )
    return [(graph, references) for graph, references in assembled if graph.nodes]


def _predicted(
    graphs: list[SceneGraph],
    photos: list[Path | None],
    recipe: CaptionRecipe,
    out: Path,
    device: torch.device,
    training: bool,
) -> list[SceneGraph]:
    """A model is too sure of the images that it learned from, so one that did not is used if there is one."""
    found = list(graphs)
    for fold in range(FOLDS):
        places = [place for place, graph in enumerate(graphs) if fold_of(graph) == fold]
        first = fold_folder(out, fold) if training else None
        models = GraphModels.load(
            out, device, recipe.sampling.predicted_parts, first, Limits.of(recipe.assembly)
        )
        predicted = with_predictions(
            [graphs[at] for at in places], [photos[at] for at in places], models, device
        )
        for place, graph in zip(places, predicted, strict=True):
            found[place] = graph
    return found


def _borrowing(
    samples: Sequence[Sample], graphs: Sequence[SceneGraph], share: float, model: AttributePredictor
) -> Iterator[tuple[SceneGraph, Path | None]]:
    """An image without a photo gives two graphs. Each takes words from the captions that the other learns."""
    names, words = {name for _, name in model.settings.names}, set(model.settings.attributes)
    blind = [one.graph for one in samples if not one.photo and len(one.graph.references or []) > 1]
    parses = parses_of(blind)
    for number, (sample, graph) in enumerate(zip(samples, graphs, strict=True)):
        texts, rng = graph.references or [], random.Random(f"borrow {number}")
        parsed = next(parses) if not sample.photo and len(texts) > 1 else []
        if not parsed or rng.random() >= share:
            yield graph, sample.photo
            continue
        halves = (slice(0, None, 2), slice(1, None, 2))
        for own, other in (halves, halves[::-1]):
            labelled = with_labels(
                sample.graph.model_copy(update={"references": texts[other]}), parsed[other]
            )
            learned = graph.model_copy(update={"references": texts[own]})
            yield with_borrowed_words(learned, labelled, names, words, rng), None


def _detected(sample: Sample) -> SceneGraph:
    if sample.detections is None:
        return sample.graph
    objects = [item.model_copy(update={"id": number}) for number, item in enumerate(sample.detections)]
    return sample.graph.model_copy(update={"objects": objects, "relations": []})
