"""Several texts in one cache of a language model's keys and values, with what they share read once."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from scenecaps.pretrained.sessions import Session

ROOT = -1
_HIDDEN = np.float32(-1e30)
Embed = Callable[[int], np.ndarray]
"""From a token to its embedding, [channels]."""


class TokenTree:
    """A node is a token that the model has read, having seen only the nodes on the way to it."""

    def __init__(self, decoder: Session, empty_cache: list[np.ndarray]) -> None:
        """`decoder` is one such as `graphs.smolvlm.decoder`."""
        self._decoder, self._cache = decoder, empty_cache
        self._children: dict[tuple[int, int], int] = {}  # by the parent and the token
        self._paths: dict[int, tuple[int, ...]] = {ROOT: ()}
        self._states: list[np.ndarray] = []

    def fork(self) -> "TokenTree":
        """It grows without changing this one, and shares its arrays."""
        other = copy(self)
        other._children, other._paths, other._states = {**self._children}, {**self._paths}, [*self._states]
        return other

    def grow(self, start: int, texts: Sequence[Sequence[int]], embed: Embed) -> list[list[int]]:
        """Each text's nodes after `start`. Those that are new are read in one pass."""
        new: list[int] = []
        branches = []
        for text in texts:
            branch = [start]
            for token in text:
                node = self._children.setdefault((branch[-1], token), len(self._children))
                if node not in self._paths:
                    self._paths[node] = (*self._paths[branch[-1]], node)
                    new.append(token)
                branch.append(node)
            branches.append(branch[1:])
        if new:
            self._read(np.stack([embed(token) for token in new]))
        return branches

    def states(self, nodes: Sequence[int]) -> np.ndarray:
        """The model's last, from which its head tells the next tokens, [nodes, channels]."""
        return np.stack([self._states[node] for node in nodes])

    def _read(self, embeddings: np.ndarray) -> None:
        paths = [self._paths[node] for node in range(len(self._states), len(self._children))]
        hidden = np.full((len(paths), len(self._children)), _HIDDEN)
        for row, path in zip(hidden, paths, strict=True):
            row[list(path)] = 0
        inputs = {
            "embeddings": embeddings[None],
            "positions": np.array([[len(path) - 1 for path in paths]], np.int64),
            "hidden": hidden[None, None],
        }
        states, *self._cache = self._decoder(
            inputs | {f"past{at}": one for at, one in enumerate(self._cache)}
        )
        self._states += list(states[0])
