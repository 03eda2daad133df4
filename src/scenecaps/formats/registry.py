"""Every format by name, for `convert` and for training. docs/formats.md describes them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats import caption_results, dot, gqa, records, sgbench, sgg_benchmark, spreadsheet
from scenecaps.formats.coco_lines import read_coco_lines
from scenecaps.formats.coco_results import read_coco_results
from scenecaps.formats.common.files import STANDARD_INPUT, find_file, require_file
from scenecaps.formats.common.instances import read_coco_with_objects
from scenecaps.formats.custom_prediction import read_custom_prediction
from scenecaps.formats.factual import read_factual
from scenecaps.formats.flickr import read_flickr
from scenecaps.formats.hico_det import read_hico_det
from scenecaps.formats.hoi_json import read_hoi_json
from scenecaps.formats.karpathy import read_karpathy
from scenecaps.formats.psg import read_psg
from scenecaps.formats.vcoco import read_vcoco
from scenecaps.formats.visual_genome import read_visual_genome
from scenecaps.formats.vrd import read_vrd

SPLITS = ("train", "val", "test", "trainval")


@dataclass(frozen=True)
class Reader:
    summary: str
    read: Callable[..., Iterator[SceneGraph]]
    files: tuple[str, ...] = ()  # the main file's names, for a source that is a folder
    split_file: str | None = None  # the same where each split has a file of its own
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Writer:
    summary: str
    write: Callable[..., int]
    recognises: Callable[..., bool]  # whether an existing file is an earlier export, and so may be replaced
    options: tuple[str, ...] = ()
    file: Callable[[Path], Path] = Path  # the file that --out stands for


def _read_vg150(path: Path, split: str | None = None, photos: Path | None = None) -> Iterator[SceneGraph]:
    from scenecaps.formats.vg150 import read_vg150  # it loads NumPy, which would slow every --help

    return read_vg150(path, split, photos)


READERS = {
    "records": Reader("scenecaps's own JSON or JSON Lines", records.read_records),
    "vg150": Reader(
        "the h5 file, with its dictionaries and image_data.json",
        _read_vg150,
        ("VG-SGG-with-attri.h5", "VG-SGG.h5"),
        options=("split", "photos"),
    ),
    "visual-genome": Reader(
        "scene_graphs, relationships, objects or attributes.json", read_visual_genome, options=("photos",)
    ),
    "gqa": Reader("GQA's scene graphs", gqa.read_gqa, split_file="{}_sceneGraphs.json"),
    "psg": Reader("psg.json, without its masks", read_psg, ("psg.json",), options=("split",)),
    "vrd": Reader("VRD's annotations", read_vrd, split_file="annotations_{}.json", options=("photos",)),
    "coco": Reader("COCO instances or captions", read_coco_with_objects, options=("instances",)),
    "karpathy": Reader(
        "dataset_coco.json, with its split",
        read_karpathy,
        ("dataset_coco.json",),
        options=("split", "instances"),
    ),
    "caption-results": Reader("COCO's list of ids and captions", caption_results.read_caption_results),
    "flickr": Reader("Flickr8k's or Flickr30k's captions", read_flickr, ("Flickr8k.token.txt",)),
    "factual": Reader("FACTUAL's captions and text graphs", read_factual, split_file="{}.csv"),
    "vcoco": Reader(
        "V-COCO, as published or as VSGNet has it",
        read_vcoco,
        split_file="vcoco_{}.json",
        options=("instances",),
    ),
    "qpic": Reader("PPDM's and QPIC's interactions", read_hoi_json, options=("verbs",)),
    "hico-det": Reader("HAKE's instance-level file of HICO-DET", read_hico_det),
    "coco-results": Reader("a detector's list of boxes", read_coco_results, options=("instances",)),
    "coco-lines": Reader("COCO's captions and boxes as JSON Lines", read_coco_lines, ("captions.jsonl",)),
    "sgg-benchmark": Reader(
        "SGG-Benchmark's _annotations.coco.json",
        sgg_benchmark.read_sgg_benchmark,
        (sgg_benchmark.FILE_NAME,),
        split_file="{}/" + sgg_benchmark.FILE_NAME,
    ),
    "custom-prediction": Reader(
        "Scene-Graph-Benchmark's custom_prediction.json",
        read_custom_prediction,
        ("custom_prediction.json",),
        options=("photos", "resized_to"),
    ),
}
WRITERS = {
    "records": Writer("scenecaps's own JSON Lines", records.write_records, records.holds_records),
    "sgg-benchmark": Writer(
        "one split's folder, or a .json file",
        sgg_benchmark.write_sgg_benchmark,
        sgg_benchmark.holds_sgg_benchmark,
        ("vocabulary",),
        sgg_benchmark.annotations_file,
    ),
    "sgbench": Writer(
        "ground truth, or with --truth predictions", sgbench.write_sgbench, sgbench.holds_sgbench, ("truth",)
    ),
    "gqa": Writer("GQA-style JSON", gqa.write_gqa, gqa.holds_gqa),
    "caption-results": Writer(
        "COCO's list of ids and captions",
        caption_results.write_caption_results,
        caption_results.holds_caption_results,
    ),
    "csv": Writer("path, caption, triplets and keywords", spreadsheet.write_csv, spreadsheet.holds_csv),
    "dot": Writer("Graphviz, one digraph an image", dot.write_dot, dot.holds_dot),
}
ALIASES = {"vg": "visual-genome", "graphviz": "dot"}


def read(
    path: Path, format: str, *, split: str | None = None, photos: Path | None = None, **options: Any
) -> Iterator[SceneGraph]:
    """Yield the graphs of a file or a data set's folder.

    A format that needs no `photos` ignores them. `options` are those of its entry in READERS.
    A bad record raises ScenecapsError, and what cannot be carried is logged once all is read.
    """
    name = format_name(format, READERS)
    reader = READERS[name]
    check_split(path, name, split)
    options |= {key: value for key, value in (("split", split), ("photos", photos)) if key in reader.options}
    given = {key: value for key, value in options.items() if value is not None}
    return reader.read(main_file(path, name, split), **given)


def format_name(typed: str, formats: Collection[str], aliases: Mapping[str, str] = ALIASES) -> str:
    """The name in `formats` that a spelling such as "Visual_Genome" or "vg" means."""
    for spelling, name in {**{name: name for name in formats}, **aliases}.items():
        if _letters(typed) == _letters(spelling) and name in formats:
            return name
    raise ScenecapsError(f"the format {typed!r} is not one of {', '.join(formats)}")


def check_split(path: Path, name: str, split: str | None) -> None:
    reader = READERS[name]
    if split is None:
        return
    if split not in SPLITS:
        raise ScenecapsError(f"the split {split!r} is not one of {', '.join(SPLITS)}")
    if "split" in reader.options:
        return
    if not reader.split_file:
        raise ScenecapsError(f"the format {name} has no splits")
    if path.is_file() or path == STANDARD_INPUT:
        raise ScenecapsError(f"{path}: a {name} file is one split, so choose a split only in a folder")


def main_file(path: Path, name: str, split: str | None) -> Path:
    reader = READERS[name]
    if path != STANDARD_INPUT and not path.exists():
        raise ScenecapsError(f"{path}: no such file or directory")
    if not path.is_dir():
        return path
    if split and reader.split_file:
        return require_file(path, reader.split_file.format(split))
    if reader.split_file and not find_file(path, *reader.files):
        pattern = reader.split_file.format("SPLIT")
        raise ScenecapsError(f"{path}: is a folder; name a file in it, or choose a split to read {pattern}")
    return require_file(path, *reader.files) if reader.files else path


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
