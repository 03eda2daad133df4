"""python -m benchmarks.turned: how often a turned picture is flagged, and how often an upright one.

`fit --data DATA` writes the classifier, from COCO's training photos at each quarter turn.
`report PICTURES` tries it on those of benchmarks.mixed, whose tune half chose its settings.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.faithfulness import Shares
from benchmarks.mixed import listed_pictures
from benchmarks.scoring import Data, Limit, print_scores
from scenecaps.perception import turns
from scenecaps.perception.networks import vector_of_grid
from scenecaps.photos.identity import USUAL_SIDE
from scenecaps.photos.pixels import open_photo
from scenecaps.pretrained import hub
from scenecaps.pretrained.encoders import VisualEncoder
from scenecaps.training.data import read_source
from scenecaps.training.recipe import Source

DECAY = 50
app = typer.Typer(add_completion=False)


def vectors_of(photos: Sequence[Path]) -> np.ndarray:
    """[photos, quarter turns, channels]."""
    encoder, vectors = VisualEncoder(hub.IMAGE_ENCODER, "cpu"), []
    for photo in photos:
        image = open_photo(photo, USUAL_SIDE).image
        grids = encoder.encode_all([turns.quarter_turned(image, quarters) for quarters in range(4)])
        vectors.append(list(map(vector_of_grid, grids)))
    return np.array(vectors)


@app.command()
def fit(data: Data, limit: Limit = 400, held_out: str = "never_train.txt", out: Path = turns.FITTED) -> None:
    """A logistic regression on standardised vectors."""
    source = Source(format="coco-lines", path="coco/boxes.jsonl.gz", photos="photos/coco")
    source = source.model_copy(update={"exclude": [held_out] if held_out else []})
    photos = list(islice((one.photo for one in read_source(source, data) if one.photo), limit))
    vectors, truth = np.concatenate(vectors_of(photos)), np.tile(np.eye(4), (len(photos), 1))
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
    inputs = (vectors - mean) / spread

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weight = flat.reshape(-1, 4)
        logs = log_softmax(inputs @ weight, axis=1)
        slope = inputs.T @ (np.exp(logs) - truth) + DECAY * weight
        return DECAY / 2 * flat @ flat - (logs * truth).sum(), slope.ravel()

    found = minimize(loss, np.zeros(4 * len(mean)), jac=True, method="L-BFGS-B").x.reshape(-1, 4)
    weight = (found / spread[:, None]).astype(np.float32)
    save_file({"weight": weight, "bias": -mean @ weight}, out)
    print(f"Fitted on {len(photos)} photos")


def outcomes(vectors: np.ndarray) -> dict[str, list[bool]]:
    """Of one picture, from its vector at each quarter turn."""
    looks: list[int] = []
    turns.quarters_of(lambda more: looks.append(more) or vectors[more])
    found = [turns.quarters_of(np.roll(vectors, -true, axis=0).__getitem__) for true in range(4)]
    return {
        "upright, flagged": [found[0] > 0],
        "upright, looked at again": [len(looks) > 1],
        "on its side, flagged": [found[1] > 0, found[3] > 0],
        "upside down, flagged": [found[2] > 0],
        "flagged, rightly named": [
            turns.REASONS[found[true]] == turns.REASONS[true] for true in (1, 2, 3) if found[true]
        ],
    }


@app.command()
def report(
    pictures: Path,
    half: Literal["tune", "report"] = "tune",
    scenes: Annotated[bool, typer.Option("--scenes", help="Take OSIE's everyday scenes instead.")] = False,
    limit: Limit = None,
) -> None:
    vectors = vectors_of([pictures / one for one in listed_pictures(half, scenes=scenes)[:limit]])
    print_scores("turned", Shares(list(map(outcomes, vectors))))


if __name__ == "__main__":
    app()
