"""Reading a safetensors file in parts, also where it holds bfloat16, which NumPy lacks."""

import json
import math
from pathlib import Path

import numpy as np

from scenecaps.core.errors import ModelError

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Tensors:
    """They come as float32. Nothing is mapped or kept, so what was read takes no memory afterwards."""

    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            with file.open("rb") as opened:
                size, length = file.stat().st_size, int.from_bytes(opened.read(8), "little")
                self._entries = json.loads(opened.read(min(length, size)))
            self._entries.pop("__metadata__", None)
            self._start = 8 + length
            if self._start + max(entry["data_offsets"][1] for entry in self._entries.values()) != size:
                raise ValueError("its size is not that of its tensors")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{file}: damaged; delete its folder to download it again") from error

    def __getitem__(self, name: str) -> np.ndarray:
        return self.rows(name, 0, self._entries[name]["shape"][0])

    def rows(self, name: str, start: int, stop: int) -> np.ndarray:
        entry = self._entries[name]
        kind, (rows, *shape) = np.dtype(_STORED_AS[entry["dtype"]]), entry["shape"]
        offset = self._start + entry["data_offsets"][0] + start * math.prod(shape) * kind.itemsize
        values = np.fromfile(self._file, kind, (min(stop, rows) - start) * math.prod(shape), offset=offset)
        if entry["dtype"] == "BF16":  # the upper half of a float32
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(-1, *shape)
