"""A few of COCO's validation images, without the seconds that reading all of them takes."""

import gzip
import re
import shutil

from scenecaps.formats.registry import read


def listed_ids(data, name):
    return [str(int(word)) for word in (data / name).read_text().split()]


def photo_of(data, image_id):
    return data / f"photos/coco/{image_id:0>12}.jpg"


def copy_coco(data, ids, out):
    """Write these images' boxes and captions to out/coco, and return their graphs."""
    (out / "coco").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(data / "coco/classes.txt", out / "coco/classes.txt")
    wanted, id_field = set(ids), re.compile(r'"id": ?(\d+)')
    for name in ("coco/boxes.jsonl.gz", "coco/captions.jsonl.gz"):
        with gzip.open(data / name, "rt", encoding="utf-8") as lines:
            kept = [line for line in lines if id_field.search(line)[1] in wanted]
        (out / name).write_bytes(gzip.compress("".join(kept).encode()))
    graphs = {graph.image.id: graph for graph in read(out / "coco/captions.jsonl.gz", "coco-lines")}
    return [graphs[image_id] for image_id in ids]
