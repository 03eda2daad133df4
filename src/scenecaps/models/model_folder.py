"""A model folder holds, for each part, PART.json (settings, vocabularies) and PART.safetensors."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError

from scenecaps.core.errors import ModelError, ScenecapsError, explain
from scenecaps.core.graph import plain_label
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.writing import replacing

if TYPE_CHECKING:
    from torch import nn

MODEL_FORMAT = "scenecaps-model/1"
SHIPPED = Path(__file__).parents[1] / "weights"
PARTS = ("relations", "interactions", "attributes", "captions")
Label = Annotated[str, AfterValidator(plain_label)]  # as a person types it into a recipe


class Settings(BaseModel):
    """Settings of a model or recipe. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class StoredPart(Generic[SettingsT]):
    settings: SettingsT
    weights: dict[str, np.ndarray]
    fingerprint: str
    path: Path
    data: bytes = b""  # of the weights' file
    sha256: str = ""

    def load_into(self, network: "nn.Module") -> None:
        """Fill every layer of the network, or refuse: untrained layers must never produce output."""
        import torch

        expected = {name: tensor.shape for name, tensor in network.state_dict().items()}
        stored = {name: tensor.shape for name, tensor in self.weights.items()}
        if misfits := sorted(name for name, _ in expected.items() ^ stored.items()):
            raise ModelError(f"{self.path}: its settings do not fit its weights (at {misfits[0]})")
        network.load_state_dict({name: torch.tensor(values) for name, values in self.weights.items()})


def read_own_or_shipped(
    folder: Path | None, part: str, settings_type: type[SettingsT]
) -> StoredPart[SettingsT]:
    """From the user's folder if it has any file of this part, or else from the shipped model."""
    return read_part(folder if folder and has_part(folder, part) else SHIPPED, part, settings_type)


def has_part(folder: Path, part: str) -> bool:
    return any((folder / f"{part}{suffix}").exists() for suffix in (".json", ".safetensors"))


def taught_part(part: str) -> str:
    """The name of the files with a part's taught words, which are beside it or beside the shipped one."""
    return f"{part}.taught"


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise ModelError(f"{folder}: no such model folder")
    if not any(has_part(folder, name) for part in PARTS for name in (part, taught_part(part))):
        raise ModelError(f"{folder}: not a model folder; it holds no {'.json, '.join(PARTS)}.json")


def save_part(folder: Path, part: str, settings: Settings, network: "nn.Module") -> None:
    # Half precision halves the files; the networks still compute in float32.
    weights = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous().numpy()
        for name, tensor in network.state_dict().items()
    }
    if not all(np.isfinite(tensor).all() for tensor in weights.values()):
        raise ModelError(f"{folder}: the weights are too large to be stored. Try a lower learning_rate")
    save_weights(folder, part, settings, weights)


def save_weights(folder: Path, part: str, settings: Settings, weights: dict[str, np.ndarray]) -> None:
    data = safetensors.numpy.save(weights)
    description = {
        "format": MODEL_FORMAT,
        "part": part,
        "weights_sha256": hashlib.sha256(data).hexdigest(),
        "settings_sha256": digest(settings.model_dump(mode="json")),
        "settings": settings.model_dump(mode="json"),
    }
    with replacing(folder / f"{part}.safetensors") as scratch:
        scratch.write_bytes(data)
    with replacing(folder / f"{part}.json") as scratch:
        scratch.write_text(json.dumps(description, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_part(folder: Path, part: str, settings_type: type[SettingsT]) -> StoredPart[SettingsT]:
    path, weights_path = folder / f"{part}.json", folder / f"{part}.safetensors"
    try:
        description = read_json(path)
    except ScenecapsError as error:
        raise ModelError(str(error)) from error
    if not isinstance(description, dict) or description.get("part") != part:
        raise ModelError(f"{path}: does not describe a scenecaps {part} model")
    if (version := description.get("format")) != MODEL_FORMAT:
        raise ModelError(f"{path}: this release reads {MODEL_FORMAT!r}, not {version!r}")
    try:
        settings = settings_type.model_validate(description.get("settings"))
        data = weights_path.read_bytes()
        weights = safetensors.numpy.load(data)
    except ValidationError as error:
        raise ModelError(f"{path}: {explain(error)}") from error
    except OSError as error:
        raise ModelError(f"{weights_path}: {explain(error)}") from error
    except SafetensorError as error:
        raise ModelError(f"{weights_path}: cut short or damaged; copy it again") from error
    if hashlib.sha256(data).hexdigest() != description.get("weights_sha256"):
        raise ModelError(f"{weights_path}: damaged, or not the weights that {path.name} was written with")
    # A reordered vocabulary fits the weights' shapes and would give nonsense.
    if digest(description["settings"]) != description.get("settings_sha256"):
        raise ModelError(f"{path}: its settings were changed after training, so they may not fit the weights")
    return StoredPart(settings, weights, digest(description), path, data, description["weights_sha256"])


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever its layout in a file."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
