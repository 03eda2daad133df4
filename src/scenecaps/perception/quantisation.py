"""Turning the frozen networks' ONNX graphs into 8-bit ones."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

Range = Sequence[float]  # the lowest and highest value of a tensor


def backbone_tensors(graph: onnx.GraphProto) -> list[str]:
    """The tensors that pass between a convolutional backbone's layers, in order from its input."""
    names = [next(node.input[0] for node in graph.node if node.op_type == "Conv")]
    rectified = {node.input[0] for node in graph.node if node.op_type == "Relu"}
    for node in graph.node:
        if node.op_type in ("Conv", "Relu", "Add", "MaxPool") and node.input[0] in names:
            names.append(node.output[0])
    # The runtime folds a ReLU into the layer before it. The last layer feeds the Transformer.
    return [name for name in names if name not in rectified]


def quantise_backbone(graph: onnx.GraphProto, ranges: Sequence[Range]) -> None:
    """Put quantise and dequantise nodes around each layer, which the runtime fuses into integer layers."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    range_of = dict(zip(backbone_tensors(graph), ranges, strict=True))
    scales: dict[str, float] = {}
    nodes: list[onnx.NodeProto] = []

    def constant(name: str, value: Any) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def stored(name: str, values: Any, scale: Any) -> str:
        zero = constant(f"{name}/zero", np.zeros(len(scale), values.dtype))
        inputs = [constant(f"{name}/values", values), constant(f"{name}/scale", scale), zero]
        nodes.append(helper.make_node("DequantizeLinear", inputs, [name], axis=0))
        return name

    def round_trip(name: str) -> None:
        low, high = range_of[name]
        scales[name] = (high - low) / 255
        grid = [
            constant(f"{name}/scale", np.float32(scales[name])),
            constant(f"{name}/zero", np.uint8(round(-low / scales[name]))),
        ]
        nodes.append(helper.make_node("QuantizeLinear", [name, *grid], [f"{name}/8"]))
        nodes.append(helper.make_node("DequantizeLinear", [f"{name}/8", *grid], [f"{name}/rounded"]))

    for node in graph.node:
        if node.op_type == "Conv":
            kernel, bias = (numpy_helper.to_array(weights[name]) for name in node.input[1:])
            # A CPU without VNNI adds two products in 16 bits. Only pixels are large enough to overflow that.
            limit = 127 if len(scales) > 1 else 63
            step = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / limit, 1e-7).astype(np.float32)
            levels = np.rint(kernel / step[:, None, None, None]).astype(np.int8)
            sum_step = (step * scales[node.input[0]]).astype(np.float32)
            node.input[1] = stored(f"{node.name}/kernel", levels, step)
            node.input[2] = stored(f"{node.name}/bias", np.rint(bias / sum_step).astype(np.int32), sum_step)
        if node.op_type == "MaxPool":  # it stays in integers only if both sides have one scale
            range_of[node.output[0]] = range_of[node.input[0]]
        node.input[:] = [f"{name}/rounded" if name in scales else name for name in node.input]
        nodes.append(node)
        if node.output[0] in range_of:
            round_trip(node.output[0])
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    for field, values in ((graph.node, nodes), (graph.initializer, kept)):
        del field[:]
        field.extend(values)


def quantise_linear_layers(model: onnx.ModelProto, file: Path, *, only: str) -> None:
    """Write the model with those linear layers in 8 bits whose names match `only`. They need no ranges."""
    from onnxruntime.quantization import quantize_dynamic

    names = [
        node.name for node in model.graph.node if node.op_type == "MatMul" and re.search(only, node.name)
    ]
    quantize_dynamic(model, file, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=names)
