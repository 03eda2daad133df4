"""What a portrait shows and no detector does: a smile, glasses, a hat."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from scenecaps.core import boxes
from scenecaps.perception.claims import Claim, Claims, Thing, is_person
from scenecaps.perception.witnesses.sight import Sight
from scenecaps.pretrained.text_tower import SHARPNESS

STORED = Path(__file__).parents[2] / "weights" / "traits.safetensors"  # by recipes/word_vectors.py
WHO = ("man", "woman", "child")
DOUBT = 0.5  # a trait that misses its margin by less is proposed too
MIN_AREA = 0.08  # a smaller person's face is no more than a patch or two
HEAD = 0.8  # the height of head and shoulders, as a share of their width
EYES, CROWN = (0.25, 0.25, 0.75, 0.6), (0.15, 0.0, 0.85, 0.45)  # within head and shoulders


class Trait(NamedTuple):
    """It holds where its text fits the head better than each of the others, by more than `margin`."""

    word: str
    text: str
    others: tuple[str, ...]
    margin: float
    worn_at: boxes.Corners | None = None  # None for an attribute

    def prompts(self) -> list[list[str]]:
        return [[f"a photo of {text.format(who)}." for who in WHO] for text in (self.text, *self.others)]


TRAITS = (
    Trait("smiling", "a smiling {}", ("a {} with a serious face", "a {} with a neutral expression"), 1.5),
    Trait("glasses", "a {} wearing glasses", ("a {}",), -0.3, EYES),
    Trait("sunglasses", "a {} wearing sunglasses", ("a {}",), 1.0, EYES),
    Trait("hat", "a {} wearing a hat", ("a {}",), 1.5, CROWN),
    Trait("helmet", "a {} wearing a helmet", ("a {}",), 2.5, CROWN),
)


@cache
def _vectors() -> dict[str, np.ndarray]:
    return {word: rows.astype(np.float32) for word, rows in load_file(STORED).items()}


def propose(claims: Claims, sight: Sight) -> None:
    people = [(one, one.box) for one in claims.things if is_person(one.word) and one.box]
    if all(boxes.area(box) < MIN_AREA for _, box in people):
        return
    aspect = claims.size[0] / claims.size[1]
    heads = [(x1, y1, x2, min(y2, y1 + HEAD * aspect * (x2 - x1))) for _, (x1, y1, x2, y2) in people]
    leads = _leads(sight.vectors(heads)) - [trait.margin for trait in TRAITS]
    for (person, box), head, own in zip(people, heads, leads, strict=True):
        best = {TRAITS[at].worn_at: at for at in own.argsort() if own[at] > -DOUBT}  # for each place
        for at in best.values() if boxes.area(box) >= MIN_AREA else ():
            # A patch knows of the whole photo, so one person's hat shows faintly on all the others.
            evidence = {"tagger.trait": own[at] + DOUBT, "tagger.echo": leads[:, at].max() - own[at]}
            for claim in _claims_of(TRAITS[at], person, head, claims):
                claim.evidence |= evidence


def _claims_of(trait: Trait, person: Thing, head: boxes.Corners, claims: Claims) -> list[Claim]:
    if not trait.worn_at:
        return [claims.propose("tagger", "look", trait.word, person)]
    thing = claims.add(Thing(trait.word, _within(head, trait.worn_at)))
    return [
        claims.propose("tagger", "name", trait.word, thing),
        claims.propose("tagger", "relation", "wearing", person, thing),
    ]


def _leads(heads: np.ndarray) -> np.ndarray:
    """[people, traits]."""
    fits = (SHARPNESS * heads @ _vectors()[trait.word].T for trait in TRAITS)
    return np.stack([fit[:, 0] - fit[:, 1:].max(axis=1) for fit in fits], axis=1)


def _within(box: boxes.Corners, part: boxes.Corners) -> boxes.Corners:
    x1, y1, x2, y2 = (
        box[axis] + share * (box[axis + 2] - box[axis]) for axis, share in zip((0, 1) * 2, part, strict=True)
    )
    return x1, y1, x2, y2
