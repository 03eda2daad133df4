"""python -m recipes.teaching_bank --data DATA: the other photos against which a user's words are taught.

It holds COCO's labels and boxes, and SigLIP's vectors along the shipped axes, but no pixels.
"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scoring import Data
from scenecaps.core import boxes
from scenecaps.models.taught.features import End, Looks, ends_of
from scenecaps.pretrained import hub
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import read_source
from scenecaps.training.holdout import lot
from scenecaps.training.recipe import Source
from scenecaps.training.teaching import bank

PHOTOS, OBJECTS = 2000, 3


def main_objects(ends: list[End]) -> list[End]:
    """The largest of each class come first, and of those a person and what touches them."""
    ends = sorted(ends, key=lambda end: -boxes.area(end.box))
    firsts = {end.label: end for end in reversed(ends)}
    main = firsts.get("person", ends[0])
    ends.sort(
        key=lambda end: (end is not main, end is not firsts[end.label], boxes.gap(end.box, main.box) > 0)
    )
    return [End(end.label, bank.as_stored(end.box)) for end in ends[:OBJECTS]]


def main(
    data: Data,
    out: Annotated[Path, typer.Option(help="The file to write.")] = bank.STORED,
    exclude: Annotated[str, typer.Option(help="A list of the COCO ids to leave out.")] = "never_train.txt",
) -> None:
    source = Source(
        format="coco-lines",
        path="coco/boxes.jsonl.gz",
        photos="photos/coco",
        exclude=[exclude] * bool(exclude),
    )
    samples = [one for one in read_source(source, data) if one.photo and one.graph.objects]
    samples = sorted(samples, key=lambda one: lot(one.graph.image.id))[:PHOTOS]
    features = FeatureCache(hub.IMAGE_ENCODER, "cpu")
    features.fill([one.photo for one in samples])
    photos = []
    for sample in samples:
        ends = main_objects(list(ends_of(sample.graph).values()))
        photos.append((ends, Looks(features.grid(sample.photo)).levels(bank.looked_at(ends))))
    bank.write_bank([int(one.graph.image.id) for one in samples], photos, out)
    print(f"Wrote {len(photos):,} photos in {out.stat().st_size:,} bytes")


if __name__ == "__main__":
    typer.run(main)
