"""Label vectors, so that the models can read any word."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from scenecaps.perception import hub


class LabelVectors:
    """Known labels' vectors come with a model's weights; the text model loads only for a new label."""

    def __init__(self, encoder: str, labels: Sequence[str], vectors: Tensor) -> None:
        self._encoder = encoder
        self._vectors = dict(zip(labels, vectors.detach().cpu(), strict=True))
        self.blank = torch.zeros(vectors.shape[1])

    def __getitem__(self, label: str) -> Tensor:
        if label not in self._vectors:
            self._vectors[label] = encode_labels(self._encoder, [label])[0]
        return self._vectors[label]

    def nearest(self, label: str, among: Sequence[str]) -> tuple[str, float]:
        """The label of `among` that is closest in meaning, and the cosine between the two."""
        cosines = torch.stack([self[candidate] for candidate in among]) @ self[label]
        return among[int(cosines.argmax())], float(cosines.max())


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
