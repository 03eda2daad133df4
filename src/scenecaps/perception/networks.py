"""The default pretrained networks as functions of pixels, in PyTorch or compiled for the CPU.

Shapes: B photos of H x W pixels.
"""

import hashlib
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.errors import ModelError
from scenecaps.perception import hub

logger = logging.getLogger(__name__)

# Raise it with any change to export.py, quantisation.py or the ranges, or the old graphs stay in use.
COMPILED_VERSION = 2
_CLASSES = {
    hub.DETECTOR: "AutoModelForObjectDetection",
    hub.VISUAL_ENCODER: "AutoModel",
    hub.IMAGE_ENCODER: "SiglipVisionModel",
}
Network = Callable[[Tensor], Sequence[Tensor]]
"""From 8-bit pixels, [B, H, W, 3], to float32 outputs on the CPU."""


class OnPixels(nn.Module):
    """DETR's logits and boxes, or an image encoder's tokens."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.is_detector = name == hub.DETECTOR
        self.model, processor = hub.load_pretrained(name, _CLASSES[name], "AutoImageProcessor")
        self._statistics = processor.image_mean, processor.image_std
        _fold_batch_norms(self.model)
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        mean, deviation = (255 * torch.tensor(values, device=pixels.device) for values in self._statistics)
        planes = pixels.permute(0, 3, 1, 2).float()
        outputs = self.model(pixel_values=(planes - mean.view(3, 1, 1)) / deviation.view(3, 1, 1))
        return (outputs.logits, outputs.pred_boxes) if self.is_detector else (outputs.last_hidden_state,)


def _fold_batch_norms(model: Any) -> None:
    for parent in list(model.modules()):
        layers = list(parent.named_children())
        for (_, before), (name, norm) in zip(layers, layers[1:], strict=False):  # noqa: RUF007
            if isinstance(before, nn.Conv2d) and hasattr(norm, "running_var"):
                statistics = (norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias)
                before.weight, before.bias = fuse_conv_bn_weights(before.weight, before.bias, *statistics)
                setattr(parent, name, nn.Identity())


def load_network(name: str, device: torch.device, *, rounded: bool) -> Network:
    if rounded and device.type == "cpu":
        return _compiled(name)
    network = OnPixels(name).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def run(pixels: Tensor) -> list[Tensor]:
        with torch.autocast(device.type, torch.float16, enabled=rounded):
            return [output.float().cpu() for output in network(pixels.to(device))]

    return run


def run_by_size(network: Network, photos: Sequence[Image.Image]) -> list[tuple[Tensor, ...]]:
    """Each photo's outputs. Photos of one size share a batch, since padding would change the result."""
    outputs: dict[int, tuple[Tensor, ...]] = {}
    for size in {photo.size for photo in photos}:
        places = [place for place, photo in enumerate(photos) if photo.size == size]
        pixels = torch.from_numpy(np.stack([np.asarray(photos[place]) for place in places]))
        outputs.update(zip(places, zip(*network(pixels), strict=True), strict=True))
    return [outputs[place] for place in range(len(photos))]


def _compiled(name: str) -> Network:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or the runtime reports its use to its maker
    import onnxruntime

    file = compiled_file(name)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # photos run side by side
    options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
    try:
        session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # the runtime's exceptions have no common base
        raise ModelError(f"{file}: damaged; delete it, and the next run makes it again") from error
    return lambda pixels: list(map(torch.from_numpy, session.run(None, {"pixels": pixels.numpy()})))


def compiled_file(name: str) -> Path:
    """The network as an 8-bit ONNX graph, which is made on first use."""
    hub.download(name)
    key = hashlib.sha256(os.fsencode(f"{COMPILED_VERSION} {hub.cached_folder(name)}")).hexdigest()[:12]
    file = cache_folder() / "compiled" / f"{name.rpartition('/')[2]}-{key}.onnx"
    if not file.exists():
        logger.info("Compiling %s once, to %s", name, file.parent)
        # Its own process gives the memory back, and keeps the exporter's warnings out of ours.
        command = [sys.executable, "-P", "-m", "scenecaps.perception.export", name, file]
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace")  # type: ignore[arg-type]
        if ended.returncode:
            cause = ended.stderr.strip().rpartition("\n")[2] or f"exit status {ended.returncode}"
            raise ModelError(f"cannot compile {name}: {cause}; --quality precise needs no compiling")
    return file
