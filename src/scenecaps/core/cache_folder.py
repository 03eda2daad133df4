"""Where scenecaps keeps what it can compute again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SCENECAPS_CACHE") or home / "scenecaps")
