"""GQA's scene graphs (Hudson and Manning, 2019): each relation sits on its subject."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.export import SIZE, by_image, exportable, json_object_in
from scenecaps.formats.common.fields import as_dict, as_text, corners_of, extent_of
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.graph_parts import GraphParts, attribute_tags, image_info
from scenecaps.formats.common.tally import Tally, reading
from scenecaps.formats.common.writing import write_json

_SETTING_KINDS = ("location", "weather")
_CARRIED = (
    *SIZE,
    "objects[].attributes",
    "objects[].attributes[].label",
    "setting",
    "setting[].label",
    "setting[].kind",
)


def read_gqa(path: Path) -> Iterator[SceneGraph]:
    with reading(path, "GQA scene graphs") as tally:
        for image_id, entry in tally.entries(read_json(path), "image"):
            file_name = image_id if Path(image_id).suffix else f"{image_id}.jpg"
            parts = GraphParts(image_info(image_id, file_name, as_dict(entry, "an image's entry")))
            for key, item in tally.entries(entry["objects"], "object"):
                box = corners_of([item[side] for side in "xywh"])
                tags = list(attribute_tags(item.get("attributes"), tally))
                parts.add_object(key, label=as_text(item["name"], "name"), box=box, attributes=tags)
            for key, item in tally.entries(entry["objects"], "object"):
                rows = item.get("relations") or []
                # The files have a list where GQA's documentation shows a table.
                for row in tally.each(list(rows.values()) if isinstance(rows, dict) else rows, "relations"):
                    parts.add_relation(key, row["name"], row["object"], tally)
            setting = [{"label": entry[kind], "kind": kind} for kind in _SETTING_KINDS if entry.get(kind)]
            yield parts.graph(setting=setting)


def write_gqa(graphs: Iterable[SceneGraph], path: Path) -> int:
    tally = Tally(path)
    images = by_image(exportable(graphs, _CARRIED, tally), tally)
    write_json({name: _entry(graph, tally) for name, graph in images.items()}, path)
    tally.report()
    return len(images)


def holds_gqa(path: Path) -> bool:
    entries = json_object_in(path).values()
    return bool(entries) and all(
        isinstance(entry, dict) and isinstance(entry.get("objects"), dict) for entry in entries
    )


def _entry(graph: SceneGraph, tally: Tally) -> dict[str, Any]:
    entry: dict[str, Any] = {"width": graph.size[0], "height": graph.size[1]} if graph.size else {}
    tally.count("images written without a size", graph.size is None)
    for tag in graph.setting:
        kind = getattr(tag, "kind", "location" if tag.label in ("indoors", "outdoors") else None)
        if kind in _SETTING_KINDS and kind not in entry:
            entry[kind] = tag.label
        else:
            tally.count("setting words left out, since GQA holds one location and one weather")
    objects: dict[str, dict[str, Any]] = {
        str(item.id): {
            "name": item.label,
            **dict(zip("xywh", extent_of(item.box), strict=True)),
            "attributes": [tag.label for tag in item.attributes],
            "relations": [],
        }
        for item in graph.objects
        if item.box
    }
    for edge in graph.relations:
        objects[str(edge.subject)]["relations"].append({"name": edge.predicate, "object": str(edge.object)})
    return entry | {"objects": objects}
