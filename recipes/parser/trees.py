"""python -m recipes.parser.trees DATA WORK MODEL: dependency trees of people's captions.

MODEL is en_core_web_trf or its folder. A stopped run goes on.
"""

import random
import warnings
from pathlib import Path

import spacy
import torch
import typer
from spacy.tokens import DocBin

from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.common.files import read_lines

CAPTIONS, A_FILE = 10_000, 1000  # the first of each source


def flickr_captions(data: Path, split: str) -> list[str]:
    photos = set(read_lines(data / f"flickr8k/Flickr_8k.{split}Images.txt"))
    rows = (line.split("\t") for line in read_lines(data / "flickr8k/Flickr8k.token.txt"))
    return [text for name, text in rows if name.partition("#")[0] in photos]


def training_captions(data: Path) -> list[str]:
    never = set(read_lines(data / "never_train.txt"))
    graphs = read_coco_lines(data / "coco/captions.jsonl.gz")
    coco = [text for graph in graphs if graph.image.id not in never for text in graph.references]
    rng = random.Random(0)
    texts = [
        text for source in (coco, flickr_captions(data, "train")) for text in rng.sample(source, CAPTIONS)
    ]
    rng.shuffle(texts)
    return [" ".join((text.lower() if text.isupper() else text).split()) for text in texts]


def main(data: Path, work: Path, model: str) -> None:
    language = spacy.load(model, exclude=["ner", "lemmatizer"])
    # In 8 bits it is twice as fast, and gives 96 % of the same arcs.
    with warnings.catch_warnings(action="ignore"):
        for shim in (shim for node in language.get_pipe("transformer").model.walk() for shim in node.shims):
            eight_bits = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
            torch.ao.quantization.quantize_dynamic(shim._model, eight_bits, inplace=True)
    texts = training_captions(data)
    for start in range(0, len(texts), A_FILE):
        if not (file := work / f"trees-{start:05}.spacy").exists():
            trees = language.pipe(sorted(texts[start : start + A_FILE], key=len), batch_size=32)
            DocBin(docs=trees).to_disk(file)


if __name__ == "__main__":
    typer.run(main)
