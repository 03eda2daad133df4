"""python -m recipes.object_scores PICTURES --data DATA: fit the objects' scores, in and outside COCO.

COCO's validation photos bring their own labels. object_verdicts.tsv is model-labelled, on pictures of the
tuning halves of benchmarks.mixed and benchmarks.everyday. PICTURES is as for benchmarks.mixed.
"""

import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import torch
import typer
from rich.progress import track
from torch import Tensor
from torch.nn import functional

import scenecaps
from benchmarks.scoring import Data, Limit, photo_of, true_captions
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.object_scores import FITTED, Evidence
from scenecaps.perception.tagger import Finding, Tagger, kind_of
from scenecaps.pipeline import Describer

VERDICTS = Path(__file__).with_name("object_verdicts.tsv")
OUTSIDE = 3.0  # the weight of a picture outside COCO, as users' pictures are
PENALTY = 0.2  # on the squares of the slopes, since false people are few
Row = tuple[Evidence, bool, float]  # whether the photo shows such a thing, and the weight


def findings_of(describer: Describer, file: Path) -> list[Finding]:
    """All of them, also those that `describe` drops for their score."""
    photo = describer._open(file)
    ((sight, (sure, unsure)),) = describer._seen([photo], describer._eyes.grids([photo.image]), ())
    image = ImageInfo(width=photo.size[0], height=photo.size[1])
    return Tagger(SceneGraph(image=image, objects=sure, kind=kind_of(sight.whole)), sight, 0).findings(unsure)


def labelled(pictures: Path, data: Path, limit: int | None) -> dict[Path, dict[str, bool]]:
    """For each photo, whether it shows the things that have a verdict."""
    shown: dict[Path, dict[str, bool]] = defaultdict(dict)
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        for row in list(csv.DictReader(file, delimiter="\t"))[:limit]:
            shown[pictures / row["repository"] / row["path"]][row["label"]] = row["verdict"] == "true"
    for key, truth in true_captions(data, "photos/val.txt", limit).items():
        present = {item.label for item in truth.objects}
        shown[photo_of(data, key)] = {one.word: one.word in present for one in lexicon().flagged("class")}
    return shown


def rows_of(found: list[Finding], shown: dict[str, bool]) -> Iterator[Row]:
    """A crowd counts once."""
    counts = Counter(one.label for one in found)
    for one in found:
        if one.evidence and one.label in shown:
            yield one.evidence, shown[one.label], 1 / counts[one.label]


def fit(values: Tensor, right: Tensor, weights: Tensor) -> Tensor:
    """Logistic regression. The first of the `values`, [N, V], is 1."""
    line = torch.zeros(values.shape[1], dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS([line], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = functional.binary_cross_entropy_with_logits(values @ line, right, weights, reduction="sum")
        (value := value + PENALTY * line[1:].square().sum()).backward()
        return value

    optimizer.step(loss)
    return line.detach()


def main(
    pictures: Path,
    data: Data,
    limit: Limit = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = FITTED,
) -> None:
    describer, by_origin, lines = scenecaps.load(), defaultdict(list), {}
    for file, shown in track(labelled(pictures, data, limit).items(), "Describing"):
        for evidence, right, weight in rows_of(findings_of(describer, file), shown):
            by_origin[evidence.origin].append(
                (evidence.values, right, weight * (1 if file.is_relative_to(data / "photos") else OUTSIDE))
            )
    for origin, rows in sorted(by_origin.items()):
        values, right, weights = (
            torch.tensor(column, dtype=torch.double) for column in zip(*rows, strict=True)
        )
        lines[origin] = [round(weight, 3) for weight in fit(values, right, weights).tolist()]
        print(f"{origin}: {len(rows)} objects, of which {100 * right.mean():.0f} % are right")
    out.write_text(json.dumps(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
