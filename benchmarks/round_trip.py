"""python -m benchmarks.round_trip --data DATA: people's captions to graphs and back."""

import random
import time
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

import scenecaps
from benchmarks.scoring import Data, Model, print_scores
from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.evaluation.metrics.faithfulness import judge
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.flickr import read_flickr
from scenecaps.models.captions.parts import Facts
from scenecaps.models.captions.telling import in_brief

FIELDS = {"objects", "relations", "setting", "writing"}


def held_out(data: Path, each: int, seed: int) -> dict[str, list[str]]:
    """Captions of COCO's Karpathy val and of Flickr8k's dev split, where the folder has that."""
    coco = {str(int(line)) for line in read_lines(data / "coco/karpathy/val.txt")}
    sources = {
        "COCO val": [one for one in read_coco_lines(data / "coco/captions.jsonl.gz") if one.image.id in coco]
    }
    if (folder := data / "flickr8k").is_dir():
        names = set(read_lines(folder / "Flickr_8k.devImages.txt"))
        sources["Flickr8k dev"] = [
            one for one in read_flickr(folder / "Flickr8k.token.txt") if one.image.path in names
        ]
    texts = {
        name: [text for graph in graphs for text in graph.references] for name, graphs in sources.items()
    }
    return {name: random.Random(seed).sample(some, each) for name, some in texts.items()}


def main(
    data: Data,
    model: Model = None,
    each: Annotated[int, typer.Option(min=1, help="Captions of each data set.")] = 1000,
    seed: int = 0,
    sentences: Annotated[Path | None, typer.Option(help="Take these instead, one a line.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Keep each sentence and what came back, with a tab between.")
    ] = None,
) -> None:
    describer = scenecaps.load(model)
    sources = {sentences.name: read_lines(sentences)} if sentences else held_out(data, each, seed)
    texts = [text for some in sources.values() for text in some]
    graphs = [SceneGraph.from_record(describer.parse(text).model_dump(include=FIELDS)) for text in texts]
    told = describer.caption_all(graphs)
    systems = {
        "the captioner": [graph.caption.text for graph in told],
        "rules": [in_brief(facts, facts.all).text for facts in map(Facts, graphs)],
    }
    for system, captions in systems.items():
        pairs, start = [CaptionedImage(one, [text]) for one, text in zip(captions, texts, strict=True)], 0
        print_scores(f"All, by {system}", CaptionScores(pairs), ("ROUGE-L", "BLEU-4"))
        for name, some in sources.items() if len(sources) > 1 else ():
            print_scores(
                f"{name}, by {system}",
                CaptionScores(pairs[start : (start := start + len(some))]),
                ("ROUGE-L", "BLEU-4"),
            )
    verdicts = list(map(judge, told))
    for fault in verdicts[0]._fields:
        share = 100 * sum(bool(getattr(one, fault)) for one in verdicts) / len(told)
        print(f"{fault.replace('_', ' ')}: {share:.1f} %")
    for name, work, inputs in (("parse", describer.parse, texts), ("caption", describer.caption, graphs)):
        print(f"{name}: {1000 * median(seconds(work, one) for one in inputs[:100]):.1f} ms, the median")
    if out:
        out.write_text(
            "".join(f"{text}\t{one}\n" for text, one in zip(texts, systems["the captioner"], strict=True))
        )


def seconds(work, given) -> float:
    start = time.perf_counter()
    work(given)
    return time.perf_counter() - start


if __name__ == "__main__":
    typer.run(main)
