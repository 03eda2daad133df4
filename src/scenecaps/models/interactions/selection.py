"""From a score for every person, object and verb to the actions that a graph shows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scenecaps.core.graph import Relation, SceneGraph, Tag, confidence, plain_label
from scenecaps.language.inflection import verb_of
from scenecaps.models.bystanders import is_bystander
from scenecaps.models.calibration import Calibration, shown_score
from scenecaps.models.interactions.settings import Output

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
    sure = [edge for edge in scored.edges if confidence(edge) >= output.min_score]
    edges = [
        edge.model_copy(update={"score": shown_score(confidence(edge), calibration.get("interactions"))})
        for edge in _plausible(graph, sure, output)
        if frozenset((edge.subject, edge.object)) not in joined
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


def _plausible(graph: SceneGraph, edges: Sequence[Relation], output: Output) -> Iterator[Relation]:
    """`edges` come best first."""
    objects = {item.id: item for item in graph.objects}
    owners: dict[int, int] = {}
    for edge in edges:
        if not output.bystanders and is_bystander(objects[edge.subject], objects[edge.object], graph, edges):
            continue
        if (
            edge.predicate not in output.one_subject
            or objects[edge.object].count
            or owners.setdefault(edge.object, edge.subject) == edge.subject
        ):
            yield edge


def _verbs(graph: SceneGraph, edges: Sequence[Relation]) -> set[tuple[int, str]]:
    return {
        *((edge.subject, verb_of(edge.predicate)) for edge in (*graph.relations, *edges)),
        *((item.id, plain_label(tag.label)) for item in graph.objects for tag in item.attributes),
    }
