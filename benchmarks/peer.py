"""python -m benchmarks.peer: scenecaps beside a small vision-language model, on the same photos.

Each system describes one photo at a time on the CPU. Time and memory are those of the COCO photos.
Its results stay in OUT/SYSTEM.json; delete that file to run it again after its code or weights change.
"""

import json
import os
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.everyday import Truth
from benchmarks.faithfulness import Shares
from benchmarks.mixed import (
    VERDICTS,
    Captioned,
    Verdicts,
    draw_sheets,
    files_of,
    listed_pictures,
    print_verdicts,
)
from benchmarks.scoring import Data, Ids, Model, caption_scores, photo_of, print_scores, true_captions
from recipes.wordnet import WordNet
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon

SYSTEMS = ("scenecaps", "smolvlm")
LONGEST_NAME = 4  # words


def names_in(text: str) -> Iterator[str]:
    """Its n-grams, also without a plural's ending, but no part of a longer noun: "hot dog" has no "dog"."""
    words = words_of(text)
    grams = {
        (start, end): " ".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 1, min(start + LONGEST_NAME, len(words)) + 1)
    }
    nouns = {span: entry for span, gram in grams.items() if (entry := lexicon().noun(gram))}
    for (start, end), gram in grams.items():
        own = nouns.get((start, end))
        if not any(first <= start and end <= last and entry != own for (first, last), entry in nouns.items()):
            yield from {gram} if own else {gram, gram.removesuffix("s"), gram.removesuffix("es")}


def results_of(job: dict[str, Any], out: Path) -> tuple[dict[str, Any], bool]:
    """A system's results for each part of the photos, and whether they are from an earlier run."""
    file = out.resolve() / f"{job['system']}.json"
    is_kept = file.is_file() and json.loads(file.read_bytes())["job"] == job
    if not is_kept:
        paths = filter(None, (job["source"], str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")))
        command = [sys.executable, "-c", f"from benchmarks.captioners import run; run({str(file)!r})"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        subprocess.run(command, input=json.dumps(job), text=True, env=environment, check=True)
    return json.loads(file.read_bytes())["parts"], is_kept


def print_costs(results: dict[str, tuple[dict[str, Any], bool]]) -> None:
    costs = {
        system: (
            statistics.median(one["seconds"] for one in parts["coco"]["photos"]),
            parts["coco"]["megabytes"],
        )
        for system, (parts, _) in results.items()
    }
    first, (first_seconds, first_megabytes) = next(iter(costs.items()))
    print(f"Median seconds a photo and peak memory, each with its ratio to {first}:")
    for system, (seconds, megabytes) in costs.items():
        print(
            f"  {system:<12}{seconds:6.2f} s ({seconds / first_seconds:.2f})"
            f"{megabytes:8,.0f} MB ({megabytes / first_megabytes:.2f})"
            + ", from an earlier run"
            * results[system][1]
        )


def main(
    data: Data,
    pictures: Annotated[Path, typer.Option(help="The folder that benchmarks.mixed reads.")],
    imagenet: Annotated[Path, typer.Option(help="The folder that benchmarks.everyday reads.")],
    wordnet: Annotated[Path, typer.Option(help="WordNet 3.0's dict folder.")],
    out: Annotated[Path, typer.Option(help="The folder for each system's results and sheets.")],
    limit: Annotated[int, typer.Option(min=1, help="How many photos of each of the three sorts.")] = 100,
    photos: Ids = "photos/test_captions.txt",
    systems: Annotated[str, typer.Option(help="Which to run, with commas between them.")] = ",".join(SYSTEMS),
    earlier: Annotated[Path | None, typer.Option(help="Also time the release in this src folder.")] = None,
    model: Model = None,
    verdicts: Verdicts = VERDICTS,
) -> None:
    chosen = systems.split(",")
    if not set(chosen) <= set(SYSTEMS):
        raise typer.BadParameter(f"the systems are {' and '.join(SYSTEMS)}")
    if earlier and not (earlier / "scenecaps").is_dir():
        raise typer.BadParameter(f"{earlier} holds no scenecaps package")
    senses, coco = WordNet(wordnet), true_captions(data, photos, limit)
    truths = {file: Truth(file, senses) for file in sorted(imagenet.glob("n*.JPEG"))[1::2]}
    things, mixed = [file for file, one in truths.items() if not one.is_in_coco], listed_pictures("report")
    # ImageNet's first classes are all animals, so these are drawn too.
    things, mixed = (random.Random(0).sample(each, len(each))[:limit] for each in (things, mixed))
    files = {
        "coco": [photo_of(data, key) for key in coco],
        "everyday": things,
        "mixed": files_of(mixed, pictures),
    }
    paths = {part: [str(file.absolute()) for file in each] for part, each in files.items()}
    jobs = [
        {"system": name, "source": None, "photos": paths}
        | {"model": str(model.resolve()) if model and name == "scenecaps" else None}
        for name in chosen
    ]
    if earlier:
        timed = {"coco": paths["coco"]}
        jobs.append({"system": "earlier", "source": str(earlier.resolve()), "photos": timed, "model": None})
    out.mkdir(parents=True, exist_ok=True)
    results = {job["system"]: results_of(job, out) for job in jobs}
    for system in chosen:
        rows = {name: part["photos"] for name, part in results[system][0].items()}
        named = [
            {"named in the caption": [any(map(truths[file].is_named_by, names_in(row["caption"])))]}
            for file, row in zip(things, rows["everyday"], strict=True)
        ]
        print_scores(f"Things outside COCO's classes, {system}", Shares(named))
        captions = {key: row["caption"] for key, row in zip(coco, rows["coco"], strict=True)}
        print_scores(f"{photos}, {system}", caption_scores(coco, captions), ["CIDEr", "CHAIRs"])
        captioned = [
            Captioned(one, row["caption"], row["review"])
            for one, row in zip(mixed, rows["mixed"], strict=True)
        ]
        draw_sheets(system, captioned, pictures, out / system)
        print_verdicts(system, captioned, verdicts)
    print_costs(results)


if __name__ == "__main__":
    typer.run(main)
