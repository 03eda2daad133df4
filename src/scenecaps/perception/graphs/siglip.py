"""SigLIP's two towers. Shapes: B photos or texts, T tokens, C channels."""

import numpy as np
import onnx

from scenecaps.perception.graphs.builder import Builder

LAYERS, HEADS, EPSILON = 12, 12, 1e-6


def text_tower(net: Builder) -> onnx.ModelProto:
    """From the tokens' embeddings, [B, 64, C], to a vector a text, [B, 1, C]."""
    embedded = net.input("embeddings", np.float32, ["texts", 64, 768])
    states = net("Add", embedded, net["text_model.embeddings.position_embedding.weight"])
    last = net("Gather", _encoder(net, states, "text_model"), np.array([-1]), axis=1)
    return net.finished(
        net.linear(net.norm(last, "text_model.final_layer_norm", EPSILON), "text_model.head", exact=True)
    )


def _encoder(net: Builder, states: str, tower: str) -> str:
    for layer in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
        normal = net.norm(states, f"{layer}.layer_norm1", EPSILON)
        joined = net.linear(normal, *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
        attended = net(
            "MultiHeadAttention", *net.several(3, "Split", joined, axis=2, num_outputs=3), num_heads=HEADS
        )
        states = net("Add", states, net.linear(attended, f"{layer}.self_attn.out_proj"))
        inner = net.linear(net.norm(states, f"{layer}.layer_norm2", EPSILON), f"{layer}.mlp.fc1")
        states = net("Add", states, net.linear(net("FastGelu", inner), f"{layer}.mlp.fc2", outliers=True))
    return states
