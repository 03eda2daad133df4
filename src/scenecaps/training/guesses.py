"""A model's guesses on labelled data, each with its score and whether the labels confirm it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from scenecaps.core.graph import INTERACTIONS, SceneGraph, confidence, plain_label
from scenecaps.language.actions import BOTH_WAYS
from scenecaps.language.phrases import is_action
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.models.interactions.predictor import InteractionPredictor
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample

MIN_GUESS = 0.02  # calibration is for the scores that may be shown, not for the many near zero
Predictor = RelationPredictor | InteractionPredictor | AttributePredictor
Guess = tuple[str, float, bool]  # its kind, its score, and whether it is right
Guesses = dict[str, tuple[Tensor, Tensor]]


def guesses_of(predictor: Predictor, samples: Iterable[Sample], features: FeatureCache) -> Guesses:
    """By kind, the scores and whether each is right. The objects are the true ones."""
    found: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for sample in samples:
        truth = sample.graph
        grid = features.grid(sample.photo) if sample.photo and predictor.settings.visual_size else None
        if isinstance(predictor, AttributePredictor):
            guesses = _descriptions(predictor, truth, grid)
        elif isinstance(predictor, InteractionPredictor):
            guesses = _actions(predictor, truth, grid)
        else:
            guesses = _relations(predictor, truth, grid)
        for kind, score, right in guesses:
            found[kind] += [(score, right)] * (score > MIN_GUESS)
    return {
        kind: (torch.tensor([score for score, _ in rows]), torch.tensor([right for _, right in rows]))
        for kind, rows in found.items()
        if rows
    }


def as_detected(graph: SceneGraph) -> SceneGraph:
    """The graph's boxes and their classes, and nothing else."""
    objects = [
        item.model_copy(update={"label": item.category or item.label or "object", "attributes": []})
        for item in graph.objects
    ]
    return SceneGraph(image=graph.image, objects=objects)


def _relations(predictor: RelationPredictor, truth: SceneGraph, grid: np.ndarray | None) -> Iterator[Guess]:
    """Most true relations have no label, so only the pairs that have one are judged."""
    wording = predictor.settings.output.wording
    said = defaultdict(list)
    for edge in truth.relations:
        words = wording.get(plain_label(edge.predicate), plain_label(edge.predicate))
        said[edge.subject, edge.object].append(words)
        said[edge.object, edge.subject].extend(one for one in BOTH_WAYS if words.endswith(one))
    for edge in predictor.relations(as_detected(truth), grid):
        if (ends := (edge.subject, edge.object)) in said:
            # "Sitting on" confirms "on".
            right = any(f" {words}".endswith(f" {edge.predicate}") for words in said[ends])
            yield "relations", confidence(edge), right


def _actions(predictor: InteractionPredictor, truth: SceneGraph, grid: np.ndarray | None) -> Iterator[Guess]:
    people = {item.id: item for item in truth.objects if INTERACTIONS not in (item.unlabelled or ())}
    said = {(edge.subject, plain_label(edge.predicate), edge.object) for edge in truth.relations}
    (actions,) = predictor.actions_of_all([as_detected(truth)], [grid])
    for edge in actions.edges:
        if edge.subject in people:
            yield "interactions", confidence(edge), (edge.subject, edge.predicate, edge.object) in said
    for person, tag in actions.attributes:
        if person in people:
            done = [one.label for one in people[person].attributes]
            done += [words for subject, words, _ in said if subject == person]
            yield "actions", confidence(tag), any(plain_label(words).startswith(tag.label) for words in done)


def _descriptions(
    predictor: AttributePredictor, truth: SceneGraph, grid: np.ndarray | None
) -> Iterator[Guess]:
    """An object without any attribute, or without a name, is not judged for it."""
    settings, graph = predictor.settings, as_detected(truth)
    places = {plain_label(tag.label) for tag in truth.setting}
    for kind, features in (("setting", grid), ("guessed setting", None)) if settings.setting else ():
        for word, score in zip(
            settings.setting, predictor.setting_scores(graph, features).tolist(), strict=True
        ):
            yield kind, score, word in places
    if grid is None or not graph.objects:
        return
    for item, attributes, names in zip(truth.objects, *predictor.object_scores(graph, grid), strict=True):
        if said := {plain_label(tag.label) for tag in item.attributes}.intersection(settings.attributes):
            for word, score in zip(settings.attributes, attributes.tolist(), strict=True):
                if is_action(word) in map(is_action, said):
                    yield "attributes", score, word in said
        if (name := (plain_label(item.category or ""), plain_label(item.label or ""))) in settings.names:
            for other, score in zip(settings.names, names.tolist(), strict=True):
                yield "names", score, other == name
