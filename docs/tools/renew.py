"""Renew the outputs and pictures of all guides, or only the outputs of the pages that are named."""

import sys
from pathlib import Path

import outputs
import pictures

if __name__ == "__main__":
    named = [Path(name) for name in sys.argv[1:]]
    for page in named or outputs.GUIDES:
        outputs.renew(page)
    if not named:
        pictures.take_all()
