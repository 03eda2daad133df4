"""What the four trained parts share: settings, a network, and loading both."""

from pathlib import Path
from typing import Any, ClassVar, Self

from scenecaps.models import model_folder
from scenecaps.models.runtimes import load_network
from scenecaps.pretrained.devices import Device


class Predictor:
    """Its constructor takes the settings, a `Network` and a fingerprint."""

    PART: ClassVar[str]
    SETTINGS: ClassVar[type[model_folder.Settings]]
    MODULE: ClassVar[str]  # the PyTorch class, within `scenecaps.models`

    @staticmethod
    def methods(settings: Any) -> list[str]:
        """Those of the module that it calls. Each has an ONNX graph."""
        raise NotImplementedError

    @classmethod
    def load(cls, folder: Path | None, device: Device) -> Self:
        stored = model_folder.read_own_or_shipped(folder, cls.PART, cls.SETTINGS)
        network = load_network(stored, device, cls.methods(stored.settings), cls.MODULE)
        return cls(stored.settings, network, stored.fingerprint)  # type: ignore[call-arg]
