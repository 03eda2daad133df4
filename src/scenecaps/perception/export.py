"""python -m scenecaps.perception.export NAME FILE: write a default network as an 8-bit ONNX graph."""

import io
import math
import sys
from functools import partial
from pathlib import Path

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.writing import replacing
from scenecaps.perception import hub, siglip
from scenecaps.perception.features import DINO_PATCH
from scenecaps.perception.networks import OnPixels
from scenecaps.perception.quantisation import quantise_backbone, quantise_linear_layers

RANGES = Path(__file__).with_name("detector_ranges.json")  # by recipes/detector_ranges.py


@torch.no_grad()
def exported(name: str) -> onnx.ModelProto:
    file, network = io.BytesIO(), OnPixels(name)
    network.model.set_attn_implementation("eager")  # the default exports with checks that cost time
    if name == hub.VISUAL_ENCODER:
        embeddings = network.model.embeddings
        embeddings.interpolate_pos_encoding = partial(_positions, embeddings.position_embeddings[0].detach())
    size = (siglip.SIDE, siglip.SIDE) if name == hub.IMAGE_ENCODER else (112, 168)
    torch.onnx.export(
        network,
        (torch.zeros(1, *size, 3, dtype=torch.uint8),),
        file,  # type: ignore[arg-type]
        input_names=["pixels"],
        dynamic_axes={"pixels": {0: "photos", 1: "height", 2: "width"}},
        dynamo=False,
    )
    return onnx.load_from_string(file.getvalue())


def _positions(table: Tensor, tokens: Tensor, height: int, width: int) -> Tensor:
    """DINOv2's resized position vectors, as two products. The runtime's own resizing takes 35 ms."""
    side = math.isqrt(len(table.tolist()) - 1)
    down, across = (
        functional.interpolate(torch.eye(side)[None, None], (pixels // DINO_PATCH, side), mode="bicubic")[
            0, 0
        ]
        for pixels in (height, width)
    )
    rows = (down @ table[1:].reshape(side, -1)).reshape(-1, side, table.shape[1])
    return torch.cat([table[:1], (across @ rows).flatten(0, 1)]).unsqueeze(0)


def write_compiled(name: str, file: Path) -> None:
    with replacing(file, one_of_many=True) as scratch:
        model = exported(name)
        if name == hub.DETECTOR:
            quantise_backbone(model.graph, read_json(RANGES))
        # In 8 bits, the attention of DETR's decoder loses half of the box AP.
        quantise_linear_layers(model, scratch, only="/encoder/|/mlp/")


if __name__ == "__main__":
    try:
        write_compiled(sys.argv[1], Path(sys.argv[2]))
    except ScenecapsError as error:
        sys.exit(str(error))
