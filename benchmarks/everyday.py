"""python -m benchmarks.everyday PHOTOS WORDNET: how often a thing outside COCO's classes is named.

PHOTOS holds one ImageNet photo a class, each named as in n01440764_tench.JPEG.
The classes in even places are for tuning, and the others for reporting.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.progress import track

import scenecaps
from benchmarks.faithfulness import Shares
from benchmarks.scoring import Limit, Model, Out, print_scores
from recipes.wordnet import WordNet
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.records import write_records
from scenecaps.language.lexicon import lexicon

NEAR = 2  # a broader word names a thing if it is at most this many of WordNet's steps away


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
    return {
        "named in the graph": names(labels),
        "named in the caption": names(one.label for one in graph.caption.told or ()),
        "empty graph": [not labels],
    }


def main(
    photos: Path,
    wordnet: Annotated[Path, typer.Argument(help="WordNet 3.0's dict folder.")],
    half: Literal["tune", "report"] = "tune",
    limit: Limit = None,
    model: Model = None,
    out: Out = None,
) -> None:
    senses = WordNet(wordnet)
    truths = {file: Truth(file, senses) for file in sorted(photos.glob("n*.JPEG"))[half == "report" :: 2]}
    files = [file for file, truth in truths.items() if not truth.is_in_coco][:limit]
    graphs = list(track(scenecaps.load(model).describe_all(files), "Describing", len(files)))
    if out:
        write_records(graphs, out)
    found = [outcomes(graph, truths[file]) for graph, file in zip(graphs, files, strict=True)]
    print_scores("Things outside COCO's classes", Shares(found))
    print(
        f"A graph has {sum(len(one.objects) + len(one.setting) for one in graphs) / len(graphs):.1f} nodes."
    )


if __name__ == "__main__":
    typer.run(main)
