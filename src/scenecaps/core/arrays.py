"""The few functions of a network's library that NumPy lacks."""

import numpy as np


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=axis, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. Zero stays zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def descending(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The positions, with the first of equal values first."""
    return np.argsort(-values, axis=axis, kind="stable")
