"""The captioner that a run starts from: a new one, or a trained one grown to fit the data."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from scenecaps.core.errors import ScenecapsError
from scenecaps.models.captions.paper import vocabulary
from scenecaps.models.captions.paper.assembly import CaptionGraph
from scenecaps.models.captions.paper.batch import LabelRows
from scenecaps.models.captions.paper.network import Sg2Caps
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.perception.labels import encode_labels
from scenecaps.training.captions.base import Base
from scenecaps.training.recipe import CaptionRecipe


def build_model(
    recipe: CaptionRecipe,
    graphs: Sequence[CaptionGraph],
    captions: Sequence[Sequence[str]],
    data_folder: Path,
    base: Base | None,
) -> tuple[CaptionSettings, Sg2Caps]:
    def grown(name: str, found: Iterable[str]) -> list[str]:
        return list(dict.fromkeys([*(getattr(base.settings, name) if base else ()), *found]))

    words = grown("words", vocabulary.frequent_words(captions, recipe.sampling.min_word_count))
    closing = grown("closing_words", vocabulary.closing_words(captions, words))
    if not closing:
        raise ScenecapsError(f"{data_folder}: too few captions for min_word_count; lower it in the recipe")
    summary = next((graph.summary for graph in graphs if graph.summary is not None), None)
    if recipe.network.global_feature and summary is None:
        raise ScenecapsError(f"{data_folder}: global_feature needs photos, and none was found")
    nodes = [node for graph in graphs for node in graph.nodes]
    objects = grown("objects", sorted({node.label for node in nodes}))
    if recipe.sampling.edits and vocabulary.PLACEHOLDER not in words:
        words, closing, objects = ([*known, vocabulary.PLACEHOLDER] for known in (words, closing, objects))
    predicates = grown("predicates", sorted({edge[1] for graph in graphs for edge in graph.edges}))
    attributes = grown("attributes", sorted({label for node in nodes for label in node.attributes}))
    vectors = encode_labels(recipe.network.label_encoder, [*objects, *predicates, *attributes])
    settings = CaptionSettings(
        network=recipe.network,
        assembly=recipe.assembly,
        search=recipe.search,
        words=words,
        closing_words=closing,
        objects=objects,
        predicates=predicates,
        attributes=attributes,
        label_size=vectors.shape[1],
        visual_size=None if summary is None else len(summary),
    )
    torch.manual_seed(recipe.training.seed)
    network = Sg2Caps(settings)
    if base:
        _inherit(network, settings, base)
    network.label_vectors.copy_(torch.from_numpy(vectors))
    return settings, network


@torch.no_grad()
def _inherit(network: Sg2Caps, settings: CaptionSettings, base: Base) -> None:
    """Old words keep their rows, and old labels move to their new ones. The new keep fresh weights."""
    rows, old = LabelRows(settings), base.settings
    moved = [
        *(rows.objects[label] for label in old.objects),
        *(rows.predicates[label] for label in old.predicates),
        *(rows.attributes[label] for label in old.attributes),
    ]
    trained = Sg2Caps(old)
    base.load_into(trained)
    grown = network.state_dict()
    for name, weights in trained.state_dict().items():
        if name == "encoder.embed_label.weight":
            grown[name][moved] = weights
        else:
            grown[name][tuple(map(slice, weights.shape))] = weights
