"""What benchmarks take of the models: every scored guess, with no threshold or clean-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, SceneObject, has_own_caption, without_guesses
from scenecaps.formats.detections import rescaled
from scenecaps.models.graph_models import grids_for
from scenecaps.models.loaded import Folder, LoadedModels, unlabelled
from scenecaps.models.relations.settings import Task
from scenecaps.perception.detector import proposals
from scenecaps.perception.photos import PhotoSource


@dataclass(frozen=True)
class Switches:
    top: int | None  # only the relation model's best triplets, this many
    all_predicates: bool  # with `top`, a pair may have several predicates
    all_interactions: bool  # only the best object for each person and verb, and the actions without one
    task: Task | None  # "sgcls" predicts every box's label too, and "sgdet" the objects
    detections: Sequence[SceneObject] | None  # for "sgdet", in place of the detector's

    def __post_init__(self) -> None:
        needs_top = self.all_predicates or (self.task and not self.all_interactions)
        if needs_top if self.top is None else self.top < 1:
            raise ScenecapsError("`top` must be at least 1, and `all_predicates` and `task` need it")
        if self.top and self.all_interactions:
            raise ScenecapsError("`top` and `all_interactions` do not go together")
        if self.task not in (None, *get_args(Task)):
            raise ScenecapsError(f"the task is one of {', '.join(get_args(Task))}, not {self.task!r}")
        if self.detections is not None and self.task != "sgdet":
            raise ScenecapsError('`detections` needs task="sgdet"')


def benchmark_record(
    loaded: LoadedModels, graph: SceneGraph, source: PhotoSource | None, folder: Folder, switches: Switches
) -> SceneGraph:
    if switches.task == "sgdet":
        found = SceneGraph(objects=list(switches.detections or []))
        graph = graph.model_copy(update={"objects": found.objects, "relations": []})
    record = without_guesses(loaded._checked_copy(graph))
    record.relations, record.caption = [], record.caption if has_own_caption(record) else None
    for item in record.objects:
        item.attributes = [] if switches.all_interactions else item.attributes
        if switches.task == "sgcls" and item.box:
            item.label = item.category = item.score = None
    task = switches.task or _task_of(record)
    detect = switches.task == "sgdet" and switches.detections is None
    need = "SGDet needs the photo" if detect else None
    photo = loaded._photo(record, source, folder, need, only_relations=switches.top is not None)
    grids = loaded._labelled(record, photo)
    if photo and detect:
        record.objects = rescaled(proposals(loaded._eyes.detector, photo), photo.size, record.size)
    if switches.top is None:
        interactions = loaded._models.interactions
        assert interactions
        interactions.score_all([record], grids_for(interactions, [grids]))[0].add_to(record)
        return record
    relations = loaded._relations
    (grid,) = grids_for(relations, [grids])
    record.relations = relations.top(record, grid, switches.top, all_predicates=switches.all_predicates)
    return record.model_copy(update={"protocol": {"task": task, **relations.settings.protocol.model_dump()}})


def _task_of(graph: SceneGraph) -> Task:
    if any(item.score is not None for item in graph.objects):
        return "sgdet"
    return "sgcls" if unlabelled(graph) else "predcls"
