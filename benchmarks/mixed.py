"""python -m benchmarks.mixed PICTURES: captions of pictures outside COCO, to judge blind.

PICTURES holds each repository of mixed_pictures.tsv, and OSIE's, cloned at the listed commit into OWNER/NAME.
The list is a seeded draw from their folders, without collages, near duplicates and the like.
"""

import csv
import json
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

import typer

from benchmarks.faithfulness import Shares
from benchmarks.scoring import Limit, Model, Out, print_scores
from benchmarks.systems import ALL, NARRATOR, Systems, described
from scenecaps.core.graph import SceneGraph

LIST = Path(__file__).with_name("mixed_pictures.tsv")
VERDICTS = Path(__file__).with_name("mixed_verdicts.tsv")
SCENES = "NUS-VIP/predicting-human-gaze-beyond-pixels/data/stimuli"  # at commit 4a467890
SCENE_NUMBERS = {"tune": range(1301, 1501), "report": range(1501, 1701)}
Verdicts = dict[tuple[str, str], str]  # by picture and caption, so the judge knows no system


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def listed_pictures(half: str, *, scenes: bool = False) -> list[str]:
    if scenes:
        return [f"{SCENES}/{number}.jpg" for number in SCENE_NUMBERS[half]]
    return [f"{row['repository']}/{row['path']}" for row in _rows(LIST) if row["half"] == half]


def read_verdicts(table: Path) -> Verdicts:
    verdicts = {(row["picture"], row["caption"]): row["verdict"] for row in _rows(table)}
    if unknown := set(verdicts.values()) - {"good", "thin", "false"}:
        raise typer.BadParameter(f"{table}: a verdict is good, thin or false, not {unknown.pop()!r}")
    return verdicts


def _text(graph: SceneGraph) -> str:
    return graph.caption.text if graph.caption else ""


def print_verdicts(
    system: str, pictures: Sequence[str], graphs: Sequence[SceneGraph], given: Verdicts
) -> None:
    """A verdict counts only for the very words that it was given to."""
    told = [(picture, graph) for picture, graph in zip(pictures, graphs, strict=True) if _text(graph)]
    verdicts, found = [given.get((picture, _text(graph))) for picture, graph in told], []
    for verdict, (_, graph) in zip(verdicts, told, strict=True):
        outcomes = {name: [verdict == name] for name in ("good", "thin", "false") if verdict}
        if system != NARRATOR:
            outcomes |= {"false ones with a review": [bool(graph.review)]} if verdict == "false" else {}
            outcomes |= {"all with a review": [bool(graph.review)]}
        found.append(outcomes)
    if any(found):
        print_scores(system, Shares(found))
    words = fmean([len(_text(graph).split()) for _, graph in told] or [0])
    print(f"{verdicts.count(None)} of {len(told)} captions have no verdict. They have {words:.1f} words.")


def unjudged(pictures: Sequence[str], systems: Sequence[Sequence[SceneGraph]], given: Verdicts) -> str:
    """JSON Lines of each picture's captions, shuffled and without their systems."""
    lines = []
    for picture, *graphs in zip(pictures, *systems, strict=True):
        if texts := sorted({text for text in map(_text, graphs) if text and (picture, text) not in given}):
            random.Random(picture).shuffle(texts)
            lines.append(json.dumps({"picture": picture, "captions": texts}) + "\n")
    return "".join(lines)


def main(
    pictures: Path,
    half: Literal["tune", "report"] = "tune",
    scenes: Annotated[bool, typer.Option("--scenes", help="Take OSIE's everyday scenes instead.")] = False,
    limit: Limit = None,
    model: Model = None,
    systems: Systems = ALL,
    out: Out = None,
    to_judge: Annotated[Path | None, typer.Option(help="Write the captions without a verdict here.")] = None,
    verdicts: Annotated[Path, typer.Option(help="A table of picture, caption and verdict.")] = VERDICTS,
) -> None:
    chosen, given = listed_pictures(half, scenes=scenes)[:limit], read_verdicts(verdicts)
    if missing := [one for one in chosen if not (pictures / one).is_file()]:
        raise typer.BadParameter(
            f"{len(missing)} listed pictures are missing, such as {pictures / missing[0]}"
        )
    found = described([pictures / one for one in chosen], systems, model, out)
    for system, graphs in found.items():
        print_verdicts(system, chosen, graphs, given)
    if to_judge:
        to_judge.write_text(unjudged(chosen, list(found.values()), given), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
