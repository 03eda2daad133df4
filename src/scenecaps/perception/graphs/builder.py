"""Writing an ONNX graph layer by layer. A tensor is its name, and a NumPy value becomes a constant."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_FUSED = ("FastGelu", "MultiHeadAttention", "DynamicQuantizeMatMul")
LEVELS = 63  # a CPU without VNNI adds two products in 16 bits, which larger weights would overflow


class Builder:
    def __init__(self, weights: Path) -> None:
        self._file, self._numbers = safe_open(weights, "np"), count()
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        self.model = helper.make_model(
            helper.make_graph([], "network", [], []), opset_imports=opsets, ir_version=10
        )

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(name)

    def __call__(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, outputs: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"{operator}{next(self._numbers)}" for _ in range(outputs)]
        given = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        domain = _RUNTIME if operator in _FUSED else None
        self.model.graph.node.append(
            helper.make_node(operator, given, names, names[0], domain=domain, **attributes)
        )
        return names

    def input(self, name: str, dtype: type, shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.model.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def finished(self, *outputs: str) -> onnx.ModelProto:
        self.model.graph.output.extend(
            helper.make_tensor_value_info(one, onnx.TensorProto.FLOAT, None) for one in outputs
        )
        return self.model

    def linear(self, values: str, *layers: str, exact: bool = False, outliers: bool = False) -> str:
        """Several layers on one input run as one, in 8 bits unless `exact`.

        With `outliers` each token is rounded on its own scale, so that a huge one does not flatten the rest.
        """
        weight, bias = (
            np.concatenate([self[f"{layer}.{part}"] for layer in layers]) for part in ("weight", "bias")
        )
        if exact:
            return self("Add", self("MatMul", values, weight.T), bias)
        step = np.abs(weight).max(axis=1) / LEVELS
        rounded = np.rint(weight.T / step).astype(np.int8), step
        if not outliers:
            return self("DynamicQuantizeMatMul", values, *rounded, "", bias)
        largest = self("ReduceMax", self("Abs", values), np.array([-1]))
        return self(
            "Add",
            self("Mul", self("DynamicQuantizeMatMul", self("Div", values, largest), *rounded), largest),
            bias,
        )

    def norm(self, values: str, layer: str, epsilon: float) -> str:
        return self(
            "LayerNormalization", values, self[f"{layer}.weight"], self[f"{layer}.bias"], epsilon=epsilon
        )

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"constant{next(self._numbers)}"
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name
