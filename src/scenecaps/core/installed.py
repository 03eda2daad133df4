"""What to install for a feature whose packages are missing."""

from importlib.util import find_spec

from scenecaps.core.errors import ModelError, ScenecapsError


def has_torch() -> bool:
    """Not in scenecaps-slim."""
    return bool(find_spec("torch") and find_spec("transformers"))


def require_torch(feature: str, extra: str = "") -> None:
    if not has_torch():
        project = f'".[{extra}]"' if extra else "."
        commands = f"pip uninstall scenecaps-slim, and then pip install {project}"
        raise ModelError(f"{feature} needs PyTorch: run {commands} in the repository")


def require_extra(feature: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        command = f'pip install "{"." if has_torch() else "./slim"}[{extra}]"'
        raise ScenecapsError(f'{feature} needs the "{extra}" extra: run {command} in the repository')
