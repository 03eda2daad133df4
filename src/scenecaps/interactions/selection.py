"""From a score for every person, object and verb to the actions that a graph shows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scenecaps.calibration import Calibration, shown_score
from scenecaps.graph import Relation, SceneGraph, Tag, confidence, plain_label
from scenecaps.interactions.settings import Output
from scenecaps.verbs import verb_of

MAX_EDGES = 12


class Actions(NamedTuple):
    edges: list[Relation]
    attributes: list[tuple[int, Tag]]  # each with its person's id

    def add_to(self, graph: SceneGraph) -> None:
        graph.relations += self.edges
        objects = {item.id: item for item in graph.objects}
        for person, tag in self.attributes:
            objects[person].attributes.append(tag)


def best_targets(graph: SceneGraph, edges: Iterable[Relation]) -> list[Relation]:
    """One object for each person and verb, as V-COCO labels them; best first."""
    best: dict[tuple[int, str], Relation] = {}
    for edge in graph.model_copy(update={"relations": list(edges)}).ranked_relations():
        best.setdefault((edge.subject, edge.predicate), edge)
    return list(best.values())


def select_actions(
    graph: SceneGraph, scored: Actions, output: Output, calibration: Mapping[str, Calibration]
) -> Actions:
    """The likely actions. A pair that the graph joins already is left as it is."""
    joined = {frozenset((edge.subject, edge.object)) for edge in graph.relations}
    edges = [
        edge.model_copy(update={"score": shown_score(confidence(edge), calibration.get("interactions"))})
        for edge in scored.edges
        if confidence(edge) >= output.min_score and frozenset((edge.subject, edge.object)) not in joined
    ][:MAX_EDGES]
    said = _verbs(graph, edges)
    attributes = []
    for person, tag in sorted(scored.attributes, key=lambda action: -confidence(action[1])):
        likely = confidence(tag) >= output.min_attribute_score and tag.label not in output.hidden_attributes
        if likely and (person, tag.label) not in said:
            said.add((person, tag.label))
            score = shown_score(confidence(tag), calibration.get("actions"))
            attributes.append((person, tag.model_copy(update={"score": score})))
    return Actions(edges, attributes)


def _verbs(graph: SceneGraph, edges: Sequence[Relation]) -> set[tuple[int, str]]:
    return {
        *((edge.subject, verb_of(edge.predicate)) for edge in (*graph.relations, *edges)),
        *((item.id, plain_label(tag.label)) for item in graph.objects for tag in item.attributes),
    }
