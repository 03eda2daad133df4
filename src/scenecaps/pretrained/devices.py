"""Where the networks run: on the CPU in ONNX Runtime, and anywhere else in PyTorch."""

import os
import platform
import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from scenecaps.core.errors import ModelError
from scenecaps.core.installed import has_torch, require_torch

if TYPE_CHECKING:
    import torch

Result = TypeVar("Result")
Device: TypeAlias = "str | torch.device"
CPU = "cpu"  # "cpu:0" is PyTorch's
_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's and WSL's
_THE_GPUS_THREAD = ThreadPoolExecutor(1)


def is_cpu(device: Device) -> bool:
    return str(device) == CPU


def resolve_device(name: str) -> str:
    if name == CPU or (name == "auto" and not (has_torch() and _may_have_gpu())):
        return CPU
    require_torch(f"the device {name!r}")
    import torch

    if name == "auto":
        return str(torch.accelerator.current_accelerator(check_available=True) or CPU)
    try:
        on_device(name, lambda: torch.zeros(1, device=name).cpu())
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(f"the device {name!r} is not available here; try 'cpu'") from error
    return name


def _may_have_gpu() -> bool:
    """Asking PyTorch takes seconds, and most laptops have none that it can use."""
    is_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    has_driver = any(Path(driver).exists() for driver in _DRIVERS) or shutil.which("nvidia-smi")
    return bool(is_apple_silicon or has_driver or _is_intel_build())


def _is_intel_build() -> bool:
    spec = find_spec("torch")
    return bool(spec and spec.origin and "+xpu" in Path(spec.origin).with_name("version.py").read_text())


def on_device(device: Device, work: Callable[[], Result]) -> Result:
    """Apple's MPS crashes when several threads call it, so one thread makes all the calls."""
    return work() if is_cpu(device) else _THE_GPUS_THREAD.submit(work).result()


def cpu_threads() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _OneBlasThread(ContextDecorator):
    """NumPy's idle threads spin, and take a quarter of the time from the networks. Several may be inside."""

    def __init__(self) -> None:
        self._inside, self._lock = 0, threading.Lock()
        self._controller: Any = None

    def __enter__(self) -> None:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            self._controller = self._controller or ThreadpoolController().select(user_api="blas")
            if not self._inside:
                self._limit = self._controller.limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
