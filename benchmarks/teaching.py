"""python -m benchmarks.teaching --data DATA: two predicates, taught from ten photos each, through `describe`.

A photo shows a predicate if one of its COCO captions says so. A rule picks the two true boxes that it is
about, so the examples are model-labelled.
"""

import random
import re
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Annotated, NamedTuple

import typer

import scenecaps
from benchmarks.scoring import Data, photo_of
from scenecaps.core import boxes
from scenecaps.core.graph import Relation, SceneGraph, plain_label
from scenecaps.formats.coco_lines import BoxLines
from scenecaps.formats.common.files import open_text, read_lines
from scenecaps.formats.records import write_records
from scenecaps.language.lexicon import lexicon
from scenecaps.pipeline import Describer
from scenecaps.training.recipe import read_recipe
from scenecaps.training.run import train
from scenecaps.training.teaching.bank import shipped_bank

# Each is the predicate, the class of its object, and what a caption must hold.
REPORTED = [r"brushing with:toothbrush:brush\w* .*teeth", r"blowing out:cake:blow\w* .*candle"]
TUNED_ON = [
    r"adjusting:tie:(adjust|tying|fixing|straighten)\w* .*\btie",
    r"shearing:sheep:shear|shav\w+ .*sheep",
]
RECIPE = """
format = "scenecaps-recipe/1"
part = "relations"
start_from = "shipped"
data.train = [{path = "examples.jsonl"}]
"""


class Word(NamedTuple):
    predicate: str
    target: str
    pattern: str


def examples_of(word: Word, data: Path, left_out: set[int], true_boxes: BoxLines) -> list[SceneGraph]:
    found = []
    for image_id in _captioned(data, word.pattern):
        photo = photo_of(data, str(image_id))
        if image_id in left_out or not photo.exists() or not (graph := true_boxes.get(str(image_id))):
            continue
        people, things = (
            [one for one in graph.objects if one.label == name] for name in ("person", word.target)
        )
        if people and things:
            thing = max(things, key=lambda one: boxes.area(one.box))
            person = max(
                people, key=lambda one: boxes.area(one.box) / (1 + boxes.gap(one.box, thing.box) / 10)
            )
            graph.relations = [Relation(subject=person.id, predicate=word.predicate, object=thing.id)]
            graph.image.path = str(photo.resolve())
            found.append(graph)
    return found


def _captioned(data: Path, pattern: str) -> list[int]:
    ids = set()
    for file in data.glob("coco/captions*.jsonl.gz"):
        with open_text(file) as text:
            for line in filter(re.compile(pattern.replace(".*", '[^"]*'), re.IGNORECASE).search, text):
                ids.add(int(re.search(r'"id": ?(\d+)', line)[1]))
    return sorted(ids)


def triplets(graph: SceneGraph) -> set[tuple[object, ...]]:
    ends = {item.id: (item.label, item.box) for item in graph.objects}
    return {(ends[edge.subject], edge.predicate, ends[edge.object]) for edge in graph.relations}


def shows(graph: SceneGraph, word: Word) -> bool:
    """Between a person and a thing of the right class."""
    return any(
        said == word.predicate and lexicon().is_person(subject) and lexicon().category(target) == word.target
        for (subject, _), said, (target, _) in triplets(graph)
    )


def tells(graph: SceneGraph, word: Word) -> bool:
    told = (graph.relations[part.relation] for part in graph.caption.told or () if part.relation is not None)
    return shows(graph, word) and any(edge.predicate == word.predicate for edge in told)


def taught(examples: Sequence[SceneGraph], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    write_records(examples, folder / "examples.jsonl")
    (folder / "recipe.toml").write_text(RECIPE)
    train(read_recipe(folder / "recipe.toml"), folder, folder / "model")
    return folder / "model"


def main(
    data: Data,
    others: Annotated[
        Path | None, typer.Option(help="A folder of other photos; the default is those of photos/val.txt.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Take this many other photos.")] = 200,
    word: Annotated[list[str] | None, typer.Option(help="PREDICATE:CLASS:PATTERN, in place of ours.")] = None,
    tuning: Annotated[bool, typer.Option("--tuning", help="Take the predicates that were tuned on.")] = False,
    examples: Annotated[int, typer.Option(min=1, help="Photos to teach each predicate from.")] = 10,
    new: Annotated[int, typer.Option(min=1, help="The most new photos of each predicate.")] = 20,
    draws: Annotated[int, typer.Option(min=1)] = 3,
    exclude: Annotated[str, typer.Option(help="A list of the COCO ids to leave out.")] = "never_train.txt",
    narrator: str | None = None,
    out: Annotated[
        Path | None, typer.Option(help="Keep each draw's model and records in this folder.")
    ] = None,
) -> None:
    given = (one.split(":", 2) for one in word or (TUNED_ON if tuning else REPORTED))
    words = [
        Word(plain_label(predicate), plain_label(target), pattern) for predicate, target, pattern in given
    ]
    # The bank's photos are every word's negatives, so they are neither examples nor new.
    left_out = {*map(int, read_lines(data / exclude) if exclude else ()), *shipped_bank().ids.tolist()}
    true_boxes = BoxLines(next(data.glob("coco/boxes.jsonl*")))
    pools = {one: examples_of(one, data, left_out, true_boxes)[: examples + new] for one in words}
    if short := [one.predicate for one in words if len(pools[one]) <= examples]:
        raise typer.BadParameter(f"{data} has too few photos of {short[0]!r}")
    if others:
        photos = sorted(others.glob("*.jpg"))[:limit]
    else:
        true = {image_id for one in words for image_id in _captioned(data, one.pattern)}
        listed = [line for line in read_lines(data / "photos/val.txt") if int(line) not in true]
        photos = [photo_of(data, line) for line in listed[:limit]]

    shipped = scenecaps.load(narrator=narrator)
    before = list(map(triplets, shipped.describe_all(photos)))
    for one, pool in pools.items():
        found = [shows(graph, one) for graph in shipped.describe_all(graph.image.path for graph in pool)]
        print(f"Untaught, {one.predicate!r} is shown on {sum(found)} of {len(found)} photos")
    _print_by_name(shipped, pools, photos)
    del shipped

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for draw in range(draws):
            drawn = {one: random.Random(draw).sample(pool, len(pool)) for one, pool in pools.items()}
            folder = (out or Path(scratch)) / f"draw-{draw}"
            model = taught([graph for pool in drawn.values() for graph in pool[:examples]], folder)
            describer = scenecaps.load(model, narrator=narrator)
            seen = {
                one: list(describer.describe_all(graph.image.path for graph in pool[examples:]))
                for one, pool in drawn.items()
            }
            after = list(describer.describe_all(photos))
            write_records(chain(*seen.values(), after), folder / "described.jsonl")
            rows.append(_figures(seen, before, after))
            counts = (
                f"{one.predicate!r} on {sum(shows(graph, one) for graph in some)} of {len(some)}"
                for one, some in seen.items()
            )
            print(f"Draw {draw}: {', '.join(counts)}", flush=True)
    print(
        f"{examples} photos a predicate; {len(photos)} other photos, with {sum(map(len, before))} relations"
    )
    for name in rows[0]:
        values = [100 * row[name] for row in rows]
        print(f"  {name:<46}{fmean(values):5.1f} % ({', '.join(f'{one:.1f}' for one in values)})")


def _print_by_name(describer: Describer, pools: dict[Word, list[SceneGraph]], others: Sequence[Path]) -> None:
    """With `--words`, and no example."""
    predicates = [one.predicate for one in pools]
    for one, pool in pools.items():
        graphs = list(describer.describe_all((graph.image.path for graph in pool), words=predicates))
        found = sum(shows(graph, one) for graph in graphs)
        print(f"By its name, {one.predicate!r} is shown on {found} of {len(pool)}")
    graphs = list(describer.describe_all(others, words=predicates))
    wrong = sum(any(edge.predicate in predicates for edge in graph.relations) for graph in graphs)
    print(f"By their names, they are shown on {wrong} of {len(others)} other photos", flush=True)


def _figures(
    seen: dict[Word, list[SceneGraph]], before: Sequence[set[tuple[object, ...]]], after: Sequence[SceneGraph]
) -> dict[str, float]:
    pairs = [(graph, word) for word, graphs in seen.items() for graph in graphs]
    changes = [(old, triplets(graph)) for old, graph in zip(before, after, strict=True)]
    predicates = {word.predicate for word in seen}
    return {
        "new photos that show their predicate": fmean(shows(*pair) for pair in pairs),
        "new photos whose caption tells it": fmean(tells(*pair) for pair in pairs),
        "other photos' relations that are left alone": fmean(
            [one in now for old, now in changes for one in old] or [1]
        ),
        "other photos that get a new predicate": fmean(
            any(said in predicates for _, said, _ in now - old) for old, now in changes
        ),
    }


if __name__ == "__main__":
    typer.run(main)
