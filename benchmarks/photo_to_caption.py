"""Describe a list of COCO photos, and score the captions and how many photos get a relation.

Needs the `benchmark` extra and Java. docs/training.md gives the layout of the data folder.
"""

import contextlib
import io
import platform
import random
import statistics
from pathlib import Path
from typing import Annotated

import torch
import typer
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from rich.progress import track

import scenecaps
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.files import read_lines


def tokenized(captions: dict[str, list[str]]) -> dict[str, list[str]]:
    return PTBTokenizer().tokenize(
        {key: [{"caption": text} for text in texts] for key, texts in captions.items()}
    )


def print_caption_scores(references: dict[str, list[str]], captions: dict[str, list[str]]) -> None:
    truth, written = tokenized(references), tokenized(captions)
    with contextlib.redirect_stdout(io.StringIO()):  # the BLEU scorer prints its counts
        bleu = Bleu(4).compute_score(truth, written)[0][3]
    cider, of_each_photo = Cider().compute_score(truth, written)
    rng = random.Random(0)
    means = [statistics.fmean(rng.choices(of_each_photo, k=len(of_each_photo))) for _ in range(2000)]
    low, *_, high = statistics.quantiles(means, n=40)
    print(f"CIDEr    {100 * cider:.1f} (95 % bootstrap interval {100 * low:.1f} to {100 * high:.1f})")
    print(f"BLEU-4   {100 * bleu:.1f}")
    print(f"ROUGE-L  {100 * Rouge().compute_score(truth, written)[0]:.1f}")


def main(
    data: Annotated[Path, typer.Option(help="The data folder.")],
    photos: Annotated[str, typer.Option(help="A list of COCO ids in the data folder.")] = "photos/val.txt",
    model: Annotated[
        Path | None, typer.Option(help="A model folder; the default is the shipped model.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Keep the records in this file.")] = None,
) -> None:
    ids = [str(int(line)) for line in read_lines(data / photos)]
    references = {
        graph.image.id: graph.references
        for graph in read_coco_lines(data / "coco/captions.jsonl.gz")
        if graph.image.id in ids
    }
    describer = scenecaps.load(model)
    graphs = {
        key: describer.describe(data / f"photos/coco/{key:0>12}.jpg") for key in track(ids, "Describing")
    }
    if out:
        out.write_text("".join(f"{graph.to_json()}\n" for graph in graphs.values()), encoding="utf-8")

    print(f"{photos}: {len(ids)} photos, default settings, model {graphs[ids[0]].model}")
    print(f"{platform.machine()} CPU, {torch.get_num_threads()} threads, scored by pycocoevalcap")
    print_caption_scores(references, {key: [graph.caption.text] for key, graph in graphs.items()})
    several = [graph for graph in graphs.values() if len(graph.objects) > 1]
    related = [len(graph.relations) for graph in several if graph.relations]
    print(f"Of {len(several)} photos with two or more objects, {100 * len(related) / len(several):.1f} % get")
    print(f"a relation, and those get {statistics.fmean(related):.1f} on average.")


if __name__ == "__main__":
    typer.run(main)
