"""python -m recipes.seen DATA: describe training photos, with and without the narrator.

DATA/seen gets those records with people's captions, and a copy of the model to start from.
"""

import random
import shutil
from pathlib import Path

import typer
from rich.progress import track

import scenecaps
from benchmarks.scoring import listed, photo_of
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.records import write_records
from scenecaps.models.model_folder import SHIPPED


def main(data: Path, train: int = 400, val: int = 200, model: Path | None = None) -> None:
    every = list(read_coco_lines(data / "coco/captions.jsonl.gz"))
    never = {str(int(line)) for line in read_lines(data / "never_train.txt")}
    free = [one for one in every if one.image.id not in never and photo_of(data, one.image.id).is_file()]
    splits = {
        "train": random.Random(0).sample(free, len(free))[:train],
        "val": list(listed(every, data / "photos/val.txt", val).values()),
    }
    describers = [scenecaps.load(model, narrator=narrator) for narrator in (None, "none")]
    shutil.copytree(model or SHIPPED, data / "seen/model", dirs_exist_ok=True)
    for split, truths in splits.items():
        records = []
        for describer in describers:
            graphs = describer.describe_all(photo_of(data, one.image.id) for one in truths)
            for graph, truth in zip(track(graphs, split, len(truths)), truths, strict=True):
                graph.image.id, graph.references = truth.image.id, truth.references
                records.append(graph.model_copy(update={"caption": None, "as_described": None}))
        write_records(records, data / "seen" / f"{split}.jsonl")


if __name__ == "__main__":
    typer.run(main)
