"""SigLIP (Zhai and others, 2023), whose vectors of pictures and of words can be compared.

Shapes: P patches of C channels, K boxes, H attention heads.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from scenecaps.perception import hub

SIDE, PATCH, HEADS, CHANNELS = 224, 16, 12, 768
TOKENS, PADDING = 64, 1  # the text tower reads its last place, so every text is padded alike
TEXTS_AT_ONCE = 32


class Pooler:
    """The model's own attention pooling, with its attention kept to a box."""

    def __init__(self) -> None:
        hub.download(hub.IMAGE_ENCODER)
        folder, prefix = hub.cached_folder(hub.IMAGE_ENCODER), "vision_model.head."
        assert folder
        with safe_open(folder / "model.safetensors", "pt") as file:
            # Copies, or the whole file would stay mapped.
            names = (name for name in file.keys() if name.startswith(prefix))  # noqa: SIM118
            self._weights = {name.removeprefix(prefix): file.get_tensor(name).clone() for name in names}
        to_query, to_key, to_value = self._weights["attention.in_proj_weight"].chunk(3)
        query_bias, _, self._value_bias = self._weights["attention.in_proj_bias"].chunk(3)
        query = (to_query @ self._weights["probe"].flatten() + query_bias).view(HEADS, -1)
        # There is one query, so its product with the keys' layer is taken once.
        self._to_logits = (
            torch.einsum("hd,hdc->hc", query, to_key.unflatten(0, (HEADS, -1))) / query.shape[1] ** 0.5
        )
        self._to_values = to_value.unflatten(0, (HEADS, -1))

    def __call__(self, patches: Tensor, shares: Tensor) -> Tensor:
        """Unit vectors, [K, C], from `patches`, [P, C], and each box's share of each, [K, P]."""
        attention = (self._to_logits @ patches.T + shares.log().unsqueeze(1)).softmax(dim=2)  # [K, H, P]
        values = (
            torch.einsum("khc,hdc->khd", attention @ patches, self._to_values).flatten(1) + self._value_bias
        )
        pooled = self._linear("attention.out_proj", values)
        normal = functional.layer_norm(
            pooled, pooled.shape[1:], self._weights["layernorm.weight"], self._weights["layernorm.bias"], 1e-6
        )
        inner = functional.gelu(self._linear("mlp.fc1", normal), approximate="tanh")
        return functional.normalize(pooled + self._linear("mlp.fc2", inner), dim=1)

    def _linear(self, name: str, values: Tensor) -> Tensor:
        return functional.linear(values, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])


pooler = cache(Pooler)


@cache
def _text_tower() -> tuple[Any, Any]:
    from tokenizers import Tokenizer

    model, _ = hub.load_pretrained(hub.IMAGE_ENCODER, "SiglipTextModel", "AutoImageProcessor")
    tokenizer = Tokenizer.from_file(f"{hub.cached_folder(hub.IMAGE_ENCODER)}/tokenizer.json")
    tokenizer.enable_padding(pad_id=PADDING, length=TOKENS)
    tokenizer.enable_truncation(TOKENS)
    return model, tokenizer


@torch.no_grad()
def text_vectors(texts: Sequence[str]) -> Tensor:
    """Unit vectors, [texts, C]. The text tower loads only for this."""
    model, tokenizer = _text_tower()
    tokens = torch.tensor([one.ids for one in tokenizer.encode_batch([text.lower() for text in texts])])
    vectors = [model(input_ids=some).pooler_output.float() for some in tokens.split(TEXTS_AT_ONCE)]
    return functional.normalize(torch.cat(vectors), dim=1)
