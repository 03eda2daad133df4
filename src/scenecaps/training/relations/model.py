"""The relation model that a run starts from: a new one, or a trained one grown to fit the data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.formats.common.files import read_lines
from scenecaps.models import model_folder
from scenecaps.models.model_folder import StoredPart
from scenecaps.models.relations.frequencies import count_triplets
from scenecaps.models.relations.network import RelationNetwork
from scenecaps.models.relations.settings import Architecture, RelationSettings
from scenecaps.pretrained.labels import as_stored, encode_labels, glove_labels
from scenecaps.training.data import Sample
from scenecaps.training.recipe import RelationRecipe

Base = StoredPart[RelationSettings]


def load_base(recipe: RelationRecipe, data_folder: Path) -> Base | None:
    if recipe.start_from is None:
        return None
    folder = model_folder.SHIPPED if recipe.start_from == "shipped" else data_folder / recipe.start_from
    model_folder.check_folder(folder)
    return model_folder.read_own_or_shipped(folder, "relations", RelationSettings)


def capsule_numbers(predicates: Sequence[str], base: Base | None) -> dict[str, int]:
    """A word that the base model shows, such as "riding", trains its commonest capsule of that word."""
    numbers = {predicate: number for number, predicate in enumerate(predicates, 1)}
    if base is None:
        return numbers
    wording, counts = base.settings.output.wording, base.weights["triplet_counts"]
    rarest_first = sorted(
        wording.keys() & set(base.settings.predicates),
        key=lambda name: (int(counts[counts[:, 2] == numbers[name], 3].sum()), name),
    )
    return {wording[name]: numbers[name] for name in rarest_first} | numbers


def build_model(
    recipe: RelationRecipe,
    train: Sequence[Sample],
    validation: Sequence[Sample],
    data_folder: Path,
    base: Base | None,
    visual_size: int | None,
) -> tuple[RelationSettings, RelationNetwork]:
    old = base.settings if base else None
    architecture = old.network if old else recipe.network
    graphs = [sample.graph for sample in train]
    found = {plain_label(edge.predicate) for graph in graphs for edge in graph.relations}
    found &= recipe.data.predicates.keys() if recipe.data.other_predicates else found
    predicates = _grown(
        old.predicates if old else [], found - {*(old.output.wording.values() if old else ())}
    )
    pictured = [sample.graph for sample in train if sample.photo and not sample.is_staged] * (
        recipe.task == "sgcls"
    )
    classes = _grown(
        old.classes if old else [], _labels(item.label for graph in pictured for item in graph.objects)
    )
    names = [
        *(item.label for sample in (*train, *validation) for item in sample.graph.objects),
        *(item.label for sample in (*train, *validation) for item in sample.detections or []),
        *(read_lines(data_folder / recipe.extra_labels) if recipe.extra_labels else []),
    ]
    labels = _grown(old.labels if old else [], _labels(names)) or ["object"]

    vectors = [base.weights["label_vectors"]] if base else []
    if new_labels := labels[len(old.labels) if old else 0 :]:
        vectors.append(label_vectors(architecture, new_labels, data_folder))
    rows = {label: row for row, label in enumerate(labels)}
    capsule_of = capsule_numbers(predicates, base)
    counts = count_triplets(triplet for graph in graphs for triplet in _triplets(graph, rows, capsule_of))
    counts = np.concatenate([base.weights["triplet_counts"], counts]) if base else counts

    changes = recipe.output.model_dump(exclude_unset=True)
    settings = RelationSettings(
        network=architecture,
        output=old.output.model_copy(update=changes) if old else recipe.output,
        protocol=recipe.protocol.model_copy(update={"validation_set": bool(validation)}),
        predicates=predicates,
        classes=classes,
        labels=labels,
        label_size=vectors[0].shape[1],
        visual_size=old.visual_size if old else visual_size,
        triplet_types=len(counts),
    )
    torch.manual_seed(recipe.training.seed)
    network = RelationNetwork(settings)
    if base:
        _inherit(network, base)
    network.label_vectors.copy_(torch.from_numpy(np.concatenate(vectors)))
    if architecture.head == "open":
        network.get_buffer("head.routing.vectors").copy_(
            torch.from_numpy(label_vectors(architecture, predicates, data_folder))
        )
    network.triplet_counts.copy_(torch.from_numpy(counts))
    return settings, network


def _labels(names: Iterable[str | None]) -> set[str]:
    return {plain_label(name) for name in names if name}


def _grown(old: list[str], found: set[str]) -> list[str]:
    """New names go last, so that the old ones keep their rows of the weights."""
    return [*old, *sorted(found - {*old})]


def label_vectors(architecture: Architecture, labels: list[str], data_folder: Path) -> np.ndarray:
    if architecture.glove:
        vectors = glove_labels(data_folder / architecture.glove, labels)
    else:
        vectors = encode_labels(architecture.label_encoder, labels)
    return as_stored(vectors)


def _triplets(
    graph: SceneGraph, rows: Mapping[str, int], capsule_of: Mapping[str, int]
) -> Iterator[tuple[int, int, int]]:
    """Each relation, and as the background each pair that has none."""
    row_of = {item.id: rows[plain_label(item.label)] for item in graph.objects if item.label}
    for edge in graph.relations:
        if {edge.subject, edge.object} <= row_of.keys() and plain_label(edge.predicate) in capsule_of:
            yield row_of[edge.subject], row_of[edge.object], capsule_of[plain_label(edge.predicate)]
    if related := {(edge.subject, edge.object) for edge in graph.relations}:
        yield from (
            (row_of[a], row_of[b], 0) for a in row_of for b in row_of if a != b and (a, b) not in related
        )


@torch.no_grad()
def _inherit(network: RelationNetwork, base: Base) -> None:
    """Copy the base's weights into the first rows of each layer; new classes keep their fresh ones."""
    grown = network.state_dict()
    for name, weights in base.weights.items():
        grown[name][tuple(map(slice, weights.shape))] = torch.tensor(weights)
