"""A recipe's data, read into scene graphs."""

import logging
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scenecaps.errors import ScenecapsError
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.files import read_lines
from scenecaps.formats.records import read_records
from scenecaps.formats.vrd import read_vrd
from scenecaps.graph import SceneGraph
from scenecaps.training.recipe import Data, Source

logger = logging.getLogger(__name__)

READERS: dict[str, Callable[[Path], Iterator[SceneGraph]]] = {
    "records": read_records,
    "vrd": read_vrd,
    "coco-lines": read_coco_lines,
}


@dataclass(frozen=True)
class Sample:
    graph: SceneGraph
    photo: Path | None = None


def read_data(data: Data, folder: Path) -> tuple[list[Sample], list[Sample]]:
    """The training samples and the validation samples."""
    train: list[Sample] = []
    validation = [sample for source in data.validation for sample in read_source(source, folder)]
    for source in data.train:
        for sample in read_source(source, folder):
            held_out = data.validation_share and _lot(sample.graph) < data.validation_share
            (validation if held_out else train).append(sample)
    return train, validation


def read_source(source: Source, folder: Path) -> list[Sample]:
    path = folder / source.path
    graphs = list(READERS[source.format](path))
    excluded = {image_id for name in source.exclude for image_id in _read_ids(folder / name)}
    only = _read_ids(folder / source.only) if source.only else None
    photos = folder / source.photos if source.photos is not None else None
    if photos and not photos.is_dir():
        raise ScenecapsError(f"{photos}: no such folder of photos")
    samples = [
        Sample(graph, _find_photo(graph, photos) if photos else None)
        for graph in graphs
        if not _ids(graph) & excluded and (only is None or _ids(graph) & only)
    ]
    with_photo = f", {sum(sample.photo is not None for sample in samples):,} with a photo" if photos else ""
    logger.info("%s: %s of %s images%s", path, f"{len(samples):,}", f"{len(graphs):,}", with_photo)
    return samples


def _canonical(image_id: object) -> str:
    """COCO's ids are written with and without leading zeros."""
    return str(image_id).lstrip("0")


def _read_ids(path: Path) -> set[str]:
    return set(map(_canonical, read_lines(path)))


def _ids(graph: SceneGraph) -> set[str]:
    """Every name that a list may know this image by."""
    names = (getattr(graph.image, field, None) for field in ("id", "coco_id", "path"))
    return {_canonical(name) for name in names if name is not None}


def _lot(graph: SceneGraph) -> float:
    """A number from 0 to 1 that stays with an image whatever the seed or the order of the files."""
    name = min(_ids(graph), default=None) or graph.to_json()
    return zlib.crc32(name.encode(errors="backslashreplace")) / 2**32


def _find_photo(graph: SceneGraph, folder: Path) -> Path | None:
    if graph.image is None:
        return None
    coco_id = getattr(graph.image, "coco_id", graph.image.id)
    names = (graph.image.path, coco_id and f"{coco_id:0>12}.jpg")
    return next((folder / name for name in names if name and (folder / name).is_file()), None)
