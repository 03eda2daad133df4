"""Claims with their verdicts. verdicts.tsv is model-labelled; COCO's boxes were drawn by people."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.scoring import photo_of, true_captions
from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph
from scenecaps.perception.claims import Claim, Claims
from scenecaps.perception.hearing import hear
from scenecaps.perception.observation import Observation
from scenecaps.perception.perceiver import Perceiver

VERDICTS = Path(__file__).with_name("verdicts.tsv")
SAME_BOX = 0.4
CROWD = 10  # COCO stops at about so many boxes of a class, so a further one need not be false


class Judged(NamedTuple):
    file: Path
    verdicts: dict[str, bool]  # by statement
    truth: SceneGraph | None = None  # COCO's boxes


class Lesson(NamedTuple):
    claims: Claims
    verdicts: dict[Claim, bool]
    photo: int
    narrator: str  # "default", "plain" for one that gives only sentences, or "none"


def judged_photos(pictures: Path, data: Path) -> Iterator[Judged]:
    coco = {photo_of(data, key): one for key, one in true_captions(data, "photos/val.txt").items()}
    with VERDICTS.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            file = (data if row["folder"] == "data" else pictures) / row["path"]
            verdicts = {
                one: side == "true" for side in ("true", "false") for one in row[side].split("; ") if one
            }
            yield Judged(file, verdicts, coco.get(file))


def lessons_of(perceiver: Perceiver, judged: Judged, number: int) -> Iterator[Lesson]:
    """The same photo with each sort of narrator, so that one scorer serves them all."""
    (seen,) = perceiver.observations([perceiver.open(judged.file)])
    plain = [one._replace(tokens=()) for one in seen.sentences]
    versions: dict[str, Observation] = {
        "default": seen,
        "plain": replace(seen, narration=None, sentences=plain),
        "none": replace(seen, narration=None, sentences=()),
    }
    for narrator, version in versions.items():
        claims, _ = hear(perceiver.panel, version)
        yield Lesson(claims, dict(_verdicts(claims, judged)), number, narrator)


def _verdicts(claims: Claims, judged: Judged) -> Iterator[tuple[Claim, bool]]:
    """A verdict is on the whole photo, so it is taken only for the first box of its statement."""
    vouched, unused = set(), list(judged.truth.objects) if judged.truth else []
    for claim in claims:
        thing, verdict = claim.thing, judged.verdicts.get(claim.statement)
        if (
            judged.truth
            and judged.truth.size
            and thing.detection
            and thing.box
            and claim.statement == thing.word
        ):
            same = (one for one in unused if one.label == thing.word and one.box)
            fits = (
                one
                for one in same
                if boxes.iou(boxes.fractions(one.box, judged.truth.size), thing.box) >= SAME_BOX
            )
            if match := next(fits, None):
                unused.remove(match)
            if match or sum(one.label == thing.word for one in judged.truth.objects) < CROWD:
                yield claim, match is not None
        elif verdict is not None and claim.statement not in vouched:
            vouched.add(claim.statement)
            yield claim, verdict
