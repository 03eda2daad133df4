"""python -m benchmarks.interactions: score interactions on V-COCO's test photos, with detected boxes."""

import torch
import typer
from rich.progress import track

import scenecaps
from benchmarks.scoring import Data, Ids, Model, listed, photo_of, print_scores
from scenecaps.formats.vcoco import read_vcoco
from scenecaps.graph import confidence
from scenecaps.metrics.role_ap import RoleScores
from scenecaps.perception.detector import MIN_SCORE, distinct_objects
from scenecaps.training.cache import DetectionCache


def main(data: Data, photos: Ids = "photos/test_interactions.txt", model: Model = None) -> None:
    graphs = read_vcoco(data / "vcoco/test_annotations.json.gz", data / "coco/boxes.jsonl.gz")
    truth, describer = listed(graphs, data / photos), scenecaps.load(model)
    detections = DetectionCache(torch.device("cpu"))
    ranked, shown = [], []
    for photo in track([photo_of(data, key) for key in truth], "Describing"):
        found = detections.record(photo)
        ranked.append(describer.relate(found, photo, all_interactions=True))
        # This is `describe`, without a second pass of the detector.
        found.objects = distinct_objects([item for item in found.objects if confidence(item) > MIN_SCORE])
        shown.append(describer.relate(found, photo))
    true = list(truth.values())
    print_scores("All scored actions", RoleScores(true, ranked), ["role-AP-1", "role-AP-2"])
    print_scores("Default records", RoleScores(true, shown))


if __name__ == "__main__":
    typer.run(main)
