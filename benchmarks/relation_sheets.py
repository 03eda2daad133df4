"""python -m benchmarks.relation_sheets RECORDS: draw a random sample of relations, to check by eye."""

import random
from pathlib import Path

import typer
from PIL import Image, ImageDraw, ImageFont

from scenecaps import read_records
from scenecaps.core.graph import Relation, SceneGraph

TILE, TITLE, COLUMNS, ROWS = 380, 22, 5, 4


def tile_of(number: int, graph: SceneGraph, edge: Relation) -> tuple[Image.Image, str]:
    """The two objects with some of their surroundings. The subject is red, and the object cyan."""
    objects = {item.id: item for item in graph.objects}
    ends = objects[edge.subject], objects[edge.object]
    photo = Image.open(graph.image.path).convert("RGB")
    corners = list(zip(*(item.box for item in ends), strict=True))
    start = [max(min(corners[axis]) - 50, 0) for axis in (0, 1)]
    end = [min(max(corners[axis + 2]) + 50, photo.size[axis]) for axis in (0, 1)]
    for item, colour in zip(ends, ("red", "cyan"), strict=True):
        ImageDraw.Draw(photo).rectangle(item.box, outline=colour, width=2)
    part, tile = photo.crop((*start, *end)), Image.new("RGB", (TILE, TILE + TITLE), "white")
    scale = (TILE - 6) / max(part.size)
    tile.paste(part.resize((round(part.width * scale), round(part.height * scale))), (0, TITLE))
    words = f"{ends[0].label} {edge.predicate} {ends[1].label}"
    ImageDraw.Draw(tile).text((2, 1), f"{number} {words}", "black", ImageFont.load_default(17))
    return tile, words


def main(records: Path, out: Path = Path("sheets"), count: int = 200) -> None:
    edges = [(graph, edge) for graph in read_records(records) for edge in graph.relations]
    drawn = random.Random(0).sample(edges, count)
    out.mkdir(parents=True, exist_ok=True)
    for first in range(0, count, COLUMNS * ROWS):
        sheet = Image.new("RGB", (COLUMNS * TILE, ROWS * (TILE + TITLE)), "white")
        for place, (graph, edge) in enumerate(drawn[first : first + COLUMNS * ROWS]):
            tile, words = tile_of(first + place, graph, edge)
            sheet.paste(tile, (place % COLUMNS * tile.width, place // COLUMNS * tile.height))
            print(first + place, Path(graph.image.path).stem, words, edge.score, edge.source, sep="\t")
        sheet.save(out / f"{first:03}.png")


if __name__ == "__main__":
    typer.run(main)
