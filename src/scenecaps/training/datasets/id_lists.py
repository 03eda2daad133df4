"""The ids of the splits, which are package data. docs/data.md says what each list is for."""

from pathlib import Path

from scenecaps.formats.common.files import read_lines

_FOLDER = Path(__file__).with_name("splits")
_PHOTO_LISTS = ("val", "test_captions", "test_interactions", "test_relations", "shipped_photos")
_PACKAGED = {
    "never_train.txt": "never_train.txt.gz",
    "coco/karpathy/val.txt": "karpathy_val.txt.gz",
    "coco/karpathy/test.txt": "karpathy_test.txt.gz",
    # 137 rows are exact, by Flickr id, and 1,508 come from boxes that agree. Where a Flickr id can check
    # those, 88 of 89 are right, and the boxes find 88 of 137 shared photos.
    "vrd/coco_ids.tsv": "vrd_coco_ids.tsv.gz",
    **{f"photos/{name}.txt": f"{name}.txt.gz" for name in _PHOTO_LISTS},
}


def id_lists() -> dict[str, list[str]]:
    """Each list's lines, by its path in a data folder."""
    return {path: read_lines(_FOLDER / name) for path, name in _PACKAGED.items()}


def shipped_subset() -> set[int]:
    """The photos that the shipped weights were trained, tuned and tested on."""
    return {int(line) for name in _PHOTO_LISTS for line in read_lines(_FOLDER / f"{name}.txt.gz")}


def karpathy_split(name: str) -> set[int]:
    """The images of "val" or "test"."""
    return set(map(int, read_lines(_FOLDER / _PACKAGED[f"coco/karpathy/{name}.txt"])))
