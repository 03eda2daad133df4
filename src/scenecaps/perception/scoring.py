"""Each claim's chance of being true, from all its evidence. recipes/scorer fits the model."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from scenecaps.core import boxes
from scenecaps.core.arrays import sigmoid
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition, look_of
from scenecaps.perception.claims import Claim, Claims, Thing, entry_of, is_person, is_place, log, logit

FITTED = Path(__file__).parents[1] / "weights" / "scorer.safetensors"


class Scorer(NamedTuple):
    """One hidden layer beside a linear one. Shapes: N claims, F pieces of evidence, H hidden units."""

    names: list[str]  # of the evidence. What is missing counts as 0
    scale: np.ndarray  # [F]
    hidden: np.ndarray  # [F + 1, H]
    output: np.ndarray  # [F + 1 + H]

    def chances(self, evidence: Sequence[dict[str, float]]) -> np.ndarray:
        values = np.pad(table_of(evidence, self.names) / self.scale, ((0, 0), (0, 1)), constant_values=1)
        return sigmoid(np.concatenate([values, np.tanh(values @ self.hidden)], axis=1) @ self.output)


def table_of(evidence: Sequence[dict[str, float]], names: Sequence[str]) -> np.ndarray:
    rows = [[one.get(name, 0) for name in names] for one in evidence]
    return np.array(rows, np.float32).reshape(len(evidence), len(names))


@cache
def shipped_scorer() -> Scorer:
    with safe_open(FITTED, "np") as file:
        return Scorer(file.metadata()["names"].split("\n"), *map(file.get_tensor, Scorer._fields[1:]))


def score(claims: Claims, scorer: Scorer) -> None:
    """Names come first, since whatever is said of a thing is no likelier than the thing."""
    for are_names in (True, False):
        some = [claim for claim in claims if (claim.kind == "name") == are_names]
        for claim in some:
            claim.evidence |= _of_its_words(claim) | _of_its_things(claim)
        for claim, chance in zip(some, scorer.chances([one.evidence for one in some]).tolist(), strict=True):
            ends = (claim.evidence.get(end, math.inf) for end in ("subject", "object"))
            chance = min(chance, 1 / (1 + math.exp(-min(ends))))
            claim.score = round(chance, 3) if claim.own_score is None else claim.own_score


def _of_its_words(claim: Claim) -> dict[str, float]:
    words, verb = claim.words, verb_of(claim.words)
    found: dict[str, float] = {claim.kind: 1, "of a person": is_person(claim.thing.word)}
    if claim.kind == "name":
        entry = lexicon().noun(words)
        return found | {
            "unknown word": entry is None,
            "unknown head": entry_of(words) is None,
            "place": is_place(words),
            "broad": bool(entry and not entry.broader),
            "gender or age": bool(entry and entry.neutral and entry.neutral != words),
            "clothing": lexicon().root(words) == "clothing",
            "mass": lexicon().is_mass(words),
        }
    return found | {
        "exact": words.isdecimal(),
        "colour": claim.kind == "look" and look_of(words).is_colour,
        "age or size": claim.kind == "look" and look_of(words).rank in (1, 2),
        "action": bool(claim.role) and claim.kind == "look",
        "pose": verb in closed.POSES,
        "preposition": is_preposition(verb),
        "loose": words in ("with", "of", "near", "next to", closed.BELONGS),
        "gaze": verb in ("looking", "watching", "talking"),
        "wearing": verb == "wearing",
    }


def _of_its_things(claim: Claim) -> dict[str, float]:
    box, other = claim.thing.box, claim.target and claim.target.box
    found = {"has box": bool(box), "area": log(boxes.area(box)) if box else 0}
    if claim.kind == "name":
        return found
    found["subject"] = logit(_sureness(claim.thing, claim.statement.split(" | ")[0]))
    if claim.target:
        found["object"] = logit(_sureness(claim.target, claim.statement.split(" | ")[-1]))
        found |= {"object has box": bool(other), "object is place": claim.target.is_setting}
        found["object is person"] = is_person(claim.target.word)
    if box and other:
        found |= {
            "gap": min(boxes.gap(box, other) * 10, 2),
            "inside": max(boxes.share_inside(box, other), boxes.share_inside(other, box)),
            "object area": log(boxes.area(other)),
        }
    return found


def _sureness(thing: Thing, called: str) -> float:
    scores = [claim.score for claim in thing.names if claim.words == called]
    return max(scores or [claim.score for claim in thing.names], default=0)
