"""The graphs that a captioner trains on: a data set's objects, with what the other models add."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from scenecaps.core.graph import SceneGraph
from scenecaps.language.parsing.labels import with_labels
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.limits import Limits
from scenecaps.pretrained.detector import PROPOSAL_SCORE
from scenecaps.training.cache import with_predictions
from scenecaps.training.captions.graph_noise import with_borrowed_words, with_detector_mistakes
from scenecaps.training.data import Sample, with_detections
from scenecaps.training.holdout import FOLDS, fold_folder, fold_of
from scenecaps.training.parses import parses_of
from scenecaps.training.recipe import CaptionRecipe

logger = logging.getLogger(__name__)


class Example(NamedTuple):
    graph: SceneGraph  # with its references
    photo: Path | None
    parsed: Sequence[SceneGraph] = ()  # the text graph of each reference, if the recipe needs them


def captioned_graphs(
    samples: Sequence[Sample], recipe: CaptionRecipe, out: Path, device: torch.device, *, training: bool
) -> list[Example]:
    """The predicting models are those of `out`, or else the shipped ones."""
    parses = _parses(samples, recipe) if training else {}
    kept = [sample for sample in samples if sample.graph.references]
    detected = with_detections(kept, device, recipe.assembly.min_object_score or PROPOSAL_SCORE)
    kept = [replace(sample, graph=_detected(sample)) for sample in detected]
    kept = [sample for sample in kept if any(item.label for item in sample.graph.objects)]
    if len(kept) < len(samples):
        logger.info("%d images lack objects or captions and are left out", len(samples) - len(kept))
    kept += [sample for sample in kept if training and sample.photo] * (recipe.sampling.photo_repeats - 1)
    graphs, photos = [sample.graph for sample in kept], [sample.photo for sample in kept]
    boxed = [place for place, graph in enumerate(graphs) if not (recipe.network.copy_head and is_text(graph))]
    seen = [graphs[place] for place in boxed]
    if training and recipe.detector_noise:
        seen = with_detector_mistakes(seen, recipe.detector_noise)
    if recipe.sampling.predicted_parts:
        seen = _predicted(seen, [photos[place] for place in boxed], recipe, out, device, training)
    for place, graph in zip(boxed, seen, strict=True):
        graphs[place] = graph
    examples = [
        Example(graph, photo, parses.get(tuple(graph.references or ()), ()))
        for graph, photo in zip(graphs, photos, strict=True)
    ]
    if training and recipe.sampling.borrow_words:
        return list(
            _borrowing(kept, examples, recipe.sampling.borrow_words, AttributePredictor.load(out, device))
        )
    return examples


def is_text(graph: SceneGraph) -> bool:
    """A graph without boxes, as FACTUAL's, explains its caption as it is."""
    return bool(graph.objects) and not any(item.box for item in graph.objects)


def _parses(samples: Sequence[Sample], recipe: CaptionRecipe) -> dict[tuple[str, ...], list[SceneGraph]]:
    def is_needed(sample: Sample) -> bool:
        borrows = recipe.sampling.borrow_words and not sample.photo and len(sample.graph.references or []) > 1
        return bool(borrows or (recipe.sampling.parsed and not is_text(sample.graph)))

    graphs = [sample.graph for sample in samples if is_needed(sample)]
    return {
        tuple(graph.references or ()): parsed for graph, parsed in zip(graphs, parses_of(graphs), strict=True)
    }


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
    samples: Sequence[Sample], examples: Sequence[Example], share: float, model: AttributePredictor
) -> Iterator[Example]:
    """An image without a photo gives two graphs. Each takes words from the captions that the other learns."""
    names, words = {name for _, name in model.settings.names}, set(model.settings.attributes)
    for number, (sample, (graph, photo, parsed)) in enumerate(zip(samples, examples, strict=True)):
        texts, rng = graph.references or [], random.Random(f"borrow {number}")
        if photo or len(parsed) < 2 or rng.random() >= share:
            yield Example(graph, photo, parsed)
            continue
        halves = (slice(0, None, 2), slice(1, None, 2))
        for own, other in (halves, halves[::-1]):
            labelled = with_labels(
                sample.graph.model_copy(update={"references": texts[other]}), parsed[other]
            )
            learned = graph.model_copy(update={"references": texts[own]})
            yield Example(with_borrowed_words(learned, labelled, names, words, rng), None, parsed[own])


def _detected(sample: Sample) -> SceneGraph:
    if sample.detections is None:
        return sample.graph
    objects = [item.model_copy(update={"id": number}) for number, item in enumerate(sample.detections)]
    return sample.graph.model_copy(update={"objects": objects, "relations": []})
