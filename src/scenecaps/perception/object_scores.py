"""The chance that an object's name is right, from all that the detector and SigLIP say of it."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from scenecaps.core import boxes
from scenecaps.formats.common.files import read_json
from scenecaps.perception.sight import View

FITTED = Path(__file__).parents[1] / "weights" / "object_scores.json"  # by recipes/object_scores.py
EDGE = 1e-3
# A holder, such as a laid table, shows mostly other things. A named object has the tagger's word.
Origin = Literal["person", "holder", "detected", "named"]


class Evidence(NamedTuple):
    origin: Origin
    values: tuple[float, ...]

    @classmethod
    def of(cls, origin: Origin, word: str, score: float, under: View, whole: View) -> "Evidence":
        """`score` is that of whichever model chose the word."""
        score = min(max(score, EDGE), 1 - EDGE)
        shares = (under.chance(word), whole.chance(word), whole.words.familiarity(whole.chances))
        logs = (math.log(share + EDGE**2) for share in (*shares, boxes.area(under.box)))
        return cls(origin, (1.0, math.log(score / (1 - score)), *logs))

    def chance(self) -> float:
        logit = sum(
            weight * value for weight, value in zip(_weights()[self.origin], self.values, strict=True)
        )
        return round(1 / (1 + math.exp(-logit)), 3)


@cache
def _weights() -> dict[str, list[float]]:
    return dict(read_json(FITTED))
