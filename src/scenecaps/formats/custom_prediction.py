"""What Scene-Graph-Benchmark (Tang and others, 2020) predicts for a user's own photos."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.formats.common.fields import as_dict, as_list, four_numbers, name_of, numbered
from scenecaps.formats.common.files import expecting, read_json, require_file
from scenecaps.formats.common.graph_parts import GraphParts
from scenecaps.formats.common.photo_frames import PhotoFrame, read_frame
from scenecaps.formats.common.tally import Tally, reading


def read_custom_prediction(
    path: Path, photos: Path | None = None, resized_to: tuple[int, int] = (600, 1000)
) -> Iterator[SceneGraph]:
    """Read custom_prediction.json, with custom_data_info.json beside it.

    The boxes are of a resized photo: its short side was `resized_to[0]`, unless that took the long side past
    `resized_to[1]`. Neither file has a size, so scaling them back takes the photo.
    """
    predictions = read_json(path)
    info_file = require_file(path.parent, "custom_data_info.json")
    with expecting("Scene-Graph-Benchmark's data info", info_file):
        info = as_dict(read_json(info_file), "the file")
        files, labels, predicates = (
            numbered(info[field], field) for field in ("idx_to_files", "ind_to_classes", "ind_to_predicates")
        )
    with reading(path, "Scene-Graph-Benchmark predictions") as tally:
        for index, entry in tally.entries(predictions, "image"):
            name = name_of(index, files, f"file in {info_file.name}")
            if photos:
                name = PureWindowsPath(name).name  # which splits at both kinds of slash
            frame = read_frame(photos / name if photos else Path(name))
            width, height = frame.upright_size if frame else (None, None)
            parts = GraphParts(ImageInfo(path=name, width=width, height=height))
            objects = tally.each(_rows(entry, "bbox", "bbox_labels", "bbox_scores"), "bbox")
            for position, (box, label_id, score) in enumerate(objects):
                label, place = name_of(label_id, labels, "class"), _place(box, frame, resized_to, tally)
                parts.add_object(position, label=label, category=label, score=score, **place)
            relations = tally.each(_rows(entry, "rel_pairs", "rel_labels", "rel_scores"), "rel_pairs")
            for (subject, target), predicate, score in relations:
                if name_of(predicate, predicates, "predicate") == "__background__":
                    tally.count("relations left out, since they are background")
                else:
                    parts.add_relation(
                        subject, name_of(predicate, predicates, "predicate"), target, tally, score
                    )
            tally.count("rows of rel_all_scores left out", len(entry.get("rel_all_scores") or []))
            yield parts.graph()


def _rows(entry: Any, *fields: str) -> list[tuple[Any, ...]]:
    columns = [as_list(as_dict(entry, "an image's entry")[field], field) for field in fields]
    if len(set(map(len, columns))) > 1:
        raise ValueError(f"{', '.join(fields)} differ in length")
    return list(zip(*columns, strict=True))


def _place(box: Any, frame: PhotoFrame | None, resized_to: tuple[int, int], tally: Tally) -> dict[str, Any]:
    x1, y1, x2, y2 = four_numbers(box)
    if frame is None:  # as `box`, these numbers would pass for the photo's own pixels
        tally.count("boxes kept as resized_box only, since their photo is not found (see --photos)")
        return {"resized_box": [x1, y1, x2, y2]}
    width, height = _resized(frame, *resized_to)
    tally.count(
        "boxes that reach past the resized photo (see --resized-to)", x2 > width + 1 or y2 > height + 1
    )
    across, down = frame.width / width, frame.height / height
    return {"box": frame.upright((x1 * across, y1 * down, x2 * across, y2 * down))}


def _resized(frame: PhotoFrame, short_limit: int, long_limit: int) -> tuple[int, int]:
    short, long = sorted((frame.width, frame.height))
    new_short = max(min(short_limit, round(long_limit * short / long)), 1)
    new_long = new_short * long // short
    return (new_short, new_long) if frame.width < frame.height else (new_long, new_short)
