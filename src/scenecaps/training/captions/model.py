"""The network with a copy head that a run starts from, and the label vectors that it carries."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch

from scenecaps.core.graph import SceneGraph, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import NUMBERS, placings
from scenecaps.models.captions.inputs import MANY
from scenecaps.models.captions.network import CopyingSg2Caps
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.steps import COLLECTIVES
from scenecaps.perception.labels import LabelVectors, encode_labels
from scenecaps.training.captions.base import Base
from scenecaps.training.recipe import CaptionRecipe


def build_model(
    recipe: CaptionRecipe,
    graphs: Iterable[SceneGraph],
    base: Base | None,
    expected: tuple[set[str], set[str]],
) -> tuple[CaptionSettings, CopyingSg2Caps]:
    """It stores the vectors of the frequent labels, and of all that the other models can write.

    `expected` holds their predicates and attributes. With these, `describe` never loads the text model.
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
    wordings = (words for entry in table.entries for words in (*entry.said, *placings(entry.word)))
    lists = {
        "objects": stored("objects", objects, *nouns),
        "predicates": stored("predicates", predicates, *expected[0]),
        "attributes": stored(
            "attributes", attributes, *expected[1], *(one.word for one in table.entries if one.kind == "look")
        ),
        "words": stored("words", Counter(), *wordings, *NUMBERS, *COLLECTIVES.values(), MANY),
    }
    sections = {"network": recipe.network, "assembly": recipe.assembly, "search": recipe.search}
    settings = CaptionSettings.model_validate({**sections, **lists, "closing_words": [], "label_size": 1})
    encoder, words = recipe.network.label_encoder, settings.stored_words
    if base:
        known = LabelVectors(
            encoder, base.settings.stored_words, base.weights["label_vectors"].astype(np.float32)
        )
        vectors = np.stack([known[one] for one in words])
    else:
        vectors = encode_labels(encoder, words)
    settings = settings.model_copy(update={"label_size": vectors.shape[1]})
    torch.manual_seed(recipe.training.seed)
    network = CopyingSg2Caps(settings)
    if base:
        replace(base, weights=base.weights | {"label_vectors": vectors}).load_into(network)
    network.label_vectors.copy_(torch.from_numpy(vectors))
    return settings, network
