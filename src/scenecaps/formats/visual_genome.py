"""Visual Genome as published (Krishna and others, 2017): free-text labels, one list entry an image."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.common.fields import as_dict, as_list, as_text, corners_of, key_of
from scenecaps.formats.common.files import find_file, read_json
from scenecaps.formats.common.graph_parts import GraphParts, attribute_tags, image_info
from scenecaps.formats.common.photo_frames import read_frame
from scenecaps.formats.common.tally import Tally, reading

_PHOTO_FOLDERS = ("", "VG_100K", "VG_100K_2")
_PARTS = ("objects", "attributes", "relationships")


def read_visual_genome(path: Path, photos: Path | None = None) -> Iterator[SceneGraph]:
    """Read one file, or a folder: its scene_graphs.json, or else its other three files joined."""
    data_file = find_file(home := path if path.is_dir() else path.parent, "image_data.json")
    known = {image.id: image for image in read_image_data(data_file)} if data_file else {}
    images: dict[object, GraphParts] = {}
    for file in _files(path):
        with reading(file, "Visual Genome annotations") as tally:
            for entry in tally.each(read_json(file), ""):
                if not as_dict(entry, "an image's entry").keys() & set(_PARTS):
                    raise ValueError("it has no objects, attributes or relationships")
                image_id = _image_id(entry)
                if image_id is None:
                    tally.count("images without an id, kept with no link to a photo")
                    parts = images[object()] = GraphParts(ImageInfo())
                elif image_id in images:
                    parts = images[image_id]
                else:
                    image = known.get(image_id) or image_info(image_id, f"{image_id}.jpg", entry)
                    tally.count("images without a size, which image_data.json would give", image.size is None)
                    parts = images[image_id] = GraphParts(with_true_size(image, photos or home, tally))
                _add_entry(entry, parts, tally)
    return (parts.graph() for parts in images.values())


def read_image_data(path: Path) -> list[ImageInfo]:
    with reading(path, "Visual Genome's image data") as tally:
        images = []
        for entry in tally.each(read_json(path), ""):
            if (image_id := _image_id(as_dict(entry, "an image's entry"))) is None:
                raise KeyError("image_id")
            images.append(image_info(image_id, f"{image_id}.jpg", entry, entry.get("coco_id")))
        return images


def with_true_size(image: ImageInfo, photos: Path, tally: Tally) -> ImageInfo:
    """Some sizes in image_data.json are wrong, so the standard loader takes them from the photos."""
    files = (photos / folder / (image.path or "") for folder in _PHOTO_FOLDERS)
    frame = next(filter(None, map(read_frame, files)), None)
    if not frame or image.size == (frame.width, frame.height):
        return image
    tally.count("sizes that image_data.json has wrong, taken from the photos", bool(image.size))
    return image.model_copy(update={"width": frame.width, "height": frame.height})


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if whole := find_file(path, "scene_graphs.json"):
        return [whole]
    files = [file for part in _PARTS if (file := find_file(path, f"{part}.json"))]
    if not files:
        raise ScenecapsError(
            f"{path}: holds no scene_graphs.json, objects.json, attributes.json or relationships.json"
        )
    return files


def _image_id(entry: dict[str, Any]) -> str | None:
    image_id = entry.get("image_id", entry.get("id"))
    return None if image_id is None else key_of(image_id)


def _add_entry(entry: dict[str, Any], parts: GraphParts, tally: Tally) -> None:
    merged_into = {}
    for field in ("objects", "attributes"):
        for item in tally.each(entry.get(field) or [], field):
            key = _add_object(item, parts, tally)
            merged_into.update({key_of(old): key for old in item.get("merged_object_ids") or []})
    for row in tally.each(entry.get("relationships") or [], "relationships"):
        keys = [
            _add_object(row[end], parts, tally) if end in row else key_of(row[f"{end}_id"])
            for end in ("subject", "object")
        ]
        subject, target = (key if key in parts.objects else merged_into.get(key, key) for key in keys)
        parts.add_relation(subject, row["predicate"], target, tally)
        tally.count("relations' WordNet synsets left out", len(row.get("synsets") or []))


def _add_object(item: Any, parts: GraphParts, tally: Tally) -> str:
    """An object stands once in each file and each relation that names it, and not always alike."""
    key = key_of(item["id"] if "id" in item and "object_id" not in item else item["object_id"])
    box = corners_of([item[side] for side in "xywh"])
    names = [
        as_text(name, "a name").strip()
        for name in (as_list(item["names"], "names") if "names" in item else [item["name"]])
    ]
    names = list(filter(None, names))
    kept = parts.objects.get(key)
    if kept is None:
        kept = parts.add_object(key, label=names[0] if names else None, box=box)
        tally.count("objects with a blank name, kept as boxes", not names)
        tally.count("objects' WordNet synsets left out", len(item.get("synsets") or []))
    tally.count("further boxes of one object left out", box != kept.box)
    for name in names:
        synonyms = getattr(kept, "synonyms", [])
        if name != kept.label and name not in synonyms:
            kept.synonyms = [*synonyms, name]  # type: ignore[attr-defined]
    kept.attributes += [
        tag for tag in attribute_tags(item.get("attributes"), tally) if tag not in kept.attributes
    ]
    return key
