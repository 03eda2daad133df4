"""The small DINOv2 (Oquab and others, 2023), which recipes take unless they name another encoder."""

import numpy as np
import onnx

from scenecaps.pretrained.graphs.builder import Builder

LAYERS, HEADS, PATCH, EPSILON = 12, 6, 14, 1e-6
STORED_SIDE = 37  # patches, of its position vectors
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def encoder(net: Builder) -> onnx.ModelProto:
    """To the class token and the patches' tokens, [1, 1 + patches, C]."""
    kernel = (net[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    patches = net("Conv", net.pixels(MEAN, DEVIATION), *kernel, strides=[PATCH] * 2)
    table = net["embeddings.position_embeddings"][0]
    # Two products resize the position vectors several times as fast as the runtime's own operator.
    down, across = (_resizing(net, net("Shape", patches, start=axis, end=axis + 1)) for axis in (2, 3))
    rows = net("MatMul", down, table[1:].reshape(STORED_SIDE, -1))
    grid = net("MatMul", across, net("Reshape", rows, np.array([0, STORED_SIDE, -1])))
    tokens = net("Add", net.tokens(patches), net("Reshape", grid, np.array([-1, table.shape[1]])))
    states = net("Concat", net["embeddings.cls_token"] + table[0], tokens, axis=1)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        projections = [f"{layer}.attention.attention.{part}" for part in ("query", "key", "value")]
        attended = net.self_attention(net.norm(states, f"{layer}.norm1", EPSILON), projections, HEADS)
        attended = net.linear(attended, f"{layer}.attention.output.dense")
        states = net("Add", states, net("Mul", attended, net[f"{layer}.layer_scale1.lambda1"]))
        inner = net("Gelu", net.linear(net.norm(states, f"{layer}.norm2", EPSILON), f"{layer}.mlp.fc1"))
        states = net(
            "Add",
            states,
            net("Mul", net.linear(inner, f"{layer}.mlp.fc2"), net[f"{layer}.layer_scale2.lambda1"]),
        )
    return net.finished(net.norm(states, "layernorm", EPSILON))


def _resizing(net: Builder, side: str) -> str:
    """The bicubic weights of the stored patches for each of `side` new ones."""
    sizes = net("Concat", side, np.array([STORED_SIDE]), axis=0)
    return net("Resize", np.eye(STORED_SIDE, dtype=np.float32), "", "", sizes, mode="cubic")
