"""Where scenecaps keeps what it can compute again."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("SCENECAPS_CACHE") or user_cache_dir("scenecaps", appauthor=False))
