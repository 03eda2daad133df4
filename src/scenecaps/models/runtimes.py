"""A trained network as calls on NumPy arrays, which ONNX Runtime answers on a CPU and PyTorch elsewhere."""

import threading
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from scenecaps.core.installed import require_torch
from scenecaps.models.model_folder import StoredPart
from scenecaps.pretrained.devices import Device, is_cpu, on_device
from scenecaps.pretrained.sessions import Session, open_session

if TYPE_CHECKING:
    from torch import Tensor, nn


class Network(Protocol):
    def __call__(self, method: str, *arrays: np.ndarray) -> Sequence[np.ndarray]:
        """The outputs of the PyTorch module's method of this name."""

    def table(self, name: str) -> np.ndarray:
        """One of its buffers."""


def graph_file(description: Path, method: str) -> Path:
    """relations.score.onnx, beside relations.json."""
    return description.with_suffix(f".{method}.onnx")


def load_network(stored: StoredPart[Any], device: Device, methods: Sequence[str], module: str) -> Network:
    """`module` names the PyTorch class, as "relations.network.RelationNetwork"."""
    files = {method: graph_file(stored.path, method) for method in methods}
    # A graph names the weights that it points into.
    if is_cpu(device) and all(
        one.is_file() and stored.sha256.encode() in one.read_bytes() for one in files.values()
    ):
        return InOnnx(stored, files)
    return InTorch(torch_module(stored, device, module))


def torch_module(stored: StoredPart[Any], device: Device, module: str) -> Any:
    require_torch(f"{stored.path}: a model without ONNX graphs")
    where, _, name = module.rpartition(".")
    network = getattr(import_module(f"scenecaps.models.{where}"), name)(stored.settings)
    stored.load_into(network)
    return on_device(device, lambda: network.eval().to(device))


class InOnnx:
    def __init__(self, stored: StoredPart[Any], files: Mapping[str, Path]) -> None:
        self._weights, self._files = (stored.path.with_suffix(".safetensors").name, stored.data), files
        self._stored = stored
        self._sessions: dict[str, Session] = {}
        self._loading = threading.Lock()

    def __call__(self, method: str, *arrays: np.ndarray) -> Sequence[np.ndarray]:
        with self._loading:
            if method not in self._sessions:
                self._sessions[method] = open_session(self._files[method], threads=1, weights=self._weights)
        return self._sessions[method]({input_name(place): array for place, array in enumerate(arrays)})

    def table(self, name: str) -> np.ndarray:
        values = self._stored.weights[name]
        return values.astype(np.float32) if values.dtype == np.float16 else values


class InTorch:
    def __init__(self, module: "nn.Module") -> None:
        self.module = module

    def __call__(self, method: str, *arrays: np.ndarray) -> Sequence[np.ndarray]:
        import torch

        @torch.no_grad()
        def run() -> list[np.ndarray]:
            outputs = getattr(self.module, method)(*as_tensors(arrays, self.module))
            return [(one.float() if one.is_floating_point() else one).cpu().numpy() for one in outputs]

        return self._on_its_device(run)

    def table(self, name: str) -> np.ndarray:
        return self._on_its_device(lambda: self.module.get_buffer(name).cpu().numpy())

    def _on_its_device(self, work: Callable[[], Any]) -> Any:
        return on_device(_device_of(self.module), work)


def as_tensors(arrays: Sequence[np.ndarray], module: "nn.Module") -> tuple["Tensor", ...]:
    import torch

    device = _device_of(module)
    return tuple(torch.from_numpy(array).to(device) for array in arrays)


def _device_of(module: "nn.Module") -> Any:
    return next(chain(module.buffers(), module.parameters())).device


def input_name(place: int) -> str:
    return f"input{place}"
