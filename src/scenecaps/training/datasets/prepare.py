"""The data folder, from any of the downloads. docs/data.md gives its layout."""

from collections.abc import Mapping
from pathlib import Path

from scenecaps.core.boxes import Corners
from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.factual import read_factual
from scenecaps.formats.vcoco import in_vsgnet_layout
from scenecaps.training.datasets.coco import add_coco
from scenecaps.training.datasets.downloads import locate
from scenecaps.training.datasets.hico_det import add_hico_det
from scenecaps.training.datasets.id_lists import id_lists, shipped_subset
from scenecaps.training.datasets.plan import Plan
from scenecaps.training.datasets.vrd import add_vrd


def prepare_data(
    out: Path,
    *,
    coco: Path | None = None,
    vrd: Path | None = None,
    vcoco: Path | None = None,
    hico_det: Path | None = None,
    factual: Path | None = None,
    like_shipped: bool = False,
) -> None:
    """Add these downloads, and the lists of the splits, to `out`."""
    if vcoco and not coco:
        raise ScenecapsError(f"{vcoco}: V-COCO holds only the ids of COCO's boxes, so it needs --coco too")
    plan = Plan()
    for name, lines in id_lists().items():
        plan.add_lines(name, lines)
    # COCO takes longest, so a mistake in another download is reported first.
    vcoco_files = {
        split: locate(vcoco, f"v-coco/data/vcoco/vcoco_{split}.json")
        for split in ("train", "val", "test")
        if vcoco
    }
    if factual:
        _add_factual(plan, factual)
    if vrd:
        add_vrd(plan, vrd)
    if hico_det:
        add_hico_det(plan, hico_det)
    if coco:
        boxes = add_coco(plan, coco, shipped_subset() if like_shipped else None)
        _add_vcoco(plan, vcoco_files, boxes)
    plan.write(out)


def _add_vcoco(plan: Plan, files: Mapping[str, Path], boxes: Mapping[int, Corners]) -> None:
    for split, path in files.items():
        if not (images := in_vsgnet_layout(path, boxes)):
            raise ScenecapsError(f"{path}: holds no action")
        plan.add_json(f"vcoco/{split}_annotations.json.gz", images)


def _add_factual(plan: Plan, download: Path) -> None:
    for split in ("train", "dev", "test"):
        path = locate(download, f"FactualSceneGraph/data/factual_sg/random/{split}.csv")
        if not sum(bool(graph.objects) for graph in read_factual(path)):
            raise ScenecapsError(f"{path}: holds no scene graph")
        plan.add_copy(f"factual/{split}.csv.gz", path)
