"""python -m benchmarks.writing: the words that the text reader finds, those that it invents, and its time.

A word is a run of letters and digits in any case, and is right only where the truth has it.
The first half of each folder, by number, is for tuning, and the second for reporting.
"""

import re
import textwrap
import time
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal, NamedTuple

import numpy as np
import skimage.data
import typer
from PIL import Image, ImageDraw

from benchmarks.faithfulness import Shares
from benchmarks.scoring import Limit, print_scores
from benchmarks.textures import textures
from scenecaps.core import boxes
from scenecaps.core.graph import Writing, confidence
from scenecaps.core.threads import batched
from scenecaps.perception.witnesses.reader import read_writing
from scenecaps.photos.pixels import PhotoSource, open_photo
from scenecaps.pretrained.text_reader import TextReader

SHORT_SIDE = 448  # about what the pipeline decodes
STREETS, RECEIPTS, PHOTOS = 30, 10, 60
ILLEGIBLE = "###"  # ICDAR's mark, also for other scripts and for most words under three letters
SCORE_BINS = (0.0, 0.7, 0.85)
WIDTH, HEIGHT, LINE, COLUMNS, ROWS = 560, 420, 20, 3, 3

Truth = list[tuple[boxes.Corners, str]]


class Read(NamedTuple):
    writing: list[Writing]
    seconds: float  # of the CPU, with the second decoding but not the first


def read(reader: TextReader, source: PhotoSource) -> Read:
    photo, start = open_photo(source, SHORT_SIDE), time.process_time()
    writing = read_writing(reader, photo.image, photo.size, lambda side: open_photo(source, side).image)
    return Read(writing, time.process_time() - start)


def truth_in(file: Path) -> Truth:
    """Both data sets have a row of four corners and a text for each word or line."""
    rows = [line.split(",", 8) for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    corners = [np.array(row[:8], float).reshape(4, 2) for row in rows]
    return [((*one.min(axis=0), *one.max(axis=0)), row[8]) for one, row in zip(corners, rows, strict=True)]


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text.casefold()))


def outcomes(writing: Sequence[Writing], truth: Truth) -> dict[str, list[bool]]:
    missing = [words(text) for _, text in truth]
    total = sum(one.total() for one in missing)
    judged: dict[str, list[bool]] = defaultdict(list)
    for entry in writing:
        under = [one for one, (box, _) in enumerate(truth) if boxes.share_inside(box, entry.box) > 0.4]
        said, wrong = words(entry.text), words(entry.text)
        for one in under:
            wrong, missing[one] = wrong - missing[one], missing[one] - wrong
        if all(truth[one][1] != ILLEGIBLE for one in under):
            right = [True] * (said - wrong).total() + [False] * wrong.total()
            judged["words right"] += right
            judged[f"  scored from {SCORE_BINS[bisect(SCORE_BINS, confidence(entry)) - 1]}"] += right
    lost = sum(one.total() for one in missing)
    return {"words found": [True] * (total - lost) + [False] * lost, **judged}


def score(title: str, reader: TextReader, truths: dict[Path, Path]) -> None:
    found = {photo: read(reader, photo) for photo in truths}
    print_scores(title, Shares([outcomes(found[one].writing, truth_in(truths[one])) for one in truths]))
    print_times(list(found.values()))


def print_times(found: Sequence[Read]) -> None:
    for name, has_writing in (("with writing", True), ("without", False)):
        if seconds := [one.seconds for one in found if bool(one.writing) == has_writing]:
            print(f"  {len(seconds)} {name}: {fmean(seconds):.2f} CPU seconds each")


def print_found(title: str, found: dict[str, Read]) -> None:
    print(f"{title}: {sum(bool(one.writing) for one in found.values())} of {len(found)} have writing")
    print_times(list(found.values()))
    for name, one in found.items():
        if one.writing:
            print(f"  {name}:", "; ".join(f"{entry.text!r} {entry.score:.2f}" for entry in one.writing))


def draw_sheets(written: dict[Path, list[Writing]], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, files in enumerate(batched(written, COLUMNS * ROWS)):
        sheet = Image.new("RGB", (COLUMNS * WIDTH, ROWS * (HEIGHT + 2 * LINE)), "white")
        for place, file in enumerate(files):
            photo = open_photo(file, None).image
            for entry in written[file]:
                ImageDraw.Draw(photo).rectangle(entry.box, outline="red", width=2)
            photo.thumbnail((WIDTH, HEIGHT))
            left, top = place % COLUMNS * WIDTH, place // COLUMNS * (HEIGHT + 2 * LINE)
            sheet.paste(photo, (left, top))
            label = textwrap.fill(
                f"{file.stem}: {' | '.join(one.text for one in written[file])}", 60, max_lines=2
            )
            ImageDraw.Draw(sheet).text((left, top + HEIGHT), label, "black", font_size=LINE - 4)
        sheet.save(folder / f"{number:03}.png")


def main(
    icdar: Annotated[Path | None, typer.Option(help="A clone of ocr-algorithm-and-data/ICDAR2015.")] = None,
    sroie: Annotated[Path | None, typer.Option(help="A clone of zzzDavid/ICDAR-2019-SROIE.")] = None,
    photos: Annotated[Path | None, typer.Option(help="Everyday JPEGs, whose writing is listed.")] = None,
    sheets: Annotated[
        Path | None, typer.Option(help="Draw those with writing here, to check by eye.")
    ] = None,
    half: Literal["tune", "report"] = "tune",
    limit: Limit = None,
) -> None:
    def chosen(folder: Path, most: int) -> list[Path]:
        """Spread over the folder, since neighbours come from one shop or street."""
        files = sorted(folder.glob("*.jpg"), key=lambda one: (len(one.name), one.name))
        if not files:
            raise typer.BadParameter(f"{folder} has no JPEG files")
        middle = (len(files) + 1) // 2
        files = files[:middle] if half == "tune" else files[middle:]
        return [files[one] for one in sorted({len(files) * one // most for one in range(most)})][:limit]

    reader = TextReader(threads=1)
    read(reader, skimage.data.page()[:40])  # loads the networks
    if icdar:
        files = chosen(icdar / "End2End/TestSet/Imgs", STREETS)
        score("Street scenes", reader, {one: one.parents[1] / f"Gts/gt_{one.stem}.txt" for one in files})
    if sroie:
        files = chosen(sroie / "data/img", RECEIPTS)
        score("Receipts", reader, {one: one.parents[1] / f"box/{one.stem}.csv" for one in files})
    if photos:
        found = {file: read(reader, file) for file in chosen(photos, PHOTOS)}
        print_found("Everyday photos", {file.name: one for file, one in found.items()})
        if sheets:
            draw_sheets({file: one.writing for file, one in found.items() if one.writing}, sheets)
    surfaces = [(name, getattr(skimage.data, name)()) for name in ("brick", "grass", "gravel", "coins")]
    plain = islice([*surfaces, *textures(seed=int(half == "report"))], limit)
    print_found("Textures", {name: read(reader, image) for name, image in plain})


if __name__ == "__main__":
    typer.run(main)
