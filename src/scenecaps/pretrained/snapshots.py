"""Downloading a chat model, whose weights may be in shards and whose template is a file of its own."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scenecaps.core.errors import ModelError
from scenecaps.pretrained import hub

logger = logging.getLogger(__name__)

_SETTINGS = ["*.json", "*.txt", "*.jinja", "*.model"]  # the last is SentencePiece's vocabulary
_WEIGHTS = ["model*.safetensors"]  # some publishers add a second copy under another name


def model_folder(name: str, check: Callable[[Path], None]) -> Path:
    """The folder of that name, or the hub's model. `check` may refuse it before its weights are fetched."""
    from huggingface_hub import constants

    folder = Path(name) if Path(name).is_dir() else _cached(name)
    if folder:
        check(folder)
        return folder
    check(_fetch(name, _SETTINGS))
    logger.info("Downloading once, from Hugging Face to %s:\n  %s", constants.HF_HUB_CACHE, name)
    if not _has_weights(folder := _fetch(name, _WEIGHTS)):
        raise ModelError(f"cannot download {name}: the hub is out of reach, or has no safetensors for it")
    return folder


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError as error:
        raise ModelError(f"{name}: neither a folder nor a model's name on the hub") from error
    return Path(config).parent if isinstance(config, str) and _has_weights(Path(config).parent) else None


def _has_weights(folder: Path) -> bool:
    files = {"model.safetensors"}
    with suppress(OSError, ValueError, KeyError):
        files = set(json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"].values())
    return all((folder / file).is_file() for file in files)


def _fetch(name: str, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        with hub.silenced(logging.getLogger("huggingface_hub")), hub.progress_bars():
            return Path(snapshot_download(name, allow_patterns=patterns))
    except Exception as error:  # the hub's HTTP client, and so its exceptions, change between releases
        raise ModelError(f"cannot download {name}: {hub.download_failure(error)}") from error
