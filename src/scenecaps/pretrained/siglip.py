"""SigLIP's pooling head, which turns patches into a vector that can be compared with words.

Shapes: P patches of C channels, K boxes, H attention heads.
"""

from functools import cache

import numpy as np
from safetensors import safe_open

from scenecaps.core.arrays import softmax, unit
from scenecaps.pretrained import hub

SIDE, PATCH, HEADS, CHANNELS = 224, 16, 12, 768


class Pooler:
    """The model's own attention pooling, with its attention kept to a box."""

    def __init__(self) -> None:
        hub.download(hub.IMAGE_ENCODER)
        prefix = "vision_model.head."
        with safe_open(f"{hub.cached_folder(hub.IMAGE_ENCODER)}/model.safetensors", "np") as file:
            names = (name for name in file.keys() if name.startswith(prefix))  # noqa: SIM118
            self._weights = {name.removeprefix(prefix): file.get_tensor(name) for name in names}
        to_query, to_key, to_value = np.split(self._weights.pop("attention.in_proj_weight"), 3)
        query_bias, _, self._value_bias = np.split(self._weights["attention.in_proj_bias"], 3)
        query = (to_query @ self._weights["probe"].ravel() + query_bias).reshape(HEADS, 1, -1)
        # There is one query, so its product with the keys' layer is taken once.
        self._to_logits = (query @ to_key.reshape(HEADS, -1, CHANNELS))[:, 0] / query.shape[2] ** 0.5
        self._to_values = to_value.reshape(HEADS, -1, CHANNELS).transpose(0, 2, 1).copy()

    def __call__(self, patches: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Unit vectors, [K, C], from `patches`, [P, C], and each box's share of each, [K, P]."""
        with np.errstate(divide="ignore"):
            attention = softmax((self._to_logits @ patches.T)[:, None] + np.log(shares))  # [H, K, P]
        attended = (attention.reshape(-1, len(patches)) @ patches).reshape(HEADS, -1, CHANNELS)
        values = (attended @ self._to_values).transpose(1, 0, 2).reshape(-1, CHANNELS) + self._value_bias
        pooled = self._linear("attention.out_proj", values)
        normal = (pooled - pooled.mean(axis=1, keepdims=True)) / np.sqrt(
            pooled.var(axis=1, keepdims=True) + 1e-6
        )
        inner = self._linear(
            "mlp.fc1", normal * self._weights["layernorm.weight"] + self._weights["layernorm.bias"]
        )
        gelu = 0.5 * inner * (1 + np.tanh(0.7978845608 * inner * (1 + 0.044715 * inner * inner)))
        return unit(pooled + self._linear("mlp.fc2", gelu))

    def _linear(self, name: str, values: np.ndarray) -> np.ndarray:
        return values @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


pooler = cache(Pooler)
