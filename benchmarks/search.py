"""python -m benchmarks.search: mean average precision of V-COCO's queries, and the time of a query."""

import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle, groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

import scenecaps
from benchmarks.scoring import Data, Ids, Limit, Model, listed, photo_of
from benchmarks.speed.commands import seconds_of
from scenecaps.core.graph import ImageInfo, SceneGraph, confidence
from scenecaps.formats.records import write_records
from scenecaps.formats.vcoco import read_vcoco
from scenecaps.language.lexicon import lexicon
from scenecaps.library.library import Hit, Library, Snapshot
from scenecaps.library.rule_file import rule_of

MIN_PHOTOS = 3  # that answer a query
TIMED = (
    "person riding horse",
    "man on a pony",
    "red bus at night",
    "a woman holding an umbrella next to a car",
    "dog",
    "animal",
    "cat or horse",
    "beach without people",
    "kids playing in the snow",
    "birthday party",
    "dog in 2019",
    "july 2021",
    "horse in Cornwall",
    '"no parking"',
    "bus -red",
    "three people",
)
RULES = (("--rename", "frisbee=disc"), ("--never", "tie"), ("--rename", "chair=seat"))


def average_precision(scores: Sequence[float], relevant: set[int]) -> float:
    """Photos of equal score come in no order, so this is the mean over all their orders."""
    ranked = sorted(range(len(scores)), key=lambda number: -scores[number])
    total, seen, found = 0.0, 0, 0
    for _, group in groupby(ranked, scores.__getitem__):
        tied = [number in relevant for number in group]
        size, hits = len(tied), sum(tied)
        others = (hits - 1) / max(size - 1, 1)
        total += hits / size * sum((found + 1 + place * others) / (seen + 1 + place) for place in range(size))
        seen, found = seen + size, found + hits
    return total / len(relevant)


def by_labels(graph: SceneGraph, predicate: str, label: str) -> float:
    person, thing = (
        max((confidence(item) for item in graph.objects if lexicon().category(item.label) == kind), default=0)
        for kind in ("person", label)
    )
    return thing * (1 + person)


def relation_queries(truth: Iterable[SceneGraph]) -> dict[tuple[str, str], set[int]]:
    answers = defaultdict(set)
    for number, graph in enumerate(truth):
        labels = {item.id: item.label for item in graph.objects}
        for edge in graph.relations:
            answers[edge.predicate, labels[edge.object]].add(number)
    return {query: found for query, found in answers.items() if len(found) >= MIN_PHOTOS}


def print_accuracy(graphs: list[SceneGraph], queries: dict[tuple[str, str], set[int]], folder: Path) -> None:
    blind = [graph.model_copy(update={"image_vector": None}) for graph in graphs]
    for name, records in (("all", graphs), ("blind", blind)):
        write_records(records, folder / name)
    precisions, wholes = defaultdict(list), []
    with Library(folder / "all").reading() as snapshot, Library(folder / "blind").reading() as blind:
        for query, relevant in queries.items():
            text = " ".join(["person", *query])
            hits, margins = _hits(snapshot, text), snapshot.index.margins(text)[snapshot.index.slots]
            wholes += [hit.number in relevant for hit in hits if hit.whole]
            rankings = {
                "search": _scores(hits, len(graphs)),
                "graphs and captions alone": _scores(_hits(blind, text), len(graphs)),
                "image vector alone, by its cosine": (margins + snapshot.index.records["rivals"]).tolist(),
                "image vector alone, against the lexicon": margins.tolist(),
                "object labels alone": [by_labels(graph, *query) for graph in graphs],
            }
            for name, scores in rankings.items():
                precisions[name].append(100 * average_precision(scores, relevant))
    print(f"{len(queries)} queries on {len(graphs)} photos; intervals resample the queries")
    for name, values in precisions.items():
        lead = np.subtract(precisions["search"], values)
        print(f"  {name}: mAP {_with_interval(np.array(values))}; search leads by {_with_interval(lead)}")
    print(f"  true among the whole matches: {sum(wholes)} of {len(wholes)}")


def _hits(snapshot: Snapshot, text: str) -> list[Hit]:
    return snapshot.hits(snapshot.search(text), len(snapshot))


def _scores(hits: Sequence[Hit], size: int) -> list[float]:
    places = {hit.number: len(hits) - place for place, hit in enumerate(hits)}
    return [places.get(number, 0) for number in range(size)]


def print_times(graphs: Sequence[SceneGraph], size: int, file: Path) -> None:
    def image(number: int, graph: SceneGraph) -> ImageInfo:
        place = {"town": f"Town{number % 500}", "region": "Cornwall" if number % 20 else "Devon"}
        taken = f"{2005 + number % 20}-{1 + number % 11:02}-{1 + number % 28:02}"
        return graph.image.model_copy(update={"path": f"{number}.jpg", "taken": taken, "place": place})

    numbered = enumerate(islice(cycle(graphs), size))
    write_records((graph.model_copy(update={"image": image(at, graph)}) for at, graph in numbered), file)
    print(f"{size:,} records, {file.stat().st_size / 1e6:.0f} MB")
    print(f"  the command, building the index: {seconds_of('search', file, TIMED[0], runs=1):.1f} s")
    print(f"  the command, start to exit: {seconds_of('search', file, TIMED[0], runs=3):.1f} s")
    file.write_bytes(file.read_bytes().replace(b'"0.jpg"', b'"moved.jpg"'))
    print(f"  the command, after a line has changed: {seconds_of('search', file, TIMED[0], runs=1):.1f} s")
    start = time.perf_counter()
    with file.open("rb") as lines:
        all(map(json.loads, lines))
    print(f"  for comparison, json.loads of every line: {time.perf_counter() - start:.1f} s")
    times = []
    for text in TIMED:
        start = time.perf_counter()
        scenecaps.search(file, text)
        times.append(1000 * (time.perf_counter() - start))
    print(f"  a later query, each new: {statistics.median(times[1:]):.0f} ms, at most {max(times[1:]):.0f}")
    for rule in RULES:
        seconds, stored = seconds_of("correct", file, *rule, runs=1), file.read_bytes()
        code = rule_of(rule[0].lstrip("-"), rule[1]).code.encode()
        print(f"  correct {' '.join(rule)}, which changes {stored.count(code):,} records: {seconds:.1f} s")


def _with_interval(values: NDArray[np.float64]) -> str:
    means = np.random.default_rng(0).choice(values, (1000, len(values))).mean(axis=1)
    return "{:.1f} [{:.1f}, {:.1f}]".format(values.mean(), *np.percentile(means, [2.5, 97.5]))


def main(
    data: Data,
    photos: Ids = "photos/test_interactions.txt",
    limit: Limit = None,
    large: Annotated[int, typer.Option(min=1, help="Records in the library that is timed.")] = 100_000,
    model: Model = None,
) -> None:
    everything = read_vcoco(data / "vcoco/test_annotations.json.gz", data / "coco/boxes.jsonl.gz")
    truth = listed(everything, data / photos, limit)
    graphs = list(scenecaps.load(model).describe_all(photo_of(data, key) for key in truth))
    with TemporaryDirectory() as folder:
        print_accuracy(graphs, relation_queries(truth.values()), Path(folder))
        print_times(graphs, large, Path(folder, "large.jsonl"))


if __name__ == "__main__":
    typer.run(main)
