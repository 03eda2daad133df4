"""Label vectors, so that the models can read any word."""

import logging
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from scenecaps.formats.glove import read_glove
from scenecaps.language.lexicon import lexicon
from scenecaps.perception import hub
from scenecaps.perception.words import stored_vectors

logger = logging.getLogger(__name__)

_ONE_TEXT_MODEL = threading.Lock()  # its tokeniser is not safe in threads


class LabelVectors:
    """Known labels' vectors come with a model's weights; the text model loads only for a new label.

    A model that was trained on GloVe has no `encoder`, and reads a new label as a missing one.
    With a `broader_share`, a label is read with its broader words, which brings "kimono" near "shirt".
    """

    def __init__(
        self, encoder: str | None, labels: Sequence[str], vectors: Tensor, broader_share: float = 0.0
    ) -> None:
        self._encoder, self._broader_share = encoder, broader_share
        self._vectors = dict(zip(labels, vectors.detach().cpu(), strict=True))
        self.blank = torch.zeros(vectors.shape[1])

    def __getitem__(self, label: str) -> Tensor:
        if not self._broader_share or (broader := _broader_vector(label)) is None:
            return self._own(label)
        return functional.normalize(self._own(label).lerp(broader, self._broader_share), dim=0)

    def _own(self, label: str) -> Tensor:
        is_default = self._encoder == hub.LABEL_ENCODER
        if label not in self._vectors and is_default and label in stored_vectors("labels"):
            return stored_vectors("labels")[label]
        if label not in self._vectors and self._encoder:
            return label_vector(self._encoder, label)
        if label not in self._vectors:
            logger.warning("the model has no GloVe vector for %r, and does not read that label", label)
            self._vectors[label] = self.blank
        return self._vectors[label]


@lru_cache(maxsize=8192)
def _broader_vector(label: str) -> Tensor | None:
    stored = stored_vectors("labels")
    vectors = [stored[entry.word] for entry in list(lexicon().lineage(label))[1:] if entry.word in stored]
    return functional.normalize(torch.stack(vectors).sum(dim=0), dim=0) if vectors else None


@lru_cache(maxsize=8192)  # a server meets new labels without end
def label_vector(encoder: str, label: str) -> Tensor:
    with _ONE_TEXT_MODEL:
        return encode_labels(encoder, [label])[0]


@cache
def _text_model(name: str) -> tuple[Any, Any]:
    return hub.load_pretrained(name, "AutoModel", "AutoTokenizer")


@torch.no_grad()
def encode_labels(encoder: str, labels: Sequence[str]) -> Tensor:
    """Unit vectors, [labels, channels]: the mean of a sentence model's token states."""
    model, tokenizer = _text_model(encoder)
    states = [
        model(**tokenizer(label, truncation=True, max_length=64, return_tensors="pt")).last_hidden_state[0]
        for label in labels
    ]
    return functional.normalize(torch.stack([tokens.mean(dim=0) for tokens in states]), dim=1)


def glove_labels(path: Path, labels: Sequence[str]) -> Tensor:
    """Unit vectors, [labels, channels]: the mean of each label's words, or zero if the file has none."""
    table = read_glove(path, {word for label in labels for word in label.split()})
    zero = [0.0] * len(next(iter(table.values())))
    sums = torch.stack(
        [torch.tensor([zero, *(table.get(word, zero) for word in label.split())]).sum(0) for label in labels]
    )
    if missing := [label for label, vector in zip(labels, sums, strict=True) if not vector.any()]:
        logger.warning("%s: no vector for %d labels, such as %r", path, len(missing), missing[0])
    return functional.normalize(sums, dim=1)
