"""Pretrained models in Transformers: the default ones on a GPU, and any other on any device."""

import inspect
import json
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from scenecaps.core.errors import ModelError, explain
from scenecaps.pretrained import hub
from scenecaps.pretrained.devices import Device, on_device
from scenecaps.pretrained.networks import Network

_CLASSES = {hub.DETECTOR: "AutoModelForObjectDetection", hub.IMAGE_ENCODER: "SiglipVisionModel"}


def load_pretrained(
    name: str, model_class: str, preprocessor_class: str, device: Device = "cpu"
) -> tuple[Any, Any]:
    """A frozen Transformers model in 32 bits and its preprocessor, by the names of their Auto classes."""
    hub.download(name)
    folder = hub.cached_folder(name)
    assert folder is not None
    return load_folder(name, folder, model_class, preprocessor_class, device, torch.float32)


def load_folder(
    name: str,
    folder: Path,
    model_class: str,
    preprocessor_class: str,
    device: Device,
    dtype: torch.dtype | str,
) -> tuple[Any, Any]:
    """Left to itself, Transformers offers to run the code that comes with a model."""
    try:
        with quiet():
            model, report = getattr(transformers, model_class).from_pretrained(
                folder,
                local_files_only=True,
                use_safetensors=True,
                output_loading_info=True,
                trust_remote_code=False,
                dtype=dtype,
                **_config_with_backbone(folder),
            )
            preprocessor = getattr(transformers, preprocessor_class).from_pretrained(
                folder, local_files_only=True, trust_remote_code=False
            )
    except Exception as error:  # a damaged file raises anything from OSError to SafetensorError
        advice = "" if Path(name).is_dir() else f"; delete {folder.parents[1]} to download it again"
        raise ModelError(f"{name}: cannot be loaded ({explain(error)}){advice}") from error
    # Transformers fills absent layers with random numbers. Nothing here reads a pooler's output.
    if untrained := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ModelError(f"{name}: has no weights for {untrained[0]}, so it does not fit this job")
    return on_device(device, lambda: model.eval().requires_grad_(False).to(device)), preprocessor


def _config_with_backbone(folder: Path) -> dict[str, Any]:
    """Given `backbone_kwargs`, Transformers asks the hub whether a timm backbone's name is a model there."""
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("backbone_config") or not (
        config.get("backbone_kwargs") and config.get("use_timm_backbone")
    ):
        return {}
    backbone = {"model_type": "timm_backbone", "backbone": config["backbone"], **config["backbone_kwargs"]}
    return {"config": transformers.AutoConfig.for_model(**config | {"backbone_config": backbone})}


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back the libraries' reports, and leave their settings as the calling program had them."""
    settings = transformers.utils.logging
    settings.get_verbosity()  # makes Transformers set its level now, not after ours
    had_bars = settings.is_progress_bar_enabled()
    with (
        hub.silenced(*map(logging.getLogger, ("transformers", "huggingface_hub", "timm"))),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        settings.disable_progress_bar()
        try:
            yield
        finally:
            if had_bars:
                settings.enable_progress_bar()


def _on_pixels(
    model: Any, processor: Any, device: Device, *, rounded: bool = False, **options: Any
) -> Network:
    mean, deviation = (
        255 * torch.tensor(one).view(-1, 1, 1) for one in (processor.image_mean, processor.image_std)
    )
    kind = torch.device(device).type

    @torch.no_grad()
    def run(pixels: np.ndarray) -> list[np.ndarray]:
        planes = torch.from_numpy(pixels).to(device).permute(0, 3, 1, 2).float()
        with torch.autocast(kind, torch.float16, enabled=rounded and kind != "cpu"):
            found = model(pixel_values=(planes - mean.to(device)) / deviation.to(device), **options)
        outputs = (found.logits, found.pred_boxes) if "pred_boxes" in found else (found.last_hidden_state,)
        return [output.float().cpu().numpy() for output in outputs]

    return lambda pixels: on_device(device, lambda: run(pixels))


def default_network(name: str, device: Device, *, rounded: bool) -> Network:
    loaded = load_pretrained(name, _CLASSES.get(name, "AutoModel"), "AutoImageProcessor", device)
    return _on_pixels(*loaded, device, rounded=rounded)


def any_encoder(name: str, device: Device) -> tuple[Network, int]:
    """A vision Transformer, and the side of its patches."""
    model, processor = load_pretrained(name, "AutoModel", "AutoImageProcessor", device)
    model = getattr(model, "vision_model", model)
    if not isinstance(patch := getattr(model.config, "patch_size", None), int):
        raise ModelError(f"{name}: is no vision Transformer, so it does not fit this job")
    # A plain ViT takes only its own size, unless it is told to stretch its position vectors.
    stretches = {"interpolate_pos_encoding": True}.keys() & inspect.signature(model.forward).parameters
    return _on_pixels(model, processor, device, **dict.fromkeys(stretches, True)), patch


def any_label_encoder(name: str) -> Callable[[str], np.ndarray]:
    """From a text to its tokens' states."""
    model, tokenizer = load_pretrained(name, "AutoModel", "AutoTokenizer")

    def run(text: str) -> np.ndarray:
        return (
            model(**tokenizer(text, truncation=True, max_length=64, return_tensors="pt"))
            .last_hidden_state[0]
            .numpy()
        )

    return run


class AnyDetector:
    def __init__(self, name: str, device: Device) -> None:
        self._model, self._processor = load_pretrained(
            name, "AutoModelForObjectDetection", "AutoImageProcessor", device
        )
        self._device, self._classes = device, self._model.config.id2label
        trial = self._processor(images=Image.new("RGB", (64, 64)), return_tensors="pt")
        outputs = on_device(device, lambda: self._model(**trial.to(device)).logits.shape[2])
        self.has_background = outputs > len(self._classes)  # a softmax has one more, for "no object"

    def __call__(self, photo: Image.Image, least: float) -> tuple[list[float], list[str], np.ndarray]:
        """Scores, classes, and corners as fractions of the photo."""
        inputs = self._processor(images=photo, return_tensors="pt")

        @torch.no_grad()
        def run() -> tuple[list[float], list[str], np.ndarray]:
            outputs = self._model(**inputs.to(self._device))
            (found,) = self._processor.post_process_object_detection(
                outputs, threshold=least, target_sizes=[(1, 1)]
            )
            names = [self._classes[number] for number in found["labels"].tolist()]
            return found["scores"].tolist(), names, found["boxes"].cpu().numpy()

        return on_device(self._device, run)
