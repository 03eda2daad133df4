"""SigLIP's two towers (Zhai and others, 2023). Shapes: C channels."""

import numpy as np
import onnx

from scenecaps.pretrained.graphs.builder import Builder

LAYERS, HEADS, PATCH, EPSILON = 12, 12, 16, 1e-6


def text_tower(net: Builder) -> onnx.ModelProto:
    """From the tokens' embeddings, [1, 64, C], to the text's vector, [1, 1, C]."""
    embedded = net.input("embeddings", np.float32, [1, 64, 768])
    states = net("Add", embedded, net["text_model.embeddings.position_embedding.weight"])
    last = net("Gather", _encoder(net, states, "text_model", outliers=True), np.array([-1]), axis=1)
    normal = net.norm(last, "text_model.final_layer_norm", EPSILON)
    return net.finished(net.linear(normal, "text_model.head", exact=True))


def image_tower(net: Builder) -> onnx.ModelProto:
    """To the patches' tokens, [1, 196, C]. The shipped models learned from this very rounding."""
    layer = "vision_model.embeddings"
    kernel = (net[f"{layer}.patch_embedding.{part}"] for part in ("weight", "bias"))
    tokens = net.tokens(net("Conv", net.pixels([0.5] * 3, [0.5] * 3), *kernel, strides=[PATCH] * 2))
    states = net("Add", tokens, net[f"{layer}.position_embedding.weight"])
    states = _encoder(net, states, "vision_model", outliers=False)
    return net.finished(net.norm(states, "vision_model.post_layernorm", EPSILON))


def _encoder(net: Builder, states: str, tower: str, *, outliers: bool) -> str:
    for layer in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
        normal = net.norm(states, f"{layer}.layer_norm1", EPSILON)
        attended = net.self_attention(normal, [f"{layer}.self_attn.{part}_proj" for part in "qkv"], HEADS)
        states = net("Add", states, net.linear(attended, f"{layer}.self_attn.out_proj"))
        inner = net.linear(net.norm(states, f"{layer}.layer_norm2", EPSILON), f"{layer}.mlp.fc1")
        states = net("Add", states, net.linear(net("FastGelu", inner), f"{layer}.mlp.fc2", outliers=outliers))
    return states
