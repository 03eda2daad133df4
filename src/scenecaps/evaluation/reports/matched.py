"""What the `evaluate` commands share in reading and matching two files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.pairing import Pairing
from scenecaps.formats.caption_results import coco_id
from scenecaps.formats.records import scan_records


def placed_records(path: Path, *, coco_ids: bool = False) -> Iterator[tuple[str, SceneGraph]]:
    for place, record in scan_records(path):
        if isinstance(record, ScenecapsError):
            raise record
        if coco_ids:
            name_by_coco_id(record)
        yield place, record


def name_by_coco_id(graph: SceneGraph) -> None:
    """`describe` writes no id, so a photo with COCO's file name gets the id in that name."""
    if image := graph.image:
        image.id = str(int(image.id)) if image.id and image.id.isdecimal() else image.id or coco_id(image)


def no_match(truth: Path, predicted: Path, pairing: Pairing[Any]) -> ScenecapsError:
    cause = f"; {pairing.errors}"
    if pairing.unmatched.count and pairing.names:
        examples = f"{pairing.unmatched.names[0]!r} and {pairing.names[0]!r}"
        cause = f" by image.id, else image.path; their first images are {examples}"
    return ScenecapsError(f"{predicted}: no record matches one of {truth}{cause}")
