"""python -m benchmarks.look_alikes PICTURES: how well a few named examples find the rest.

PICTURES holds clones of google/dreambooth and marcusklasson/GroceryStoreDataset.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import numpy as np
import typer

import scenecaps
from scenecaps.core import boxes, image_vector
from scenecaps.core.arrays import descending
from scenecaps.core.graph import SceneGraph, SceneObject
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.records import write_records
from scenecaps.language.lexicon import lexicon
from scenecaps.library.library import Library
from scenecaps.library.search.look_alikes import ALIKE, Lesson

EXAMPLES, DRAWS, TOP = (1, 3, 5), 3, 10
Photos = dict[str, list[Path]]  # by individual or kind


def groceries(folder: Path, side: str, most: int) -> Photos:
    """The odd kinds' training photos are for tuning, and the even kinds' test photos for the report."""
    found = defaultdict(list)
    for line in read_lines(folder / ("train.txt" if side == "tune" else "test.txt")):
        path, kind, _ = line.split(", ")
        found[kind] += [folder / path] * (int(kind) % 2 == (side == "tune"))
    return {kind: some[:: max(len(some) // most, 1)][:most] for kind, some in found.items() if some}


def individuals(folder: Path) -> Photos:
    return {one.name: sorted(one.glob("*.jpg")) for one in sorted(folder.iterdir()) if one.is_dir()}


def subject_of(graph: SceneGraph, usual: Counter[str]) -> SceneObject | None:
    """What the owner would name: the thing that recurs in its photos, and of those the largest."""
    kinds = ((item, lexicon().head(item.label or "")) for item in graph.objects)
    things = [item for item, kind in kinds if not (kind and kind.kind in ("person", "place"))]
    return max(
        things, key=lambda item: (usual[item.label], (item.box and boxes.area(item.box)) or 0), default=None
    )


def trials(graphs: Sequence[SceneGraph], kinds: np.ndarray, count: int, file: Path) -> Iterator[list[float]]:
    """For each kind and draw: our precision, the whole photos' and the best; and what is offered."""
    wholes, dice = (
        np.array([image_vector.direction(one.image_vector) for one in graphs]),
        np.random.default_rng(0),
    )
    write_records(graphs, file)
    library, lines = Library(file), file.read_text().splitlines()
    for kind in dict.fromkeys(kinds.tolist()):
        own = np.flatnonzero(kinds == kind).tolist()
        usual = Counter(label for at in own for label in {item.label for item in graphs[at].objects})
        nameable = [at for at in own if subject_of(graphs[at], usual)]
        for _ in range(DRAWS if count <= len(nameable) and count < len(own) else 0):
            examples, named = dice.choice(nameable, count, replace=False).tolist(), list(lines)
            for at in examples:
                subject_of(graph := graphs[at].model_copy(deep=True), usual).name = "Rex"
                named[at] = graph.to_json()
            file.write_text("\n".join(named) + "\n")
            with library.reading():
                found = library.look_alikes().of(Lesson("name", "Rex"), least=-1)
            by_whole = [at for at in descending(wholes @ wholes[examples].mean(axis=0)) if at not in examples]
            offered, left = (
                [kinds[one.number] == kind for one in found if one.score >= ALIKE],
                len(own) - count,
            )
            tops = ([one.number for one in found[:TOP]], by_whole[:TOP])
            yield [
                *(100 * np.count_nonzero(kinds[top] == kind) / TOP for top in tops),
                100 * min(left, TOP) / TOP,
                100 * sum(offered) / left,
                len(offered),
            ]


def main(
    pictures: Path,
    side: Annotated[Literal["tune", "report"], typer.Option(help="Which of the groceries.")] = "report",
    photos: Annotated[int, typer.Option(min=2, help="Of each grocery.")] = 15,
) -> None:
    sets = {"Groceries": groceries(pictures / "GroceryStoreDataset/dataset", side, photos)}
    sets |= {"DreamBooth": individuals(pictures / "dreambooth/dataset")} if side == "report" else {}
    describer = scenecaps.load(narrator="none")
    for title, by_kind in sets.items():
        kinds = np.array([kind for kind, some in by_kind.items() for _ in some])
        graphs = list(describer.describe_all(photo for some in by_kind.values() for photo in some))
        print(f"{title}: {len(graphs)} photos of {len(by_kind)} kinds")
        for count in EXAMPLES:
            with TemporaryDirectory() as folder:
                rows = list(trials(graphs, kinds, count, Path(folder, "library.jsonl")))
            if rows:
                print(
                    "  {} examples: P@10 {:.1f}, whole photo {:.1f}, at best {:.1f}; "
                    "{:.0f} % of the rest are among {:.0f} offered".format(count, *np.mean(rows, axis=0))
                )


if __name__ == "__main__":
    typer.run(main)
