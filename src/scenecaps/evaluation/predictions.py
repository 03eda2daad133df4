"""What benchmarks take of the models: every scored guess, with no threshold or clean-up."""

from collections.abc import Sequence
from dataclasses import dataclass

from scenecaps.core.graph import SceneGraph, SceneObject
from scenecaps.edits.work import own_caption, without_guesses
from scenecaps.formats.detections import rescaled
from scenecaps.models.graph_models import grids_for
from scenecaps.models.relations.settings import Task
from scenecaps.models.taught.graphs import top_with_taught
from scenecaps.perception.records import Folder, labelled, photo_for, unlabelled
from scenecaps.pipeline import Describer
from scenecaps.pretrained.detector import proposals


@dataclass(frozen=True)
class Switches:
    """One of `top` and `all_interactions` is given."""

    top: int | None = None  # only the relation model's best triplets, this many
    all_predicates: bool = False  # with `top`, a pair may have several predicates
    all_interactions: bool = False  # only each person's best object for a verb, and the actions without one
    task: Task | None = None  # "sgcls" predicts every box's label too, and "sgdet" the objects
    detections: Sequence[SceneObject] | None = None  # for "sgdet", in place of the detector's


def benchmark_record(
    loaded: Describer, graph: SceneGraph, switches: Switches, photos: Folder = None
) -> SceneGraph:
    if switches.task == "sgdet":
        found = SceneGraph(objects=list(switches.detections or []))
        graph = graph.model_copy(update={"objects": found.objects, "relations": []})
    record = without_guesses(loaded._checked_copy(graph))
    record.relations, record.as_described = [], None
    record.caption = None if own_caption(record) is None else record.caption
    for item in record.objects:
        item.attributes = [] if switches.all_interactions else item.attributes
        if switches.task == "sgcls" and item.box:
            item.label = item.category = item.score = None
    task = switches.task or _task_of(record)
    detect = switches.task == "sgdet" and switches.detections is None
    need = "SGDet needs the photo" if detect else None
    photo = photo_for(loaded.perceiver, record, None, photos, need, only_relations=switches.top is not None)
    grids = labelled(loaded.perceiver, record, photo)
    if photo and detect:
        record.objects = rescaled(
            proposals(loaded.perceiver.networks.detector, photo), photo.size, record.size
        )
    if switches.top is None:
        interactions = loaded.perceiver.models.interactions
        assert interactions
        interactions.score_all([record], grids_for(interactions, [grids]))[0].add_to(record)
        return record
    relations, taught = loaded.perceiver.relations, loaded.perceiver.models.taught
    (grid,) = grids_for(relations, [grids])
    record.relations = top_with_taught(
        relations, taught, record, grid, grids, switches.top, switches.all_predicates
    )
    return record.model_copy(update={"protocol": {"task": task, **relations.settings.protocol.model_dump()}})


def _task_of(graph: SceneGraph) -> Task:
    if any(item.score is not None for item in graph.objects):
        return "sgdet"
    return "sgcls" if unlabelled(graph) else "predcls"
