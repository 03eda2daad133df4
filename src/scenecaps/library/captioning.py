"""New captions for records of a library whose graphs have changed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scenecaps.core.graph import Detail, SceneGraph
from scenecaps.edits.original import describing_model, original_of
from scenecaps.edits.work import work_of
from scenecaps.perception.review import doubts

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

_DETAILS: tuple[Detail, ...] = ("brief", "full")


def recaptioned(describer: "Describer", graphs: Sequence[SceneGraph]) -> list[SceneGraph]:
    """Each is as long as it was, and a person's stays. A record keeps its `model`."""
    results = list(graphs)
    for detail in _DETAILS:
        due = {
            place: graph.model_copy(update={"caption": graph.caption.model_copy(update={"told": None})})
            for place, graph in enumerate(graphs)
            if graph.caption
            and (graph.caption.detail or "brief") == detail
            and all(item.label for item in graph.objects)
        }
        for place, told in zip(due, describer.caption_all([*due.values()], detail=detail), strict=True):
            results[place] = _with_doubts(graphs[place], told)
    return results


def _with_doubts(old: SceneGraph, told: SceneGraph) -> SceneGraph:
    """The doubts of the new caption, unless the owner has settled the old one's."""
    graph = old.model_copy(update={"caption": told.caption, "review": told.review})
    if old.as_described and old.review != told.review:
        settled, was = work_of(old).deleted, original_of(old)
        raised = [one for one in doubts(graph) if ("review", one) not in settled]
        graph.review = list(dict.fromkeys([*(told.review or ()), *raised])) or None
        others = [fact for fact in was.facts if fact[0] != "review" or fact in settled]
        was.facts = [*others, *(("review", one) for one in raised)]
        graph.as_described = was.packed(describing_model({"as_described": old.as_described}))
    return graph
