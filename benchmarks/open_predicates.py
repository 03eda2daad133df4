"""python -m benchmarks.open_predicates --data DATA --out FOLDER: VRD's predicates that training never saw.

Running it again goes on where it stopped.
"""

import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.scoring import Data, Limit
from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.recall import RelationRecall
from scenecaps.formats.records import write_records
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.models.relations.selection import top_relations
from scenecaps.pretrained import hub
from scenecaps.pretrained.labels import encode_labels
from scenecaps.training import run
from scenecaps.training.data import read_source
from scenecaps.training.recipe import RelationRecipe, Source

RECIPE = Path(__file__).parents[1] / "recipes/vrd-open.toml"
FOLDS, SEEDS = 5, 3


def with_only(graphs: Sequence[SceneGraph], predicates: Sequence[str]) -> list[SceneGraph]:
    kept = ([edge for edge in graph.relations if edge.predicate in predicates] for graph in graphs)
    return [
        one.model_copy(update={"relations": edges}) for one, edges in zip(graphs, kept, strict=True) if edges
    ]


def trained(graphs: Sequence[SceneGraph], out: Path, seed: int, epochs: int | None) -> RelationPredictor:
    out.mkdir(parents=True, exist_ok=True)
    write_records(graphs, out / "train.jsonl")
    table = tomllib.loads(RECIPE.read_text(encoding="utf-8")) | {"data": {"train": [{"path": "train.jsonl"}]}}
    table["training"] |= {"seed": seed, "epochs": epochs or table["training"]["epochs"]}
    if not (out / "relations.json").exists():
        run.train(RelationRecipe.model_validate(table), out, out)
    return RelationPredictor.load(out, "cpu")


def mean_recalls(model: RelationPredictor, truth: Sequence[SceneGraph], new: list[str]) -> dict[str, float]:
    """Each pair takes the best of the new predicates, and each image its best 50 pairs."""
    known = model.settings.predicates
    cosines = encode_labels(hub.LABEL_ENCODER, new) @ encode_labels(hub.LABEL_ENCODER, known).T
    columns = {
        "its own capsule": len(known) + np.arange(len(new)),
        "the nearest known": cosines.argmax(axis=1),
    }
    recalls = {name: RelationRecall(predicates=new) for name in (*columns, "chance")}
    dice = np.random.default_rng(0)
    for graph in truth:
        pairs, scores = model.score(graph, None, new)
        own = {name: scores[:, some] for name, some in columns.items()}
        own["chance"] = scores[:, : len(known)].max(axis=1, keepdims=True) * dice.random(
            (len(pairs), len(new))
        )
        for name, values in own.items():
            edges = top_relations(graph, pairs, values, new, 50, all_predicates=False)
            recalls[name].add(graph, graph.model_copy(update={"relations": edges}))
    return {name: recall.scores()["mR@50"] for name, recall in recalls.items()}


def main(
    data: Data,
    out: Annotated[Path, typer.Option(help="Where the models go.")],
    seeds: Annotated[int, typer.Option(min=1, max=FOLDS, help="Each holds out another fifth.")] = SEEDS,
    epochs: Annotated[int | None, typer.Option(min=1, help="For a trial, in an --out of its own.")] = None,
    limit: Limit = None,
) -> None:
    train, test = (
        [
            one.graph
            for one in read_source(Source(format="vrd", path=f"vrd/annotations_{split}.json.gz"), data)
        ][:limit]
        for split in ("train", "test")
    )
    counts = Counter(edge.predicate for graph in train for edge in graph.relations)
    ranked, rows = sorted(counts, key=lambda words: (-counts[words], words)), []
    for seed in range(seeds):
        new = ranked[(FOLDS - 1 - seed) % len(ranked) :: FOLDS]  # common and rare ones alike
        model = trained(
            with_only(train, [one for one in ranked if one not in new]), out / f"seed-{seed}", seed, epochs
        )
        rows.append(mean_recalls(model, with_only(test, new), new))
        print(f"Seed {seed} holds out {', '.join(new)}")
        print("  mR@50: " + "; ".join(f"{name} {value:.1f}" for name, value in rows[-1].items()), flush=True)
    for name in rows[0]:
        values = [row[name] for row in rows]
        print(f"{name}: mR@50 {np.mean(values):.1f} ± {np.std(values):.1f}")


if __name__ == "__main__":
    typer.run(main)
