"""Downloading a chat model, whose weights may be in shards and whose template is a file of its own."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scenecaps.core.errors import ModelError
from scenecaps.pretrained import hub

_SETTINGS = ["*.json", "*.txt", "*.jinja", "*.model"]  # the last is SentencePiece's vocabulary
_WEIGHTS = ["model*.safetensors"]  # some publishers add a second copy under another name


def model_folder(name: str, check: Callable[[Path], None]) -> Path:
    """The folder of that name, or the hub's model. `check` may refuse it before its weights are fetched."""
    folder = Path(name) if Path(name).is_dir() else _cached(name)
    if folder:
        check(folder)
        return folder
    hub.refuse_if_offline(name)
    check(_fetch(name, _SETTINGS))
    hub.announce(name)
    if not _has_weights(folder := _fetch(name, _WEIGHTS)):
        raise ModelError(f"cannot download {name}: the hub is out of reach, or has no safetensors for it")
    return folder


def _cached(name: str) -> Path | None:
    folder = hub.folder_with(name, ["config.json"])
    return folder if folder and _has_weights(folder) else None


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
