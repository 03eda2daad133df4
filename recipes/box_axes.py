"""python -m recipes.box_axes --data DATA: the main axes of SigLIP's vectors of boxes, for `box_vectors`.

Records hold vectors along the shipped axes, so other axes need a new VERSION in core/box_vectors.py.
"""

from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from safetensors.numpy import save_file

from benchmarks.scoring import Data
from scenecaps.core import box_vectors, boxes
from scenecaps.pretrained import hub, siglip
from scenecaps.pretrained.encoders import patch_shares
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import read_source
from scenecaps.training.recipe import Source

PHOTOS, BOXES, LEAST_AREA = 3000, 4, 0.01
WHITENING = 0.5  # it tells fine kinds apart better than none, and loses less in clutter than all


def main(
    data: Data,
    exclude: Annotated[str, typer.Option(help="A list of the COCO ids to leave out.")] = "never_train.txt",
    out: Annotated[Path, typer.Option(help="The file to write.")] = box_vectors.AXES,
) -> None:
    lists = [exclude] if exclude else []
    source = Source(format="coco-lines", path="coco/boxes.jsonl.gz", photos="photos/coco", exclude=lists)
    samples = list(islice((one for one in read_source(source, data) if one.photo), PHOTOS))
    features = FeatureCache(hub.IMAGE_ENCODER, "cpu")
    features.fill([one.photo for one in samples])
    vectors = []
    for graph, grid in ((one.graph, features.grid(one.photo)) for one in samples):
        things = (boxes.fractions(one.box, graph.size) for one in graph.objects if one.label != "person")
        corners = [(0, 0, 1, 1), *islice((box for box in things if boxes.area(box) > LEAST_AREA), BOXES)]
        shares = patch_shares(grid, np.array(corners, np.float32))
        vectors.extend(siglip.pooler()(grid.reshape(-1, siglip.CHANNELS), shares))
    mean = np.mean(vectors, axis=0)
    _, spreads, axes = np.linalg.svd(vectors - mean, full_matrices=False)
    scaled = (axes / spreads[:, None] ** WHITENING)[: box_vectors.CHANNELS]
    save_file({"mean": mean.astype(np.float16), "axes": scaled.astype(np.float16)}, out)
    print(f"Wrote {len(scaled)} axes of {len(vectors):,} vectors")


if __name__ == "__main__":
    typer.run(main)
