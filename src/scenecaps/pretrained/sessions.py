"""ONNX Runtime, and the cache of the pretrained networks' filled graphs."""

import hashlib
import os
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.errors import ModelError
from scenecaps.core.threads import stop_if_abandoned
from scenecaps.formats.common.writing import locked, replacing
from scenecaps.pretrained import hub
from scenecaps.pretrained.devices import cpu_threads

GRAPHS = Path(__file__).with_name("graphs")
MAX_THREADS = 8  # of one network; more gain nothing on so small an input
# A 7-bit weight times an 8-bit value, twice, fits the 16 bits in which a CPU without VNNI adds them.
EXACT, FULL_RANGE, REDUCED_RANGE = 0, 127, 63
Session = Callable[[Mapping[str, np.ndarray]], list[np.ndarray]]


def open_session(
    file: Path, *, threads: int | None = None, weights: tuple[str, bytes] | None = None, pooled: bool = True
) -> Session:
    """`weights` are the name and the content of a file to which the graph points.

    A `pooled` session is faster, and keeps the memory of its largest run.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or the runtime reports its use to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = min(threads or cpu_threads(), MAX_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # it would slow other programs
    options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
    options.enable_cpu_mem_arena = pooled
    if weights:
        name, content = weights
        if hasattr(options, "add_external_initializers_from_files_in_memory"):
            options.add_external_initializers_from_files_in_memory([name], [content], [len(content)])
        elif not (beside := file.with_name(name)).is_file() or beside.read_bytes() != content:
            # Version 1.23, the last for Intel Macs and macOS 13, reads the file itself.
            raise ModelError(f"{beside}: has changed since the model was loaded; run the command again")
    try:
        session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # the runtime's exceptions have no common base
        advice = "delete it to run in PyTorch" if weights else "delete it, and the next run makes it again"
        raise ModelError(f"{file}: damaged; {advice}") from error
    names = [one.name for one in session.get_inputs()]

    def run(inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        stop_if_abandoned()
        return session.run(None, {name: inputs[name] for name in names})

    return run


def filled_graph(model: str, graph: str, levels: int) -> Path:
    """The file of a function in `graphs`, such as "siglip.text_tower", with a pretrained model's weights.

    `levels` is the largest integer weight, or EXACT for 32-bit floats.
    """
    hub.download(model)
    folder, (module, function) = hub.cached_folder(model), graph.split(".")
    assert folder
    sources = [GRAPHS / "builder.py", *sorted(GRAPHS.glob(f"{module}*.*"))]
    key = hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + folder.name.encode()).hexdigest()[:12]
    file = cache_folder() / "compiled" / f"{graph}-{levels}-{key}.onnx"
    if not (file.exists() and (data := file.with_suffix(".data")).exists()):
        from scenecaps.pretrained.graphs.builder import Builder

        build, data = (
            getattr(import_module(f"scenecaps.pretrained.graphs.{module}"), function),
            file.with_suffix(".data"),
        )
        with locked(file, one_of_many=True) as writer:
            if not (file.exists() and data.exists()):  # another command may have made it meanwhile
                with replacing(data, one_of_many=True) as scratch, scratch.open("wb") as constants:
                    built = build(Builder(folder, levels, constants, data.name))
                with writer.replacing() as scratch:
                    scratch.write_bytes(built.SerializeToString())
    return file


@cache
def safe_levels() -> int:
    """The largest 8-bit weight whose sums this CPU does not clip, found by trying."""
    file = cache_folder() / "compiled" / "product.onnx"
    if not file.exists():
        from scenecaps.pretrained.graphs.builder import integer_product

        with replacing(file, one_of_many=True) as scratch:
            scratch.write_bytes(integer_product().SerializeToString())
    inputs = {"values": np.full((16, 64), 255, np.uint8), "weights": np.full((64, 16), FULL_RANGE, np.int8)}
    (sums,) = open_session(file, threads=1)(inputs)
    return FULL_RANGE if (sums == 64 * 255 * FULL_RANGE).all() else REDUCED_RANGE
