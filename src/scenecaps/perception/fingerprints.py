"""A record's `model`: a digest of the weights, rules and settings that wrote it."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from scenecaps.models.model_folder import SHIPPED, digest
from scenecaps.perception import scoring
from scenecaps.perception.choices import Choices
from scenecaps.perception.witnesses import traits
from scenecaps.pretrained import text_tower

PACKAGE = Path(__file__).parents[1]
# Any of these may hold a word or a threshold that changes a record.
RULES = (
    "pipeline.py",
    "language/**/*.py",
    "language/*.tsv",
    "perception/**/*.py",
    "pretrained/**/*.py",
    "pretrained/**/*.json",
    "models/**/*.py",
)


@cache
def _shipped_digest() -> str:
    files = (text_tower.STORED, traits.STORED, scoring.FITTED, SHIPPED / "parser.safetensors")
    return digest([hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest(), rules_digest(*RULES)])


def rules_digest(*patterns: str) -> str:
    files = sorted((file for pattern in patterns for file in PACKAGE.glob(pattern)), key=Path.as_posix)
    return digest([file.read_text("utf-8") for file in files])


def fingerprint_of(weights_and_settings: Sequence[object], choices: Choices) -> str:
    return digest([_shipped_digest(), *weights_and_settings, *choices])[:8]
