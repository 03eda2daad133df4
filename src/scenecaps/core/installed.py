"""What to install for a feature whose packages are missing."""

from importlib.util import find_spec

from scenecaps.core.errors import ModelError, ScenecapsError


def has_torch() -> bool:
    """All of the extra: an environment may have a PyTorch of its own, but the detector needs the rest."""
    return all(map(find_spec, ("torch", "torchvision", "timm", "transformers")))


def require_torch(feature: str, extra: str = "torch") -> None:
    if not has_torch():
        raise ModelError(_advice(feature, extra))


def require_extra(feature: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ScenecapsError(_advice(feature, extra))


def _advice(feature: str, extra: str) -> str:
    return f'{feature} needs the "{extra}" extra: run pip install ".[{extra}]" in the repository'
