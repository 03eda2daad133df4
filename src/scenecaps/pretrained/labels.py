"""Label vectors, so that the models can read any word."""

import logging
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from scenecaps.core.arrays import unit
from scenecaps.core.installed import require_torch
from scenecaps.formats.glove import read_glove
from scenecaps.language.lexicon import lexicon
from scenecaps.pretrained import hub
from scenecaps.pretrained.text_tower import TextModel, default_label_encoder, stored_vectors

logger = logging.getLogger(__name__)

_ONE_TEXT_MODEL = threading.Lock()  # its tokeniser is not safe in threads


class LabelVectors:
    """Known labels' vectors come with a model's weights; the text model loads only for a new label.

    A model that was trained on GloVe has no `encoder`, and reads a new label as a missing one.
    With a `broader_share`, a label is read with its broader words, which brings "kimono" near "shirt".
    """

    def __init__(
        self, encoder: str | None, labels: Sequence[str], vectors: np.ndarray, broader_share: float = 0.0
    ) -> None:
        self._encoder, self._broader_share = encoder, broader_share
        self._vectors = dict(zip(labels, vectors, strict=True))
        self.blank = np.zeros(vectors.shape[1], np.float32)

    def __getitem__(self, label: str) -> np.ndarray:
        if not self._broader_share or (broader := _broader_vector(label)) is None:
            return self._own(label)
        return unit((1 - self._broader_share) * self._own(label) + self._broader_share * broader)

    def _own(self, label: str) -> np.ndarray:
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
def _broader_vector(label: str) -> np.ndarray | None:
    stored = stored_vectors("labels")
    vectors = [stored[entry.word] for entry in list(lexicon().lineage(label))[1:] if entry.word in stored]
    return unit(np.sum(vectors, axis=0)) if vectors else None


@lru_cache(maxsize=8192)  # a server meets new labels without end
def label_vector(encoder: str, label: str) -> np.ndarray:
    with _ONE_TEXT_MODEL:
        return encode_labels(encoder, [label])[0]


@cache
def _text_model(name: str) -> TextModel:
    if name == hub.LABEL_ENCODER:
        return default_label_encoder()
    require_torch(f"the label encoder {name}")
    from scenecaps.pretrained.in_torch import any_label_encoder

    return any_label_encoder(name)


def encode_labels(encoder: str, labels: Sequence[str]) -> np.ndarray:
    """Unit vectors, [labels, channels]: the mean of a sentence model's token states."""
    return unit(np.stack([_text_model(encoder)(label).mean(axis=0) for label in labels]))


def as_stored(vectors: np.ndarray) -> np.ndarray:
    """Rounded as a model folder's half precision will round them."""
    return vectors.astype(np.float16).astype(np.float32)


def glove_labels(path: Path, labels: Sequence[str]) -> np.ndarray:
    """Unit vectors, [labels, channels]: the mean of each label's words, or zero if the file has none."""
    table = read_glove(path, {word for label in labels for word in label.split()})
    zero = [0.0] * len(next(iter(table.values())))
    sums = np.array(
        [np.sum([zero, *(table.get(word, zero) for word in label.split())], axis=0) for label in labels],
        np.float32,
    )
    if missing := [label for label, vector in zip(labels, sums, strict=True) if not vector.any()]:
        logger.warning("%s: no vector for %d labels, such as %r", path, len(missing), missing[0])
    return unit(sums)
