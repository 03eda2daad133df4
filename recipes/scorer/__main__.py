"""python -m recipes.scorer PICTURES --data DATA: fit the scorer, and show how well it does on unseen photos.

PICTURES is as for benchmarks.mixed, with OSIE's repository beside the others.
"""

from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track
from safetensors.numpy import save_file

import scenecaps
from benchmarks.scoring import Data, Limit
from recipes.scorer.fitting import auc, fitted
from recipes.scorer.lessons import Lesson, judged_photos, lessons_of
from scenecaps.perception.scoring import FITTED, score

FOLDS, BINS = 4, (0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.01)
KINDS = ("name", "count", "look", "relation")
LEFT_OUT = ("detector", "tagger", "narrator", "relations", "interactions", "attributes")


def cross_validate(lessons: Sequence[Lesson], is_used: Callable[[str], bool] = lambda name: True) -> None:
    """Each claim gets its score from a scorer that was fitted without its photo."""
    folds = [[one for one in lessons if one.photo % FOLDS == fold] for fold in range(FOLDS)]
    scorers = [
        fitted([one for other in folds if other is not fold for one in other], is_used) for fold in folds
    ]
    for fold, scorer in zip(folds, scorers, strict=True):
        for lesson in fold:
            score(lesson.claims, scorer)


def outcomes(
    lessons: Sequence[Lesson], narrator: str, kinds: Sequence[str] = KINDS
) -> tuple[np.ndarray, np.ndarray]:
    own = (pair for one in lessons if one.narrator == narrator for pair in one.verdicts.items())
    rows = [(claim.score, is_true) for claim, is_true in own if claim.kind in kinds]
    scores, truth = np.array(rows).reshape(-1, 2).T
    return scores, truth.astype(bool)


def print_aucs(title: str, lessons: Sequence[Lesson], narrator: str = "default") -> None:
    print(
        f"{title}: AUC "
        + ", ".join(f"{kind} {auc(*outcomes(lessons, narrator, [kind])):.3f}" for kind in KINDS)
    )


def main(
    pictures: Path,
    data: Data,
    limit: Limit = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = FITTED,
    ablate: Annotated[
        bool, typer.Option("--ablate", help="Fit again without each witness's evidence.")
    ] = False,
) -> None:
    perceiver, photos = scenecaps.load().perceiver, list(islice(judged_photos(pictures, data), limit))
    lessons = [
        lesson
        for number, judged in enumerate(track(photos, "Describing"))
        for lesson in lessons_of(perceiver, judged, number)
    ]
    scorer = fitted(lessons)
    save_file(dict(zip(scorer._fields[1:], scorer[1:], strict=True)), out, {"names": "\n".join(scorer.names)})
    cross_validate(lessons)
    for narrator in ("default", "plain", "none"):
        scores, truth = outcomes(lessons, narrator)
        print_aucs(f"Narrator {narrator}, {len(truth):,} claims of {len(photos)} photos", lessons, narrator)
        for low, high in pairwise(BINS):
            if (own := (low <= scores) & (scores < high)).any():
                mean, true = scores[own].mean(), truth[own].mean()
                print(f"  from {low}: {own.sum():,} claims, mean {mean:.2f}, true {true:.2f}")
    for witness in LEFT_OUT if ablate else ():
        cross_validate(lessons, lambda name, witness=witness: not name.startswith(f"{witness}."))
        print_aucs(f"Without the evidence of {witness}", lessons)


if __name__ == "__main__":
    typer.run(main)
