"""What the benchmarks of captions and interactions share."""

import platform
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import torch
import typer

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.common.files import read_lines
from scenecaps.language.finder import coco_nouns

Data = Annotated[Path, typer.Option(help="The data folder.")]
Ids = Annotated[str, typer.Option(help="A list of COCO ids in the data folder.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Take only the first images.")]
Model = Annotated[Path | None, typer.Option(help="A model folder; the default is the shipped model.")]
Out = Annotated[Path | None, typer.Option(help="Keep the records in this file.")]


def listed(graphs: Iterable[SceneGraph], ids: Path, limit: int | None = None) -> dict[str, SceneGraph]:
    """The graphs of a list of ids, in its order."""
    by_id = {graph.image.id: graph for graph in graphs}
    return {key: by_id[key] for key in (str(int(line)) for line in read_lines(ids)[:limit])}


def true_captions(data: Path, ids: str, limit: int | None = None) -> dict[str, SceneGraph]:
    return listed(read_coco_lines(data / "coco/captions.jsonl.gz"), data / ids, limit)


def photo_of(data: Path, image_id: str) -> Path:
    return data / f"photos/coco/{image_id:0>12}.jpg"


def caption_scores(truth: Mapping[str, SceneGraph], captions: Mapping[str, str]) -> CaptionScores:
    images = [
        CaptionedImage(captions[key], graph.references, [item.label for item in graph.objects])
        for key, graph in truth.items()
    ]
    return CaptionScores(images, nouns=coco_nouns())


def print_scores(title: str, scores: Resampled, names: Iterable[str] | None = None) -> None:
    print(f"{title}: {scores.images:,} images; {platform.machine()} CPU, {torch.get_num_threads()} threads")
    figures, intervals = scores.scores(), scores.intervals()
    for name in names or figures:
        print("  {:<32}{:5.1f} [{:.1f}, {:.1f}]".format(name, figures[name], *intervals[name]))
