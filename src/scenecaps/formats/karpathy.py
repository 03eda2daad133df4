"""`dataset_coco.json` (Karpathy and Fei-Fei, 2015): COCO's captions with the usual split."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.common.fields import as_dict, as_list, as_text, key_of
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.instances import InstanceFile
from scenecaps.formats.common.tally import reading

_PARTS = {"train": {"train", "restval"}, "val": {"val"}, "test": {"test"}}
_PARTS["trainval"] = _PARTS["train"] | _PARTS["val"]


def read_karpathy(
    path: Path, split: str | None = None, instances: Path | None = None
) -> Iterator[SceneGraph]:
    """With `instances`, the graphs have COCO's objects too."""
    graphs = karpathy_graphs(read_json(path), path, split)
    return InstanceFile(instances).with_objects(graphs) if instances else graphs


def karpathy_graphs(content: Any, path: Path, split: str | None = None) -> Iterator[SceneGraph]:
    with reading(path, "Karpathy's captions") as tally:
        for entry in tally.each(as_dict(content, "the file")["images"], "images"):
            if split is None or _part_of(entry) in _PARTS[split]:
                # The files for Flickr8k and Flickr30k have no folder and no COCO id.
                name = "/".join(filter(None, (entry.get("filepath"), entry["filename"])))
                image = ImageInfo(id=key_of(entry.get("cocoid", entry.get("imgid"))), path=name)
                captions = [_text(sentence) for sentence in as_list(entry["sentences"], "sentences")]
                yield SceneGraph(image=image, objects=[], references=captions)


def _part_of(entry: Any) -> str:
    """An image of an unknown part would be in no split, and nobody would notice."""
    known = sorted(set().union(*_PARTS.values()))
    if (part := as_text(entry["split"], "split").strip().lower()) not in known:
        raise ValueError(f"the split {entry['split']!r} is not one of {', '.join(known)}")
    return part


def _text(sentence: Any) -> str:
    if "raw" in as_dict(sentence, "a sentence"):
        return as_text(sentence["raw"], "raw").strip()
    return " ".join(as_list(sentence["tokens"], "tokens"))
