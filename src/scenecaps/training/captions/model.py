"""The captioner that a run starts from: a new one, or a trained one grown to fit the data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import NUMBERS
from scenecaps.language.setting import placings
from scenecaps.models.captions import vocabulary
from scenecaps.models.captions.assembly import CaptionGraph
from scenecaps.models.captions.inputs import FEATURES, MANY
from scenecaps.models.captions.label_rows import LabelRows
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.parts import JOINERS
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.steps import COLLECTIVES
from scenecaps.pretrained.labels import LabelVectors, encode_labels
from scenecaps.training.captions.base import Base
from scenecaps.training.recipe import CaptionRecipe


def pointer_model(
    recipe: CaptionRecipe,
    graphs: Iterable[SceneGraph],
    base: Base | None,
    expected: tuple[set[str], set[str]],
    pairs: dict[str, list[str]],
    sizes: dict[str, int],
) -> tuple[CaptionSettings, Sg2Caps]:
    """It stores the vectors of the frequent labels, and of all that the other models can write.

    `expected` holds their predicates and attributes. With these, `describe` never loads the text model.
    `sizes` are those of a stopped run.
    """
    objects, predicates, attributes = Counter[str](), Counter[str](), Counter[str]()
    for graph in graphs:
        objects.update(plain_label(item.label or "") for item in graph.objects)
        objects.update(plain_label(tag.label) for tag in graph.setting)
        predicates.update(plain_label(edge.predicate) for edge in graph.relations)
        attributes.update(plain_label(tag.label) for item in graph.objects for tag in item.attributes)

    def stored(name: str, counts: Counter[str], *always: str) -> list[str]:
        frequent = (label for label, count in counts.items() if count >= recipe.sampling.min_word_count)
        return sorted({*(getattr(base.settings, name) if base else ()), *frequent, *always} - {""})

    table = lexicon()
    nouns = (entry.word for flag in ("class", "label", "setting") for entry in table.flagged(flag))
    wordings = (
        words
        for entry in table.entries
        for words in (*entry.said, *(one.lead for one in placings(entry.word)))
    )
    lists = {
        "objects": stored("objects", objects, *nouns),
        "predicates": stored("predicates", predicates, *expected[0]),
        "attributes": stored(
            "attributes", attributes, *expected[1], *(one.word for one in table.entries if one.kind == "look")
        ),
        "words": stored("words", Counter(), *wordings, *NUMBERS, *COLLECTIVES.values(), MANY),
    }
    sections = {"network": recipe.network, "assembly": recipe.assembly, "search": recipe.search}
    kept = base.settings.model_dump(include={"joiner_count", "feature_count"}) if base else sizes
    lengths = {"joiner_count": len(JOINERS), "feature_count": FEATURES, "label_size": 1} | kept
    old = base.settings.pairs if base else {}
    pairs = {head: sorted({*old.get(head, ()), *pairs.get(head, ())}) for head in old | pairs}
    settings = CaptionSettings.model_validate(
        {**sections, **lists, **lengths, "pairs": pairs, "closing_words": []}
    )
    encoder, words = recipe.network.label_encoder, settings.stored_words
    if base:
        known = LabelVectors(
            encoder, base.settings.stored_words, base.weights["label_vectors"].astype(np.float32)
        )
        vectors = np.stack([known[one] for one in words])
    else:
        vectors = encode_labels(encoder, words)
    settings = settings.model_copy(update={"label_size": vectors.shape[1]})
    return settings, _network(settings, vectors, base, recipe.training.seed)


def vocabulary_model(
    recipe: CaptionRecipe,
    graphs: Sequence[CaptionGraph],
    captions: Sequence[Sequence[str]],
    base: Base | None,
    data_folder: Path,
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
    return settings, _network(settings, vectors, base, recipe.training.seed)


@torch.no_grad()
def _network(settings: CaptionSettings, vectors: np.ndarray, base: Base | None, seed: int) -> Sg2Caps:
    """The base's words keep their rows, and its labels move to their new ones. The new get fresh weights."""
    torch.manual_seed(seed)
    network = Sg2Caps(settings)
    if base:
        trained, grown = Sg2Caps(base.settings), network.state_dict()
        base.load_into(trained)
        for name, weights in trained.state_dict().items():
            if name == "encoder.embed_label.weight" and not network.points:
                rows, roles = LabelRows(settings), ("objects", "predicates", "attributes")
                moved = [getattr(rows, role)[one] for role in roles for one in getattr(base.settings, role)]
                grown[name][moved] = weights
            elif name != "label_vectors":
                grown[name][tuple(map(slice, weights.shape))] = weights
    network.label_vectors.copy_(torch.from_numpy(vectors))
    return network
