"""python -m benchmarks.mixed PICTURES: captions of mixed pictures outside COCO, to check by eye.

PICTURES holds each repository of mixed_pictures.tsv, cloned at the listed commit into OWNER/NAME.
The list is a seeded draw from their folders, without collages, near duplicates and the like.
"""

import csv
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal, NamedTuple

import typer
from PIL import Image, ImageDraw, ImageFont, ImageOps
from rich.progress import track

import scenecaps
from benchmarks.faithfulness import Shares
from benchmarks.scoring import Limit, Model, Out, print_scores
from scenecaps.core.graph import SceneGraph, confidence
from scenecaps.formats.records import write_records

LIST = Path(__file__).with_name("mixed_pictures.tsv")
VERDICTS = Path(__file__).with_name("mixed_verdicts.tsv")
NODE_VERDICTS = Path(__file__).with_name("mixed_nodes.tsv")  # repository, path, label, and true or false
SCORE_BINS = (0.0, 0.7, 0.9)
WIDTH, HEIGHT, LINE, COLUMNS, ROWS = 380, 280, 25, 5, 4

Verdicts = Annotated[Path, typer.Option(help="A table of system, repository, path, caption and verdict.")]


class Picture(NamedTuple):
    repository: str
    path: str

    def file(self, folder: Path) -> Path:
        return folder / self.repository / self.path


class Captioned(NamedTuple):
    picture: Picture
    caption: str
    review: bool | None = None  # None for a system that never asks for one
    nodes: tuple[str, ...] = ()  # the labels of its graph


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def listed_pictures(half: str) -> list[Picture]:
    return [Picture(row["repository"], row["path"]) for row in _rows(LIST) if row["half"] == half]


def files_of(pictures: Sequence[Picture], folder: Path) -> list[Path]:
    files = [one.file(folder) for one in pictures]
    if missing := [file for file in files if not file.is_file()]:
        raise typer.BadParameter(f"{len(missing)} listed pictures are missing, such as {missing[0]}")
    return files


def _wrapped(text: str, font: ImageFont.FreeTypeFont) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and font.getlength(f"{line} {word}") > WIDTH - 12:
            yield line
            line = ""
        line = f"{line} {word}".strip()
    yield line


def _tile(file: Path, text: str) -> Image.Image:
    font = ImageFont.load_default(LINE - 4)
    lines = list(_wrapped(text, font))
    tile = Image.new("RGB", (WIDTH, HEIGHT + LINE * len(lines) + 12), "white")
    with Image.open(file) as opened:
        picture = ImageOps.contain(ImageOps.exif_transpose(opened).convert("RGBA"), (WIDTH - 8, HEIGHT))
    tile.paste(picture, (0, HEIGHT - picture.height), picture)
    for place, line in enumerate(lines):
        ImageDraw.Draw(tile).text((2, HEIGHT + place * LINE), line, "black", font)
    return tile


def _text(number: int, one: Captioned) -> str:
    return f"{number}. {one.caption}" + f" [{', '.join(one.nodes)}]" * bool(one.nodes)


def draw_sheets(system: str, captioned: Sequence[Captioned], pictures: Path, out: Path) -> None:
    """Numbered sheets, and captions.tsv, whose rows lack only their verdict."""
    out.mkdir(parents=True, exist_ok=True)
    numbered = list(enumerate(captioned))
    for first in range(0, len(numbered), COLUMNS * ROWS):
        part = numbered[first : first + COLUMNS * ROWS]
        tiles = [_tile(one.picture.file(pictures), _text(number, one)) for number, one in part]
        height = max(tile.height for tile in tiles)
        sheet = Image.new("RGB", (COLUMNS * WIDTH, ROWS * height), "white")
        for place, tile in enumerate(tiles):
            sheet.paste(tile, (place % COLUMNS * WIDTH, place // COLUMNS * height))
        sheet.save(out / f"{first:03}.png")
    rows = [("number", "system", "repository", "path", "caption")]
    rows += [(str(number), system, *one.picture, one.caption) for number, one in numbered]
    (out / "captions.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def _outcomes(one: Captioned, verdict: str | None) -> dict[str, list[bool]]:
    found = {name: [verdict == name] for name in ("good", "false") if verdict}
    if one.review is not None:
        found |= {"false ones with a review": [one.review]} if verdict == "false" else {}
        found |= {"all with a review": [one.review]}
    return found


def print_verdicts(system: str, captioned: Sequence[Captioned], table: Path) -> None:
    """A verdict counts only for the very caption that it was given to."""
    rows = [row for row in (_rows(table) if table.is_file() else ()) if row["system"] == system]
    if unknown := {row["verdict"] for row in rows} - {"good", "thin", "false"}:
        raise typer.BadParameter(f"{table}: a verdict is good, thin or false, not {unknown.pop()!r}")
    given = {(Picture(row["repository"], row["path"]), row["caption"]): row["verdict"] for row in rows}
    verdicts = [given.get((one.picture, one.caption)) for one in captioned]
    if any(found := list(map(_outcomes, captioned, verdicts))):
        print_scores(f"Mixed pictures, {system}", Shares(found))
    print(f"{verdicts.count(None)} of {len(captioned)} captions of {system} have no verdict.")


def nodes_of(graph: SceneGraph) -> dict[str, float | None]:
    """Each label once, with an object's best score. The setting's scores mean something else."""
    objects = sorted(graph.objects, key=confidence)
    return dict.fromkeys(tag.label for tag in graph.setting) | {item.label: item.score for item in objects}


def print_nodes(pictures: Sequence[Picture], graphs: Sequence[SceneGraph]) -> None:
    """The share of the labels that their picture shows."""
    given = {
        (Picture(row["repository"], row["path"]), row["label"]): row["verdict"]
        for row in _rows(NODE_VERDICTS)
    }
    found, unjudged = [defaultdict(list) for _ in graphs], 0
    for outcomes, picture, graph in zip(found, pictures, graphs, strict=True):
        for label, score in nodes_of(graph).items():
            if (verdict := given.get((picture, label))) is None:
                unjudged += 1
                continue
            sort = (
                "the setting"
                if score is None
                else f"objects from {SCORE_BINS[bisect(SCORE_BINS, score) - 1]}"
            )
            for name in ("all labels", sort):
                outcomes[name].append(verdict == "true")
    if any(found):
        print_scores("Labels that are true", Shares(found))
    print(
        f"A graph has {fmean(len(nodes_of(one)) for one in graphs):.1f} labels; {unjudged} have no verdict."
    )


def main(
    pictures: Path,
    half: Literal["tune", "report"] = "tune",
    limit: Limit = None,
    model: Model = None,
    out: Out = None,
    sheets: Annotated[Path | None, typer.Option(help="Draw contact sheets in this folder.")] = None,
    verdicts: Verdicts = VERDICTS,
) -> None:
    chosen = listed_pictures(half)[:limit]
    files = files_of(chosen, pictures)
    graphs = list(track(scenecaps.load(model).describe_all(files), "Describing", len(files)))
    if out:
        write_records(graphs, out)
    captioned = [
        Captioned(
            one, graph.caption.text if graph.caption else "", bool(graph.review), tuple(nodes_of(graph))
        )
        for one, graph in zip(chosen, graphs, strict=True)
    ]
    if sheets:
        draw_sheets("scenecaps", captioned, pictures, sheets)
    print_verdicts("scenecaps", captioned, verdicts)
    print_nodes(chosen, graphs)


if __name__ == "__main__":
    typer.run(main)
