"""A record's `model`: a digest of the weights and settings that wrote it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scenecaps.formats.common.files import read_json
from scenecaps.models.choices import Choices
from scenecaps.models.model_folder import PARTS, SHIPPED, digest, has_part
from scenecaps.perception import object_scores, people, words

EARLIER = SHIPPED / "earlier.json"  # by release, the shipped parts' fingerprints and the default beam size


@cache
def _tagger_digest() -> str:
    vectors = hashlib.sha256(words.STORED.read_bytes() + people.STORED.read_bytes()).hexdigest()
    return digest([vectors, read_json(object_scores.FITTED)])


@dataclass(frozen=True)
class Fingerprints:
    folder: Path | None
    parts: Sequence[str]  # in the order of PARTS
    detector: str
    chosen_beam_size: int | None
    beam_size: int
    quality: str
    neutral: bool

    def own(self, choices: Choices) -> str:
        return self._of([*self.parts, _tagger_digest()], self.beam_size, choices)

    def of_all_releases(self, choices: Choices) -> Iterator[str]:
        """What the same call gives, now and with the weights that each earlier release shipped."""
        yield self.own(choices)
        own = {part for part in PARTS if self.folder and has_part(self.folder, part)}
        for shipped in read_json(EARLIER).values():
            parts = [
                now if part in own else shipped[part] for part, now in zip(PARTS, self.parts, strict=True)
            ]
            is_same_beam = self.chosen_beam_size or "captions" in own
            yield self._of(parts, self.beam_size if is_same_beam else shipped["beam_size"], choices)

    def _of(self, parts: Sequence[str], beam_size: int, choices: Choices) -> str:
        detail, own_words, min_score = choices  # a default leaves the digest as it was
        later = [*[detail] * (detail != "brief"), *own_words, *[min_score] * (min_score > 0)]
        return digest([*parts, self.detector, beam_size, self.quality, self.neutral, *later])[:8]
