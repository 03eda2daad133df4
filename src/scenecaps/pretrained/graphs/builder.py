"""Writing an ONNX graph layer by layer. A tensor is its name, and a NumPy value becomes a constant."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from scenecaps.pretrained.tensors import Tensors

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_FUSED = ("FastGelu", "MultiHeadAttention", "GroupQueryAttention", "DynamicQuantizeMatMul", "QLinearAdd")
LINEAR_LEVELS = 63  # safe on any CPU, and no worse in a linear layer than 127
_INLINE, _PAGE = 4096, 65_536  # bytes. A larger constant goes to a file that the runtime maps


def _empty_model() -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
    return helper.make_model(helper.make_graph([], "network", [], []), opset_imports=opsets, ir_version=10)


def integer_product() -> onnx.ModelProto:
    model, kinds = _empty_model(), onnx.TensorProto
    model.graph.node.append(helper.make_node("MatMulInteger", ["values", "weights"], ["sums"]))
    for name, kind in (("values", kinds.UINT8), ("weights", kinds.INT8)):
        model.graph.input.append(helper.make_tensor_value_info(name, kind, None))
    model.graph.output.append(helper.make_tensor_value_info("sums", kinds.INT32, None))
    return model


class Builder:
    def __init__(self, folder: Path, levels: int, constants: BinaryIO, location: str) -> None:
        """`levels` is the largest integer weight, or 0 for floats. `location` names the file `constants`."""
        self.folder, self.weights = folder, Tensors(folder / "model.safetensors")
        self.levels, self.model = levels, _empty_model()
        self._constants, self._location, self._numbers = constants, location, count()

    def __getitem__(self, name: str) -> np.ndarray:
        return self.weights[name]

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

    def pixels(self, mean: Sequence[float], deviation: Sequence[float]) -> str:
        """The input of bytes, [1, H, W, 3], as normalised planes, [1, 3, H, W]."""
        values = self(
            "Cast", self.input("pixels", np.uint8, [1, "height", "width", 3]), to=onnx.TensorProto.FLOAT
        )
        shift, scale = (255 * np.array(one, np.float32).reshape(3, 1, 1) for one in (mean, deviation))
        return self("Div", self("Sub", self("Transpose", values, perm=[0, 3, 1, 2]), shift), scale)

    def tokens(self, planes: str) -> str:
        """From [1, C, H, W] to [1, H * W, C]."""
        return self("Transpose", self("Reshape", planes, np.array([0, 0, -1])), perm=[0, 2, 1])

    def finished(self, *outputs: str) -> onnx.ModelProto:
        self.model.graph.output.extend(
            helper.make_tensor_value_info(one, onnx.TensorProto.FLOAT, None) for one in outputs
        )
        return self.model

    def linear(self, values: str, *layers: str, exact: bool = False, outliers: bool = False) -> str:
        """Several layers on one input run as one."""
        weight, bias = (self.joined(layers, part) for part in ("weight", "bias"))
        return self.product(values, weight, bias, exact=exact, outliers=outliers)

    def joined(self, layers: Sequence[str], part: str) -> np.ndarray:
        return np.concatenate([self[f"{layer}.{part}"] for layer in layers])

    def product(
        self, values: str, weight: np.ndarray, *bias: np.ndarray, exact: bool = False, outliers: bool = False
    ) -> str:
        """With `outliers` each token is rounded on its own scale, so that a huge one flattens no other."""
        if exact or not self.levels:
            product = self("MatMul", values, weight.T)
        else:
            step = np.abs(weight).max(axis=1).clip(min=1e-9) / LINEAR_LEVELS
            rounded = np.rint(weight.T / step).astype(np.int8), step
            if not outliers:
                return self("DynamicQuantizeMatMul", values, *rounded, "", *bias)
            largest = self("ReduceMax", self("Abs", values), np.array([-1]))
            scaled = self("Div", values, largest)
            product = self("Mul", self("DynamicQuantizeMatMul", scaled, *rounded), largest)
        return self("Add", product, *bias) if bias else product

    def self_attention(self, values: str, projections: Sequence[str], heads: int) -> str:
        """`projections` are the layers of the queries, the keys and the values."""
        parts = self.several(3, "Split", self.linear(values, *projections), axis=2, num_outputs=3)
        return self("MultiHeadAttention", *parts, num_heads=heads)

    def norm(self, values: str, layer: str, epsilon: float) -> str:
        return self(
            "LayerNormalization", values, self[f"{layer}.weight"], self[f"{layer}.bias"], epsilon=epsilon
        )

    def _constant(self, value: np.ndarray | np.generic) -> str:
        tensor = numpy_helper.from_array(np.asarray(value), f"constant{next(self._numbers)}")
        if value.nbytes > _INLINE:
            self._constants.write(bytes(-self._constants.tell() % _PAGE))
            set_external_data(tensor, self._location, self._constants.tell(), value.nbytes)
            self._constants.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        self.model.graph.initializer.append(tensor)
        return tensor.name
