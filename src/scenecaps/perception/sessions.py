"""ONNX Runtime, and the cache of the pretrained networks' filled graphs."""

import hashlib
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.errors import ModelError
from scenecaps.formats.common.writing import locked
from scenecaps.perception import hub

logger = logging.getLogger(__name__)

GRAPHS = Path(__file__).with_name("graphs")
Session = Callable[[Mapping[str, np.ndarray]], list[np.ndarray]]


def open_session(file: Path) -> Session:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or the runtime reports its use to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # the runtime's exceptions have no common base
        raise ModelError(f"{file}: damaged; delete it, and the next run makes it again") from error
    return lambda inputs: session.run(None, inputs)


def filled_graph(model: str, graph: str) -> Path:
    """The file of a function in `graphs`, such as "siglip.text_tower", with a pretrained model's weights."""
    hub.download(model)
    folder, (module, function) = hub.cached_folder(model), graph.split(".")
    assert folder
    sources = b"".join((GRAPHS / f"{name}.py").read_bytes() for name in ("builder", module))
    file = (
        cache_folder()
        / "compiled"
        / f"{graph}-{hashlib.sha256(sources + folder.name.encode()).hexdigest()[:12]}.onnx"
    )
    if not file.exists():
        from importlib import import_module

        from scenecaps.perception.graphs.builder import Builder

        with locked(file, one_of_many=True) as writer, writer.replacing() as scratch:
            build = getattr(import_module(f"scenecaps.perception.graphs.{module}"), function)
            scratch.write_bytes(build(Builder(folder / "model.safetensors")).SerializeToString())
    return file
