"""Pretrained models: found in the Hugging Face cache, or downloaded once with a notice."""

import errno
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scenecaps.core.errors import ModelError, explain

logger = logging.getLogger(__name__)

DETECTOR = "facebook/detr-resnet-50"
VISUAL_ENCODER = "facebook/dinov2-small"
IMAGE_ENCODER = "google/siglip-base-patch16-224"
LABEL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NARRATOR = "HuggingFaceTB/SmolVLM-500M-Instruct"


@dataclass(frozen=True)
class _Download:
    purpose: str
    megabytes: int
    files: tuple[str, ...]
    revision: str  # the shipped weights fit this one, whatever its publisher uploads later


_OFFLINE_SWITCHES = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")  # in the order that the hub reads them
_DISK_FAULTS = (errno.ENOSPC, errno.EFBIG, errno.EROFS, getattr(errno, "EDQUOT", errno.ENOSPC))
_IMAGE_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_TEXT_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_DEFAULTS = {
    DETECTOR: _Download("finds objects", 167, _IMAGE_FILES, "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"),
    VISUAL_ENCODER: _Download(
        "visual features", 88, _IMAGE_FILES, "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    ),
    IMAGE_ENCODER: _Download(
        "sees and names things",
        815,
        (*_IMAGE_FILES, "tokenizer.json"),
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    ),
    LABEL_ENCODER: _Download("reads new labels", 91, _TEXT_FILES, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    NARRATOR: _Download(
        "says what is happening",
        1019,
        ("config.json", "tokenizer.json", "model.safetensors"),
        "753c1752602b5e739af7a7fa6947a635051897a3",
    ),
}


def cached_folder(name: str) -> Path | None:
    """Where a model lies on this machine, if all of it does. Never touches the network."""
    if Path(name).is_dir():
        return Path(name)
    if known := _DEFAULTS.get(name):
        return folder_with(name, known.files, known.revision)
    return folder_with(name, ("config.json", "model.safetensors"))


def folder_with(name: str, files: Sequence[str], revision: str | None = None) -> Path | None:
    """The model's folder in the hub's cache, if that holds these files."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = [try_to_load_from_cache(name, file, revision=revision) for file in files]
    except ValueError as error:
        raise ModelError(f"{name}: neither a folder nor a model's name on the hub") from error
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def download(*names: str) -> None:
    """Fetch those of the models that are not on this machine yet."""
    missing = [name for name in names if cached_folder(name) is None]
    if not missing:
        return
    refuse_if_offline(*missing)
    announce(*missing)
    for name in missing:
        try:
            with silenced(logging.getLogger("huggingface_hub")), progress_bars():
                _fetch(name)
            cause = (
                None if cached_folder(name) else "the hub is out of reach, or has no model.safetensors for it"
            )
        except Exception as error:  # the hub's HTTP client, and so its exceptions, change between releases
            cause = download_failure(error)
        if cause:
            raise ModelError(f"cannot download {name}: {cause}")


def refuse_if_offline(*missing: str) -> None:
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        switch = next((name for name in _OFFLINE_SWITCHES if os.environ.get(name)), _OFFLINE_SWITCHES[0])
        raise ModelError(
            f"cannot download {', '.join(missing)}: offline mode is on, and {constants.HF_HUB_CACHE} "
            f"has no whole copy; unset {switch} for one run, or copy that folder from another machine"
        )


def announce(*names: str) -> None:
    from huggingface_hub import constants

    logger.info("Downloading once, from Hugging Face to %s:", constants.HF_HUB_CACHE)
    for name in names:
        known = _DEFAULTS.get(name)
        logger.info("  %s%s", name, f" ({known.megabytes} MB, {known.purpose})" if known else "")


@contextmanager
def progress_bars() -> Iterator[None]:
    """Only in a terminal. The hub's warning of a full disk comes just before the error."""
    from huggingface_hub import utils

    hide = not (sys.stderr.isatty() or utils.are_progress_bars_disabled())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if hide:
            utils.disable_progress_bars()
        try:
            yield
        finally:
            if hide:
                utils.enable_progress_bars()


def _fetch(name: str) -> None:
    from huggingface_hub import hf_hub_download, snapshot_download

    if known := _DEFAULTS.get(name):
        for file in known.files:
            hf_hub_download(name, file, revision=known.revision)
    else:
        snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors"])


def download_failure(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return "it is no folder here, and the hub has no public model of that name"
    if isinstance(error, OSError) and (error.filename or error.errno in _DISK_FAULTS):
        from huggingface_hub import constants

        return f"{error.filename or constants.HF_HUB_CACHE}: {explain(error)}"
    return "the hub is out of reach; the first run needs a network connection, later ones do not"


@contextmanager
def silenced(*libraries: logging.Logger) -> Iterator[None]:
    levels = [library.level for library in libraries]
    for library in libraries:
        library.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for library, level in zip(libraries, levels, strict=True):
            library.setLevel(level)
