"""python -m benchmarks.detector_noise: the [detector_noise] of a caption recipe, from unseen photos."""

import bisect
from collections import Counter

import typer

from benchmarks.detected import detected
from benchmarks.scoring import Data, Ids, Limit, photo_of, true_captions
from scenecaps.core import boxes

AREAS = [0.002, 0.005, 0.015, 0.05, 0.2]
SAME_IOU = 0.3  # a loose box gives the captioner the same node


def main(data: Data, photos: Ids = "photos/val.txt", limit: Limit = None) -> None:
    truth = true_captions(data, photos, limit)
    present, found, false = Counter(), Counter(), Counter()
    for true, graph in zip(truth.values(), detected([photo_of(data, key) for key in truth]), strict=True):
        unclaimed = list(graph.objects)
        for item in true.objects:
            size = bisect.bisect(AREAS, boxes.area(boxes.fractions(item.box, true.size)))
            same = [
                one
                for one in unclaimed
                if one.label == item.label and boxes.iou(one.box, item.box) > SAME_IOU
            ]
            present[size] += 1
            found[size] += bool(same)
            unclaimed = [one for one in unclaimed if one not in same[:1]]
        false.update(any(item.label == one.label for item in true.objects) for one in unclaimed)
    print(f"areas = {AREAS}")
    print(f"found = {[round(found[size] / max(present[size], 1), 2) for size in range(len(AREAS) + 1)]}")
    print(f"false_share = {false[False] / found.total():.2f}")
    print(f"extra_share = {false[True] / found.total():.2f}")


if __name__ == "__main__":
    typer.run(main)
