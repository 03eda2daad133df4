"""A record's `model`: a digest of the weights and settings that wrote it."""

import hashlib
from collections.abc import Sequence
from functools import cache

from scenecaps.formats.common.files import read_json
from scenecaps.models.choices import Choices
from scenecaps.models.model_folder import digest
from scenecaps.perception import object_scores, people, text_tower


@cache
def _tagger_digest() -> str:
    vectors = hashlib.sha256(text_tower.STORED.read_bytes() + people.STORED.read_bytes()).hexdigest()
    return digest([vectors, read_json(object_scores.FITTED)])


def fingerprint_of(weights_and_settings: Sequence[object], choices: Choices) -> str:
    return digest([_tagger_digest(), *weights_and_settings, *choices])[:8]
