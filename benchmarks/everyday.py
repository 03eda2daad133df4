"""python -m benchmarks.everyday PHOTOS WORDNET: how often a thing outside COCO's classes is named.

PHOTOS holds one ImageNet photo a class, each named as in n01440764_tench.JPEG.
The classes in even places are for tuning, and the others for reporting.
"""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.faithfulness import Shares
from benchmarks.scoring import Limit, Model, Out, print_scores
from benchmarks.systems import ALL, Systems, described
from recipes.wordnet import WordNet
from scenecaps.core.graph import SceneGraph
from scenecaps.language.inflection import words_of
from scenecaps.language.lexicon import lexicon

NEAR = 2  # a broader word names a thing if it is at most this many of WordNet's steps away
LONGEST_NAME = 4  # words


def names_in(text: str) -> Iterator[str]:
    """Its n-grams, also without a plural's ending, but no part of a longer noun: "hot dog" has no "dog"."""
    words = words_of(text)
    grams = {
        (start, end): " ".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 1, min(start + LONGEST_NAME, len(words)) + 1)
    }
    nouns = {span: entry for span, gram in grams.items() if (entry := lexicon().noun(gram))}
    for (start, end), gram in grams.items():
        own = nouns.get((start, end))
        if not any(first <= start and end <= last and entry != own for (first, last), entry in nouns.items()):
            yield from {gram} if own else {gram, gram.removesuffix("s"), gram.removesuffix("es")}


class Truth:
    def __init__(self, photo: Path, wordnet: WordNet) -> None:
        above = list(wordnet.ever_broader(photo.name[1:9]))
        self._near = {name for steps, sense in above if steps <= NEAR for name in wordnet.names[sense]}
        self._true = {name for _, sense in above for name in wordnet.names[sense]}
        self._heads = {name.rpartition(" ")[2] for name in wordnet.names[above[0][1]]}
        self.is_in_coco = any(map(lexicon().category, self._near)) or bool(
            {"dog", "bird", "person"} & self._true
        )

    def is_named_by(self, label: str) -> bool:
        """By its name or that name's last word, a near broader word that is not vague, or a narrower one."""
        entries = list(lexicon().lineage(label))
        names = {label, *(name for entry in entries[:1] for name in entry.names)}
        is_vague = any("vague" in entry.flags for entry in entries[:1])
        return not is_vague and bool(
            names & (self._near | self._heads)
            or self._heads & {one.word for one in entries if "vague" not in one.flags}
        )

    def allows(self, label: str) -> bool:
        return self.is_named_by(label) or label in self._true


def outcomes(graph: SceneGraph, truth: Truth) -> dict[str, list[bool]]:
    def names(labels: Iterable[str]) -> list[bool]:
        return [any(map(truth.is_named_by, labels))]

    labels = [one.label for one in (*graph.objects, *graph.setting)]
    return {"named in the graph": names(labels), "named in the caption": names(names_in(graph.caption.text))}


def main(
    photos: Path,
    wordnet: Annotated[Path, typer.Argument(help="WordNet 3.0's dict folder.")],
    half: Literal["tune", "report"] = "tune",
    limit: Limit = None,
    model: Model = None,
    systems: Systems = ALL,
    out: Out = None,
) -> None:
    senses = WordNet(wordnet)
    truths = {file: Truth(file, senses) for file in sorted(photos.glob("n*.JPEG"))[half == "report" :: 2]}
    files = [file for file, truth in truths.items() if not truth.is_in_coco]
    files = random.Random(0).sample(files, len(files))[:limit]  # ImageNet's first classes are all animals
    for system, graphs in described(sorted(files), systems, model, out).items():
        found = [outcomes(graph, truths[file]) for graph, file in zip(graphs, sorted(files), strict=True)]
        print_scores(f"Things outside COCO's classes, {system}", Shares(found))


if __name__ == "__main__":
    typer.run(main)
