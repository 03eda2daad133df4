"""DETR on ResNet-50 (Carion and others, 2020). Shapes: T cells of the feature map, Q queries, C channels."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from scenecaps.formats.common.files import read_json
from scenecaps.pretrained.graphs.builder import Builder

RANGES = Path(__file__).with_name("detr_ranges.json")  # by recipes/detector_ranges.py
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BLOCKS, LAYERS, HEADS, WIDTH, EPSILON = (3, 4, 6, 3), 6, 8, 256, 1e-5
GREY = 116  # about the mean, which stands around the photo
_RESNET = "model.backbone.conv_encoder.model"


def detector(net: Builder) -> onnx.ModelProto:
    """From pixels and `positions`, [1, T, C], to logits, [1, Q, classes], and boxes, [1, Q, 4]."""
    memory, positions = (
        net.tokens(Backbone(net).features),
        net.input("positions", np.float32, [1, "cells", WIDTH]),
    )
    for layer in (f"model.encoder.layers.{number}" for number in range(LAYERS)):
        placed = net("Add", memory, positions)
        memory = _feed_forward(
            net, _attention(net, memory, placed, placed, memory, f"{layer}.self_attn"), layer
        )
    queries = net["model.query_position_embeddings.weight"][None]
    keys, states = net("Add", memory, positions), net("Identity", np.zeros_like(queries))
    for layer in (f"model.decoder.layers.{number}" for number in range(LAYERS)):
        placed = net("Add", states, queries)
        states = _attention(net, states, placed, placed, states, f"{layer}.self_attn")
        states = _attention(net, states, net("Add", states, queries), keys, memory, f"{layer}.encoder_attn")
        states = _feed_forward(net, states, layer)
    boxes = states = net.norm(states, "model.decoder.layernorm", EPSILON)
    for number, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        boxes = net(activation, net.linear(boxes, f"bbox_predictor.layers.{number}", exact=True))
    return net.finished(net.linear(states, "class_labels_classifier", exact=True), boxes)


def _attention(net: Builder, states: str, queries: str, keys: str, values: str, layer: str) -> str:
    exact = ".decoder." in layer  # in 8 bits, its attention loses half of the box AP
    inputs = zip((queries, keys, values), "qkv", strict=True)
    projected = (net.linear(one, f"{layer}.{part}_proj", exact=exact) for one, part in inputs)
    attended = net.linear(
        net("MultiHeadAttention", *projected, num_heads=HEADS), f"{layer}.out_proj", exact=exact
    )
    return net.norm(net("Add", states, attended), f"{layer}_layer_norm", EPSILON)


def _feed_forward(net: Builder, states: str, layer: str) -> str:
    inner = net.linear(net("Relu", net.linear(states, f"{layer}.fc1")), f"{layer}.fc2")
    return net.norm(net("Add", states, inner), f"{layer}.final_layer_norm", EPSILON)


class Planes(NamedTuple):
    """A tensor, with the step and the zero of its bytes if it is rounded."""

    name: str
    step: np.float32 = np.float32(1)
    zero: np.uint8 = np.uint8(0)


class Backbone:
    """In 8 bits, each tensor has a fixed range, and one that starts at zero does a ReLU's work."""

    def __init__(self, net: Builder) -> None:
        self._net, self._ranges = net, read_json(RANGES) if net.levels else []
        self.tensors: list[str] = []  # those that have a range, in its order
        planes = self._first_layer()
        planes = planes._replace(
            name=net("MaxPool", planes.name, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        )
        self.tensors.append(planes.name)
        for stage, blocks in enumerate(BLOCKS, 1):
            for block in range(blocks):
                planes = self._bottleneck(
                    planes, f"{_RESNET}.layer{stage}.{block}", 1 + (stage > 1 and not block)
                )
        kernel, bias = (net[f"model.input_projection.{part}"] for part in ("weight", "bias"))
        planes = self._convolution(planes, kernel, bias, relu=False)
        self.features = net("DequantizeLinear", *planes) if net.levels else planes.name

    def _first_layer(self) -> Planes:
        net, (kernel, bias) = self._net, self._folded(f"{_RESNET}.conv1", f"{_RESNET}.bn1")
        if not net.levels:
            return self._convolution(self._output(net.pixels(MEAN, DEVIATION)), kernel, bias, 2)
        pixels = net.input("pixels", np.uint8, [1, "height", "width", 3])  # it reads the photo's own bytes
        planes = Planes(net("Transpose", pixels, perm=[0, 3, 1, 2]), np.float32(1 / 255), np.uint8(GREY))
        self.tensors.append(planes.name)
        mean, deviation = (np.array(one, np.float32).reshape(3, 1, 1) for one in (MEAN, DEVIATION))
        bias = bias + (kernel * (GREY / 255 - mean) / deviation).sum(axis=(1, 2, 3))
        return self._convolution(planes, kernel / deviation, bias, 2)

    def _bottleneck(self, planes: Planes, block: str, stride: int) -> Planes:
        first, second, third = (
            self._folded(f"{block}.conv{number}", f"{block}.bn{number}") for number in "123"
        )
        inner = self._convolution(self._convolution(planes, *first), *second, stride)
        inner = self._convolution(inner, *third, relu=False)
        if block.endswith(".0"):
            shortcut = self._folded(f"{block}.downsample.0", f"{block}.downsample.1")
            planes = self._convolution(planes, *shortcut, stride, relu=False)
        if self._net.levels:
            return self._output(self._net("QLinearAdd", *inner, *planes, *self._grid()))
        return self._output(self._net("Relu", self._net("Add", inner.name, planes.name)))

    def _folded(self, layer: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
        """The kernel and bias of a convolution with its batch norm."""
        net = self._net
        gain = net[f"{norm}.weight"] / np.sqrt(net[f"{norm}.running_var"] + EPSILON)
        return net[f"{layer}.weight"] * gain[:, None, None, None], net[f"{norm}.bias"] - gain * net[
            f"{norm}.running_mean"
        ]

    def _convolution(
        self, planes: Planes, kernel: np.ndarray, bias: np.ndarray, stride: int = 1, *, relu: bool = True
    ) -> Planes:
        net = self._net
        shape = {"strides": [stride] * 2, "pads": [kernel.shape[2] // 2] * 4}
        if not net.levels:
            summed = net("Conv", planes.name, kernel, bias, **shape)
            return self._output(net("Relu", summed) if relu else summed)
        step = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / net.levels, 1e-7).astype(np.float32)
        rounded = (
            np.rint(kernel / step[:, None, None, None]).astype(np.int8),
            step,
            np.zeros(len(step), np.int8),
        )
        sums = np.rint(bias / (step * planes.step)).astype(np.int32)
        return self._output(net("QLinearConv", *planes, *rounded, *self._grid(), sums, **shape))

    def _grid(self) -> tuple[np.float32, np.uint8]:
        """The step and the zero of the next tensor."""
        low, high = self._ranges[len(self.tensors)]
        return np.float32((high - low) / 255), np.uint8(round(-low * 255 / (high - low)))

    def _output(self, name: str) -> Planes:
        planes = Planes(name, *self._grid()) if self._net.levels else Planes(name)
        self.tensors.append(name)
        return planes
