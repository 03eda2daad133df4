"""python -m benchmarks.part_sheets RECORDS: draw a sample of relations or told objects, to judge by eye.

It prints a row for each, and how many are true by part_verdicts.tsv. An object without a box is false.
"""

import csv
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import typer
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.faithfulness import Shares
from benchmarks.scoring import print_scores
from scenecaps import read_records
from scenecaps.core.graph import SceneGraph, SceneObject

VERDICTS = Path(__file__).with_name("part_verdicts.tsv")
WIDTH, HEIGHT, TITLE, COLUMNS, ROWS = 520, 390, 26, 3, 3


class Part(NamedTuple):
    graph: SceneGraph
    words: str
    ends: Sequence[SceneObject]

    @property
    def key(self) -> tuple[str, str, str]:
        corners = (",".join(f"{value:.0f}" for value in item.box) if item.box else "-" for item in self.ends)
        return Path(self.graph.image.path).stem, self.words, " ".join(corners)


def parts_of(graph: SceneGraph, sort: str) -> Iterator[Part]:
    objects = {item.id: item for item in graph.objects}
    if sort == "objects":
        told = dict.fromkeys(one.object for one in (graph.caption.mentions if graph.caption else ()))
        yield from (Part(graph, objects[number].label, [objects[number]]) for number in told)
        return
    for edge in graph.relations:
        ends = objects[edge.subject], objects[edge.object]
        yield Part(graph, f"{ends[0].label} {edge.predicate} {ends[1].label}", ends)


def tile_of(number: int, part: Part) -> Image.Image:
    """The subject is red, and the object cyan."""
    photo, tile = (
        Image.open(part.graph.image.path).convert("RGB"),
        Image.new("RGB", (WIDTH, HEIGHT + TITLE), "white"),
    )
    for item, colour in zip(part.ends, ("red", "cyan"), strict=False):
        if item.box:
            ImageDraw.Draw(photo).rectangle(item.box, outline=colour, width=3)
    tile.paste(ImageOps.contain(photo, (WIDTH - 6, HEIGHT)), (0, TITLE))
    ImageDraw.Draw(tile).text((2, 1), f"{number} {part.words}", "black", ImageFont.load_default(20))
    return tile


def main(
    records: Path,
    sort: Literal["relations", "objects"] = "relations",
    out: Path = Path("sheets"),
    count: int = 200,
) -> None:
    drawn = random.Random(0).sample(
        [part for graph in read_records(records) for part in parts_of(graph, sort)], count
    )
    out.mkdir(parents=True, exist_ok=True)
    for first in range(0, count, COLUMNS * ROWS):
        sheet = Image.new("RGB", (COLUMNS * WIDTH, ROWS * (HEIGHT + TITLE)), "white")
        for place, part in enumerate(drawn[first : first + COLUMNS * ROWS]):
            sheet.paste(
                tile_of(first + place, part), (place % COLUMNS * WIDTH, place // COLUMNS * (HEIGHT + TITLE))
            )
            print(first + place, *part.key, sep="\t")
        sheet.save(out / f"{first:03}.png")
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        given = {tuple(row[:3]): row[3] == "true" for row in csv.reader(file, delimiter="\t")}
    judged = [{"true": [given[part.key]]} for part in drawn if part.key in given]
    if judged:
        print_scores(f"The {sort} that have a verdict", Shares(judged))


if __name__ == "__main__":
    typer.run(main)
