"""The paper's thresholds, one at a time, in front of the shipped captioner."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.detected import CPU, detected, proposed
from scenecaps.models.captions.assembly import assemble
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.graph_models import GraphModels
from scenecaps.perception.detector import PROPOSAL_SCORE
from scenecaps.training.cache import with_predictions

# Title, where the objects come from, and the changes to the assembly.
ROWS = [
    ("the defaults", detected, {}),
    (f"objects from {PROPOSAL_SCORE}, NMS at 0.3", proposed, {"nms_iou": 0.3}),
    ("objects from 0.6, NMS at 0.3", proposed, {"min_object_score": 0.6, "nms_iou": 0.3}),
    ("objects from 0.9", detected, {"min_object_score": 0.9}),
    ("NMS at 0.3", detected, {"nms_iou": 0.3}),
    ("relations from 0.5", detected, {"min_relation_score": 0.5}),
    ("no relations", detected, {"relations": False}),
    ("no interactions", detected, {"interactions": False}),
    ("attributes from 0.9", detected, {"min_attribute_score": 0.9}),
]


def captions_by_threshold(photos: Sequence[Path], model: Path | None) -> Iterator[tuple[str, list[str]]]:
    captioner, models = Captioner.load(model, CPU), GraphModels.load(model, CPU)
    for title, objects, changes in ROWS:
        assembly = captioner.settings.assembly.model_copy(update=changes)
        graphs = with_predictions(objects(photos), photos, models, CPU)
        yield title, captioner.texts([assemble(graph, assembly) for graph in graphs])
