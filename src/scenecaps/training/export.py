"""A trained part's ONNX graphs. They hold no weights, but point into its safetensors file."""

import io
import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from scenecaps.core.errors import explain
from scenecaps.formats.common.writing import replacing
from scenecaps.models import model_folder
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.interactions.predictor import InteractionPredictor
from scenecaps.models.model_folder import StoredPart
from scenecaps.models.parser.parser import Parser
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.runtimes import graph_file, input_name, torch_module
from scenecaps.pretrained.hub import silenced

logger = logging.getLogger(__name__)

USERS: dict[str, Any] = {
    "relations": RelationPredictor,
    "interactions": InteractionPredictor,
    "attributes": AttributePredictor,
    "captions": Captioner,
    "parser": Parser,
}
# The axes of any length, with one each for the example: the exporter would fix an axis of 0 or 1.
_LENGTHS = {"O": 5, "P": 7, "R": 3, "A": 4, "O+R+A": 12, "U": 9, "B": 2, "M": 6, "S": 8, "N": 10}
Shape = tuple[torch.dtype | int | str, ...]  # the type, and then the axes
FLOAT, LONG, BOOL = torch.float32, torch.int64, torch.bool


def export_part(folder: Path, part: str) -> None:
    user = USERS[part]
    stored = model_folder.read_part(folder, part, user.SETTINGS)
    for method in user.methods(stored.settings):
        try:
            graph = _exported(
                torch_module(stored, "cpu", user.MODULE), method, list(_inputs(method, stored.settings))
            )
        except Exception as error:  # the exporter and its passes have no common base, and the model is saved
            logger.warning("%s: has no ONNX graph, so it runs in PyTorch: %s", stored.path, explain(error))
            return
        with replacing(graph_file(stored.path, method)) as scratch:
            scratch.write_bytes(_pointing_into(graph, stored).SerializeToString())


def _inputs(method: str, settings: Any) -> Iterator[Shape]:
    if method == "tag":
        yield from ((FLOAT, "B", "M", settings.feature_size), (BOOL, "B", "M"))
        return
    label, visual, width = (
        settings.label_size,
        settings.visual_size or 0,
        getattr(settings.network, "width", 0),
    )
    if method in ("score", "classify"):
        yield from ((FLOAT, "O", label), (FLOAT, "O", visual), (BOOL, "O"), (FLOAT, "O", 4), (BOOL, "O"))
        yield from ((FLOAT, "O", 2), (LONG, "O"), (LONG, "P", 2), (FLOAT, "P", visual))
        yield from [(FLOAT, "U", label)] * (
            method == "score" and getattr(settings.network, "head", "") == "open"
        )
    elif method in ("of_objects", "of_photos"):
        yield from ((FLOAT, "O", (2 if method == "of_objects" else 3) * visual), (FLOAT, "O", label))
    elif method == "encode" and settings.network.copy_head:
        yield from ((FLOAT, "U", label), (LONG, "O+R+A"), (FLOAT, "O+R+A", settings.feature_count))
        yield from ((FLOAT, "O", 6), (LONG, "R", 2), (LONG, "A"), (LONG, "B", "M"), (LONG, "B", "S", 4))
    elif method == "encode":
        yield from ((LONG, "O+R+A"), (FLOAT, "O", 6), (LONG, "R", 2), (LONG, "A"), (LONG, "B", "M"))
        yield from [(FLOAT, "B", visual)] * bool(visual)
    else:
        yield from ((LONG, "N"), (LONG, "N"), (FLOAT, 4, "N", width))
        yield from [(FLOAT, "B", "S", width), (BOOL, "B", "S")] * settings.network.copy_head
        yield from ((FLOAT, "B", "M", width), (FLOAT, "B", "M", settings.network.attention_width))
        yield from ((BOOL, "B", "M"), (FLOAT, "B", 4 * width))


class _Method(nn.Module):
    def __init__(self, network: nn.Module, method: str) -> None:
        super().__init__()
        self.network, self._method = network, method

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(getattr(self.network, self._method)(*inputs))


def _exported(network: nn.Module, method: str, shapes: list[Any]) -> onnx.ModelProto:
    examples = tuple(
        torch.ones([_LENGTHS.get(axis, axis) for axis in axes], dtype=kind) for kind, *axes in shapes
    )
    free = tuple(
        {place: torch.export.Dim.AUTO for place, axis in enumerate(axes) if axis in _LENGTHS}
        for _, *axes in shapes
    )
    chatty = map(logging.getLogger, ("torch", "torch.onnx", "torch.export", "onnxscript", "onnx_ir"))
    with (
        silenced(*chatty),
        warnings.catch_warnings(),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        warnings.simplefilter("ignore")
        names = list(map(input_name, range(len(shapes))))
        program = torch.onnx.export(
            _Method(network, method).eval(),
            examples,
            input_names=names,
            dynamic_shapes=(free,),
            dynamo=True,
            optimize=False,  # folding would copy the weights into the graph
            opset_version=18,
        )
    assert program
    return program.model_proto


def _pointing_into(model: onnx.ModelProto, stored: StoredPart[Any]) -> onnx.ModelProto:
    """Each large weight becomes a cast of its half-precision bytes in the safetensors file."""
    length = int.from_bytes(stored.data[:8], "little")
    header, casts = json.loads(stored.data[8 : 8 + length]), []
    for tensor in model.graph.initializer:
        entry = header.get(name := tensor.name.removeprefix("network."))
        if entry and entry["dtype"] == "F16" and list(tensor.dims) == entry["shape"]:
            casts.append(
                helper.make_node("Cast", [f"stored.{name}"], [tensor.name], to=onnx.TensorProto.FLOAT)
            )
            start, end = entry["data_offsets"]
            where = {
                "location": stored.path.with_suffix(".safetensors").name,
                "offset": 8 + length + start,
                "length": end - start,
            }
            tensor.name, tensor.data_type, tensor.data_location = (
                f"stored.{name}",
                tensor.FLOAT16,
                tensor.EXTERNAL,
            )
            tensor.ClearField("raw_data")
            tensor.external_data.extend(
                onnx.StringStringEntryProto(key=key, value=str(one)) for key, one in where.items()
            )
    nodes = [*casts, *model.graph.node]
    for part in (*nodes, *model.graph.input, *model.graph.output, *model.graph.initializer, model.graph):
        part.ClearField("metadata_props")  # the exporter's notes, with this machine's paths
    del model.graph.node[:], model.graph.value_info[:]
    model.graph.node.extend(nodes)
    helper.set_model_props(model, {"weights_sha256": stored.sha256})
    return model
