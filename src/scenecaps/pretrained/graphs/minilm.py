"""The label encoder, a small BERT (Wang and others, 2020). Shapes: T tokens of C channels."""

import numpy as np
import onnx

from scenecaps.pretrained.graphs.builder import Builder

LAYERS, HEADS, EPSILON = 6, 12, 1e-12


def encoder(net: Builder) -> onnx.ModelProto:
    """From the tokens' embeddings to their states, both [texts, T, C]."""
    embedded = net.input("embeddings", np.float32, ["texts", "tokens", 384])
    table = net["embeddings.position_embeddings.weight"] + net["embeddings.token_type_embeddings.weight"][0]
    positions = net("Slice", table, np.array([0]), net("Shape", embedded, start=1, end=2))
    states = net.norm(net("Add", embedded, positions), "embeddings.LayerNorm", EPSILON)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        projections = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = net.linear(
            net.self_attention(states, projections, HEADS), f"{layer}.attention.output.dense"
        )
        states = net.norm(net("Add", states, attended), f"{layer}.attention.output.LayerNorm", EPSILON)
        inner = net.linear(
            net("Gelu", net.linear(states, f"{layer}.intermediate.dense")), f"{layer}.output.dense"
        )
        states = net.norm(net("Add", states, inner), f"{layer}.output.LayerNorm", EPSILON)
    return net.finished(states)
