"""The paper's thresholds, one at a time, in front of the shipped captioner."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.sg2caps.runs import CPU, detected
from scenecaps.captions.assembly import assemble
from scenecaps.captions.captioner import Captioner
from scenecaps.graph_models import GraphModels
from scenecaps.perception.detector import MIN_SCORE, PROPOSAL_SCORE
from scenecaps.training.cache import with_predictions

# Title, the detector's threshold, and the changes to the assembly.
ROWS = [
    ("the defaults", MIN_SCORE, {}),
    (f"objects from {PROPOSAL_SCORE}, NMS at 0.3", PROPOSAL_SCORE, {"nms_iou": 0.3}),
    ("objects from 0.6, NMS at 0.3", PROPOSAL_SCORE, {"min_object_score": 0.6, "nms_iou": 0.3}),
    ("objects from 0.9", MIN_SCORE, {"min_object_score": 0.9}),
    ("NMS at 0.3", MIN_SCORE, {"nms_iou": 0.3}),
    ("relations from 0.5", MIN_SCORE, {"min_relation_score": 0.5}),
    ("no relations", MIN_SCORE, {"relations": False}),
    ("no interactions", MIN_SCORE, {"interactions": False}),
    ("attributes from 0.9", MIN_SCORE, {"min_attribute_score": 0.9}),
]


def captions_by_threshold(photos: Sequence[Path]) -> Iterator[tuple[str, list[str]]]:
    captioner, models = Captioner.load(None, CPU), GraphModels.load(None, CPU)
    for title, min_score, changes in ROWS:
        assembly = captioner.settings.assembly.model_copy(update=changes)
        graphs = with_predictions(detected(photos, min_score), photos, models, CPU)
        yield title, captioner.texts([assemble(graph, assembly) for graph in graphs])
