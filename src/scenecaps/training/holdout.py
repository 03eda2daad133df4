"""Holding out images, and whole triplet types, for validation. No seed or file order changes the choice."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.triplets import Triplet, triplet_types
from scenecaps.language.lexicon import lexicon

FOLDS = 2


def lot(name: str) -> float:
    """A number from 0 to 1 that stays with a name."""
    return zlib.crc32(name.encode(errors="backslashreplace")) / 2**32


def fold_of(graph: SceneGraph) -> int:
    """The same in every data set that has the image's COCO id."""
    image = graph.image
    name = image and (getattr(image, "coco_id", None) or image.id or image.path)
    return hashlib.sha256(ascii(str(name).lstrip("0")).encode()).digest()[0] % FOLDS


def fold_folder(model: Path, fold: int) -> Path:
    """It holds the models that have not seen this fold's images."""
    return model / "folds" / str(fold)


def held_out_types(graphs: Iterable[SceneGraph], share: float) -> set[Triplet]:
    """Unseen triplets are rare ones, so the commonest types, which make half of all relations, are spared."""
    counts = Counter(triplet for graph in graphs for triplet in triplet_types(graph))
    held_out = set()
    commoner, half = 0, counts.total() / 2
    for triplet in sorted(counts, key=lambda triplet: (-counts[triplet], triplet)):
        if commoner >= half and lot("/".join(triplet)) < share:
            held_out.add(triplet)
        commoner += counts[triplet]
    return held_out


def has_object(triplet: Triplet, labels: Collection[str]) -> bool:
    """Whether either end is one of these, in any spelling, or a kind of one."""
    ends = triplet[::2] if labels else ()
    return any(
        name in labels for end in ends for name in (end, *(one.word for one in lexicon().lineage(end)))
    )
