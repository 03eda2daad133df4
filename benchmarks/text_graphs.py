"""python benchmarks/text_graphs.py FACTUAL_CSV: how many of FACTUAL's tuples the caption parser finds."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.formats.factual import read_factual
from scenecaps.language.parsing.parser import parse_captions

KINDS = {
    "objects": {1},
    "attributes": {2},
    "relations": {3},
    "attributes and relations": {2, 3},
    "all": {1, 2, 3},
}


def tuples(graph: SceneGraph) -> set[tuple[str, ...]]:
    labels = {item.id: item.label for item in graph.objects}
    return {
        *((item.label,) for item in graph.objects),
        *((item.label, tag.label) for item in graph.objects for tag in item.attributes),
        *((labels[edge.subject], edge.predicate, labels[edge.object]) for edge in graph.relations),
    }


class TupleScores(Resampled):
    """F1 of tuples whose words are equal, pooled over the captions. SPICE would accept synonyms too."""

    def __init__(self, pairs: list[tuple[set, set]]) -> None:
        self.images = len(pairs)
        self._counts = {
            kind: np.array(
                [
                    [sum(len(row) in sizes for row in rows) for rows in (true & found, true, found)]
                    for true, found in pairs
                ]
            )
            for kind, sizes in KINDS.items()
        }

    def _scores(self, times: np.ndarray) -> dict[str, float]:
        totals = {kind: times @ counts for kind, counts in self._counts.items()}
        return {kind: 200 * right / (true + found) for kind, (right, true, found) in totals.items()}


def main(
    file: Path,
    show: Annotated[int, typer.Option(help="Print this many wrong parses.")] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first captions.")] = None,
) -> None:
    truth = list(islice(read_factual(file), limit))
    parsed = parse_captions((graph.references[0] for graph in truth), lemmas=True)
    pairs = list(zip(map(tuples, truth), map(tuples, parsed), strict=True))
    wrong = [(graph, *pair) for graph, pair in zip(truth, pairs, strict=True) if pair[0] != pair[1]]
    for graph, true, found in wrong[:show]:
        print(f"{graph.references[0]} | missed {sorted(true - found)} | added {sorted(found - true)}")
    scores = TupleScores(pairs)
    print(f"{file.name}: {len(pairs):,} captions, {100 - 100 * len(wrong) / len(pairs):.1f} % parsed exactly")
    for (kind, value), (low, high) in zip(scores.scores().items(), scores.intervals().values(), strict=True):
        print(f"F1 of {kind}: {value:.1f} [{low:.1f}, {high:.1f}]")


if __name__ == "__main__":
    typer.run(main)
