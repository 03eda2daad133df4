"""python -m benchmarks.caption_parts RECORDS --data DATA: what each part of a graph adds to its caption.

RECORDS are those that `photo_to_caption` or `objects_to_caption` keeps with --out. Each row captions the same
graphs, and its interval is that of its difference from the first.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import scenecaps
from benchmarks.scoring import Data, Model, caption_scores, print_scores
from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.faithfulness import judge
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.records import read_records
from scenecaps.models.captions.parts import Facts
from scenecaps.models.captions.telling import in_brief

Write = Callable[[list[SceneGraph]], list[SceneGraph]]


def without(write: Write, part: str) -> Write:
    def thinned(graph: SceneGraph) -> SceneGraph:
        if part != "attributes":
            return graph.model_copy(update={part: []})
        return graph.model_copy(
            update={"objects": [one.model_copy(update={part: []}) for one in graph.objects]}
        )

    return lambda graphs: write(list(map(thinned, graphs)))


def by_rules(graphs: list[SceneGraph]) -> list[SceneGraph]:
    return [
        facts.graph.model_copy(update={"caption": in_brief(facts, facts.all)}) for facts in map(Facts, graphs)
    ]


def main(
    records: Path,
    data: Data,
    model: Model = None,
    peer: Annotated[
        list[Path] | None, typer.Option(help="Another model folder, for a row of its own.")
    ] = None,
) -> None:
    graphs = [graph.model_copy(update={"caption": None}) for graph in read_records(records)]
    keys = [graph.image.id or str(int(Path(graph.image.path).stem)) for graph in graphs]
    every = {graph.image.id: graph for graph in read_coco_lines(data / "coco/captions.jsonl.gz")}
    truth, write = {key: every[key] for key in keys}, scenecaps.load(model).caption_all
    rows = {"the captioner": write, "rules": by_rules}
    rows |= {f"no {part}": without(write, part) for part in ("relations", "attributes", "setting")}
    rows |= {folder.name: scenecaps.load(folder).caption_all for folder in peer or ()}
    first = None
    for name, row in rows.items():
        row(graphs[:1])
        start = time.perf_counter()
        captioned = row(graphs)
        rate = len(graphs) / (time.perf_counter() - start)
        scores = caption_scores(
            truth, {key: one.caption.text for key, one in zip(keys, captioned, strict=True)}
        )
        print_scores(name, scores, ("BLEU-4", "ROUGE-L", "CIDEr", "CHAIRs"))
        first = first or (scores.scores()["CIDEr"], scores.resampled()["CIDEr"], rate)
        low, high = np.percentile(scores.resampled()["CIDEr"] - first[1], [2.5, 97.5])
        print(
            f"  against the first row: {scores.scores()['CIDEr'] - first[0]:+.1f} [{low:+.1f}, {high:+.1f}]"
        )
        print(f"  with an added word: {100 * np.mean([bool(judge(one).added) for one in captioned]):.1f} %")
        print(f"  {rate:,.0f} graphs a second, {rate / first[2]:.2f} times the first row")


if __name__ == "__main__":
    typer.run(main)
