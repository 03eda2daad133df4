"""Checkpoints: weights, optimiser state and step in one safetensors file, so nothing is unpickled."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim import Optimizer

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.formats.common.writing import replacing
from scenecaps.pretrained import hub
from scenecaps.training.recipe import Recipe

CHECKPOINT_FORMAT = "scenecaps-checkpoint/1"


def with_stored_encoder(recipe: Recipe, checkpoint: Path) -> Recipe:
    """A run that has begun keeps its encoder, whatever the default is. Those of 0.1.0 do not name it."""
    network: Any = recipe.network
    if "visual_encoder" not in network.model_fields_set:
        with suppress(OSError, SafetensorError), safe_open(checkpoint, "pt") as file:
            encoder = {"visual_encoder": (file.metadata() or {}).get("visual_encoder") or hub.VISUAL_ENCODER}
            # The keys that the recipe sets identify its run, so this one must not count as set.
            network = network.model_construct(network.model_fields_set, **dict(network) | encoder)
    return type(recipe).model_construct(recipe.model_fields_set, **dict(recipe) | {"network": network})


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # a digest of the recipe and data; another run's checkpoint is refused
    visual_encoder: str = ""

    def save(self, network: nn.Module, optimizer: Optimizer, step: int) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
        for parameter, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{parameter}/{name}": value for name, value in state.items()}
        metadata = {"format": CHECKPOINT_FORMAT, "run": self.run, "step": str(step)}
        metadata["visual_encoder"] = self.visual_encoder
        data = safetensors.torch.save(
            {name: value.cpu().contiguous() for name, value in tensors.items()}, metadata
        )
        with replacing(self.path) as scratch:
            scratch.write_bytes(data)

    def restore(self, network: nn.Module, optimizer: Optimizer) -> int:
        """Load the checkpoint if there is one, and return the number of steps already taken."""
        if not self.path.exists():
            return 0
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
            tensors = safetensors.torch.load(self.path.read_bytes())
        except (OSError, SafetensorError) as error:
            raise ScenecapsError(
                f"{self.path}: damaged ({explain(error)}); delete it to start again"
            ) from error
        if (version := metadata.get("format")) != CHECKPOINT_FORMAT:
            raise ScenecapsError(f"{self.path}: this release reads {CHECKPOINT_FORMAT!r}, not {version!r}")
        if metadata.get("run") != self.run:
            raise ScenecapsError(
                f"{self.path}: comes from another recipe or other data; choose another --out"
            )
        weights: dict[str, Tensor] = {}
        states: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            kind, *names = key.split("/")
            if kind == "network":
                weights[names[0]] = tensor
            else:
                states[int(names[0])][names[1]] = tensor
        if "label_vectors" in weights:  # they are frozen, and built for each run from today's lexicon
            weights["label_vectors"] = network.get_buffer("label_vectors")
        network.load_state_dict(weights)
        optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(states)})
        return int(metadata["step"])
