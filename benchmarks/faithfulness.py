"""python -m benchmarks.faithfulness RECORDS --data DATA: whether captions say their graphs and follow edits.

RECORDS are those that `python -m benchmarks.photo_to_caption --out` keeps.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from benchmarks.scoring import Data, Model, Out, print_scores
from benchmarks.typed_graphs import EVERYDAY, RARE, Words, typed_graph
from scenecaps.core.graph import SceneGraph, Tag, Told
from scenecaps.evaluation.metrics.faithfulness import judge
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.factual import read_factual
from scenecaps.formats.records import read_records, write_records
from scenecaps.language.inflection import words_of
from scenecaps.models.captions.captioner import Captioner

Outcomes = dict[str, list[bool]]
Write = Callable[[Sequence[SceneGraph]], list[SceneGraph]]
LABELS = (
    "beagle",
    "tortoise",
    "harp",
    "ladder",
    "monk",
    "wheelbarrow",
    "kayak",
    "llama",
    "toaster",
    "samovar",
)
PREDICATES = ("washing", "chasing", "feeding", "painting", "pulling", "behind", "under", "serenading")
PLACES = ("farm", "library", "wedding", "desert", "garage")


class Shares(Resampled):
    """From each graph's yes-or-no outcomes, by name."""

    def __init__(self, outcomes: Sequence[Mapping[str, Sequence[bool]]]) -> None:
        self.images = len(outcomes)
        self._counts = {
            name: np.array([(sum(one.get(name, ())), len(one.get(name, ()))) for one in outcomes]).T
            for name in dict.fromkeys(name for one in outcomes for name in one)
        }

    def _scores(self, times: NDArray[np.float64]) -> dict[str, float]:
        return {
            f"{name} ({tried.sum()})": 100 * (yes @ times) / max(tried @ times, 1)
            for name, (yes, tried) in self._counts.items()
        }


def writer(model: Path | None, detail: str = "brief") -> Write:
    captioner = Captioner.load(model, torch.device("cpu"))

    def write(graphs: Sequence[SceneGraph]) -> list[SceneGraph]:
        captions = zip(graphs, captioner.captions(graphs, detail=detail), strict=True)
        return [graph.model_copy(update={"caption": caption}) for graph, caption in captions]

    return write


def verdicts(graph: SceneGraph) -> Outcomes:
    verdict = judge(graph)
    faults = {name.replace("_", " "): [bool(found)] for name, found in verdict._asdict().items()}
    return {"faithful": [not any(verdict)], **faults, "by rules": [graph.caption.source == "rules"]}


def sure_triplet(rng: random.Random) -> SceneGraph:
    labels = rng.sample(EVERYDAY.agents, 2)
    objects = [{"label": label, "score": round(rng.uniform(0.9, 1), 2)} for label in labels]
    edge = {"subject": 0, "predicate": rng.choice(EVERYDAY.deeds), "object": 1, "score": 0.9}
    return SceneGraph.from_record({"objects": objects, "relations": [edge]})


def is_said_whole(graph: SceneGraph) -> bool:
    """Judged as if a person had typed it all."""
    typed = graph.model_copy(deep=True)
    for part in (*typed.objects, *typed.relations):
        part.score = None
    return not any(judge(typed))


def _alone(graph: SceneGraph, field: str) -> list[Told]:
    """The told objects or relations that have their words to themselves."""
    told = graph.caption.told
    own = [one for one in told if sum(other.start == one.start for other in told) == 1]
    return [one for one in own if getattr(one, field) is not None and one.attribute is None]


def word_edits(graph: SceneGraph, rng: random.Random) -> Iterator[tuple[str, SceneGraph, str, Told]]:
    """A told label or predicate gets another word, and keeps its score."""
    for told in rng.sample(objects := _alone(graph, "object"), len(objects[:1])):
        edited, word = graph.model_copy(deep=True), rng.choice(LABELS)
        next(item for item in edited.objects if item.id == told.object).label = word
        yield "label", edited, word, told
    for told in _alone(graph, "relation"):
        edited = graph.model_copy(deep=True)
        edited.relations[told.relation].predicate = word = rng.choice(PREDICATES)
        yield "predicate", edited, word, told


def followed_edits(graph: SceneGraph, write: Write, rng: random.Random) -> Outcomes:
    outcomes, text = defaultdict(list), graph.caption.text
    for kind, edited, word, told in word_edits(graph, rng):
        kept, fresh = (one.caption for one in write([edited, edited.model_copy(update={"caption": None})]))
        outcomes[f"{kind}, caption deleted"].append(word in fresh.text.lower())
        outcomes[kind].append(word in kept.text.lower())
        expected = f"{text[: told.start]}{word}{text[told.end :]}"
        outcomes[f"{kind}, rest the same"].append(_content(kept.text) == _content(expected))
    for told in _alone(graph, "relation"):
        turned, deleted = graph.model_copy(deep=True), graph.model_copy(deep=True)
        edge = turned.relations[told.relation]
        edge.subject, edge.object = edge.object, edge.subject
        del deleted.relations[told.relation]
        for name, one in zip(("turned round", "deleted"), write([turned, deleted]), strict=True):
            outcomes[f"relation {name}"].append(one.caption.text != text)
    word = rng.choice(PLACES)
    (placed,) = write([graph.model_copy(update={"setting": [*graph.setting, Tag(label=word)]})])
    return outcomes | {"added setting": [word in placed.caption.text.lower()]}


def _content(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in ("a", "an", "another")]


def unseen_words(data: Path) -> Words:
    graphs = (*read_coco_lines(data / "coco/captions.jsonl.gz"), *read_factual(data / "factual/train.csv.gz"))
    return RARE.outside(
        {word for graph in graphs for text in graph.references or () for word in words_of(text)}
    )


def main(
    records: Path,
    data: Data,
    model: Model = None,
    graphs: Annotated[int, typer.Option(min=1, help="How many of each made-up kind.")] = 1000,
    seed: int = 0,
    out: Out = None,
) -> None:
    rng, write = random.Random(seed), writer(model)
    for title, words in (("everyday words", EVERYDAY), ("words that no caption has", unseen_words(data))):
        typed = write([typed_graph(words, rng) for _ in range(graphs)])
        print_scores(f"Typed graphs in {title}", Shares(list(map(verdicts, typed))))
        if out and words is EVERYDAY:
            write_records(typed, out)
    triplets = write([sure_triplet(rng) for _ in range(graphs)])
    print_scores("One sure, scored triplet", Shares([{"said so": [is_said_whole(one)]} for one in triplets]))

    photos = write([graph.model_copy(update={"caption": None}) for graph in read_records(records)])
    print_scores("Photos", Shares(list(map(verdicts, photos))))
    in_full = writer(model, detail="full")(photos)
    print_scores("Photos in full", Shares([{"said whole": [is_said_whole(one)]} for one in in_full]))
    edits = [followed_edits(graph, write, rng) for graph in photos]
    print_scores("Edits of photos' records that are followed", Shares(edits))


if __name__ == "__main__":
    typer.run(main)
