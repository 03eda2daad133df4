"""SmolVLM (Marafioti and others, 2025): a SigLIP tower whose patches a small Llama reads as tokens.

Shapes: T new tokens after P past ones, C channels, G groups of attention heads of D channels.
"""

from functools import reduce

import numpy as np
import onnx

from scenecaps.formats.common.files import read_json
from scenecaps.pretrained.graphs.builder import Builder

BLOCK = 64
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6) / 8  # orthonormal, [BLOCK, BLOCK]
HEAD_ROWS = 8192  # at a time, since rounding all of them at once takes most of a gigabyte
_TOWER, _LLAMA = "model.vision_model", "model.text_model"


def image_tower(net: Builder) -> onnx.ModelProto:
    """From one tile's pixels to the embeddings of its tokens, [1, T, C]."""
    config = read_json(net.folder / "config.json")
    tower, merged = config["vision_config"], config["scale_factor"]
    side, patch, epsilon = tower["image_size"], tower["patch_size"], tower["layer_norm_eps"]
    planes = net("Transpose", net.pixels([0.5] * 3, [0.5] * 3), perm=[0, 2, 3, 1])
    kernel, bias = (net[f"{_TOWER}.embeddings.patch_embedding.{part}"] for part in ("weight", "bias"))
    kernel = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)
    states = net.product(_squares(net, planes, side, patch), kernel, bias, exact=True)
    states = net("Add", states, net[f"{_TOWER}.embeddings.position_embedding.weight"])

    def linear(values: str, *layers: str, outliers: bool = False) -> str:
        weight, bias = (net.joined(layers, part) for part in ("weight", "bias"))
        return _mixed_product(net, values, weight, bias, balanced=len(layers) == 3, outliers=outliers)

    for layer in (f"{_TOWER}.encoder.layers.{number}" for number in range(tower["num_hidden_layers"])):
        normal = net.norm(states, f"{layer}.layer_norm1", epsilon)
        parts = linear(normal, *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
        attended = net(
            "MultiHeadAttention",
            *net.several(3, "Split", parts, axis=2, num_outputs=3),
            num_heads=tower["num_attention_heads"],
        )
        states = net("Add", states, linear(attended, f"{layer}.self_attn.out_proj", outliers=True))
        inner = linear(net.norm(states, f"{layer}.layer_norm2", epsilon), f"{layer}.mlp.fc1")
        states = net("Add", states, linear(net("FastGelu", inner), f"{layer}.mlp.fc2", outliers=True))
    tokens = _squares(net, net.norm(states, f"{_TOWER}.post_layernorm", epsilon), side // patch, merged)
    return net.finished(_mixed_product(net, tokens, net["model.connector.modality_projection.proj.weight"]))


def decoder(net: Builder) -> onnx.ModelProto:
    """From `embeddings` to states, both [1, T, C], and then to each `past` with the new tokens' added.

    A `past` is a layer's keys or values, [1, G, P, D]. `hidden`, [1, 1, T, P + T], is added to the
    attention's logits, so that one pass can go on with several texts.
    """
    config = read_json(net.folder / "config.json")["text_config"]
    heads, groups, depth = (config[key] for key in ("num_attention_heads", "num_key_value_heads", "head_dim"))
    states = net.input("embeddings", np.float32, [1, "new", config["hidden_size"]])
    positions = net.input("positions", np.int64, [1, "new"])
    hidden = net.input("hidden", np.float32, [1, 1, "new", "all"])
    total = net("Cast", net("Shape", hidden, start=3), to=onnx.TensorProto.INT32)
    lengths = net("Sub", total, np.int32(1)), net("Squeeze", total)
    theta = config.get("rope_parameters", config)["rope_theta"]
    angles = np.outer(range(config["max_position_embeddings"]), theta ** -(np.arange(0, depth, 2) / depth))
    waves = [net("Identity", wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def normal(values: str, norm: str) -> str:
        return net(
            "SimplifiedLayerNormalization", values, net[f"{norm}.weight"], epsilon=config["rms_norm_eps"]
        )

    def linear(values: str, *layers: str) -> str:
        return _mixed_product(net, values, net.joined(layers, "weight"), balanced=len(layers) == 3)

    cache: list[str] = []
    for number in range(config["num_hidden_layers"]):
        layer = f"{_LLAMA}.layers.{number}"
        past = [
            net.input(f"past{2 * number + one}", np.float32, [1, groups, "past", depth]) for one in (0, 1)
        ]
        projections = (f"{layer}.self_attn.{part}_proj" for part in "qkv")
        parts = linear(normal(states, f"{layer}.input_layernorm"), *projections)
        inputs = parts, "", "", *past, *lengths, *waves, positions, hidden
        attended, *present = net.several(
            3, "GroupQueryAttention", *inputs, num_heads=heads, kv_num_heads=groups, do_rotary=1
        )
        cache += present
        states = net("Add", states, linear(attended, f"{layer}.self_attn.o_proj"))
        projections = (f"{layer}.mlp.{part}_proj" for part in ("gate", "up"))
        parts = linear(normal(states, f"{layer}.post_attention_layernorm"), *projections)
        gate, inner = net.several(2, "Split", parts, axis=2, num_outputs=2)
        inner = net("Mul", net("Mul", gate, net("Sigmoid", gate)), inner)
        states = net("Add", states, linear(inner, f"{layer}.mlp.down_proj"))
    return net.finished(normal(states, f"{_LLAMA}.norm"), *cache)


def head(net: Builder) -> onnx.ModelProto:
    """From `states`, [1, T, C], to the logits of the next tokens, [1, T, vocabulary]."""
    config = read_json(net.folder / "config.json")["text_config"]
    states = net.input("states", np.float32, [1, "new", config["hidden_size"]])
    parts = [
        _mixed_product(net, states, net.weights.rows("lm_head.weight", start, start + HEAD_ROWS))
        for start in range(0, config["vocab_size"], HEAD_ROWS)
    ]
    return net.finished(net("Concat", *parts, axis=2))


def _squares(net: Builder, grid: str, side: int, square: int) -> str:
    """From `side` rows of as many cells to one token for each square of cells, [1, squares, channels]."""
    across = side // square
    rows = net("Transpose", net("Reshape", grid, np.array([across, square, across, -1])), perm=[0, 2, 1, 3])
    return net("Reshape", rows, np.array([1, across * across, -1]))


def _mixed_product(
    net: Builder,
    values: str,
    weight: np.ndarray,
    *bias: np.ndarray,
    balanced: bool = False,
    outliers: bool = True,
) -> str:
    """A few channels are far larger than the rest, which rounding would then wipe out.

    Rotating the values and the weight alike spreads those over their block, and keeps the product.
    `balanced` first gives the weight's columns one size, which helps queries, keys and values.
    """
    if balanced:
        sizes = np.linalg.norm(weight, axis=0).clip(min=1e-9)
        values, weight = net("Mul", values, sizes), weight / sizes
    mixed = net("MatMul", net("Reshape", values, np.array([-1, BLOCK])), HADAMARD)
    values = net("Reshape", mixed, np.array([1, -1, weight.shape[1]]))
    weight = (weight.reshape(-1, BLOCK) @ HADAMARD).reshape(weight.shape)
    return net.product(values, weight, *bias, outliers=outliers)
