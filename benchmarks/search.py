"""python -m benchmarks.search: mean average precision of V-COCO's queries, and the time of a query."""

import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

import scenecaps
from benchmarks.scoring import Data, Ids, Limit, Model, listed, photo_of
from scenecaps.core.graph import SceneGraph, confidence
from scenecaps.formats.records import write_records
from scenecaps.formats.vcoco import read_vcoco
from scenecaps.language.finder import coco_nouns
from scenecaps.language.inflection import progressive_forms, verb_of, words_of
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search.library import Library

MIN_PHOTOS = 3  # that answer a query
TIMED = (
    "person riding horse",
    "man on a pony",
    "red bus at night",
    "a woman holding an umbrella next to a car",
)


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


def by_caption(graph: SceneGraph, predicate: str, label: str) -> float:
    """The object counts most, then the verb, then a person. Synonyms and any form of the verb count."""
    kinds = {noun.kind for noun in coco_nouns().find(graph.caption.text)}
    forms = {form for word in words_of(graph.caption.text) for form in progressive_forms(word)}
    return 4 * (label in kinds) + 2 * (verb_of(predicate) in forms) + ("person" in kinds)


def library_of(graphs: Sequence[SceneGraph], size: int) -> Library:
    with TemporaryDirectory() as folder:
        write_records(islice(cycle(graphs), size), Path(folder, "library.jsonl"))
        start = time.perf_counter()
        library = Library(Path(folder, "library.jsonl"))
    print(f"{size:,} records load in {time.perf_counter() - start:.1f} s")
    return library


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
    answers: dict[tuple[str, str], set[int]] = defaultdict(set)
    for number, graph in enumerate(truth.values()):
        labels = {item.id: item.label for item in graph.objects}
        for edge in graph.relations:
            answers[edge.predicate, labels[edge.object]].add(number)
    queries = {query: found for query, found in answers.items() if len(found) >= MIN_PHOTOS}
    library, precisions = library_of(graphs, len(graphs)), defaultdict(list)
    for query, relevant in queries.items():
        hits = {hit.graph: hit.score for hit in library.search(" ".join(["person", *query]), len(graphs))}
        rankings = {
            "graphs": [hits.get(number, 0) for number in range(len(graphs))],
            "object labels": [by_labels(graph, *query) for graph in graphs],
            "captions": [by_caption(graph, *query) for graph in graphs],
        }
        for name, scores in rankings.items():
            precisions[name].append(100 * average_precision(scores, relevant))
    print(f"{len(queries)} queries on {len(graphs)} photos; intervals resample the queries")
    for name, values in precisions.items():
        print(f"  {name}: mAP {_with_interval(np.array(values))}")

    library = library_of(graphs, large)
    for text in TIMED:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            library.search(text, 20)
            times.append(time.perf_counter() - start)
        print(f"  {text}: {statistics.median(times):.2f} s, at most {max(times):.2f}")


if __name__ == "__main__":
    typer.run(main)
