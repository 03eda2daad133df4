"""Every witness is heard on one photo, and every claim is scored."""

from collections.abc import Collection
from typing import NamedTuple

from scenecaps.core.graph import SceneGraph
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.parser.parser import shipped_parser
from scenecaps.perception.claims import Claims, Witness
from scenecaps.perception.grounding import Grounder
from scenecaps.perception.observation import Observation
from scenecaps.perception.witnesses import detector, narrator, tagger, traits
from scenecaps.perception.witnesses.graph_models import ModelsView
from scenecaps.perception.witnesses.narrator import Reading
from scenecaps.perception.witnesses.sentences import what_can_be_seen
from scenecaps.pretrained.narration import Sentence


class Panel(NamedTuple):
    """The witnesses that differ between loaded models."""

    models: GraphModels
    own: Collection[Witness] = ()  # a user's, whose scores stand
    least_detected: float | None = None  # of a user's detector


def hear(panel: Panel, seen: Observation, doubted: Reading | None = None) -> tuple[Claims, list[Reading]]:
    """The claims with their evidence, and those of the narrator's sentences that a graph may follow.

    A `doubted` sentence takes the place of the narrator's last, and all of it is asked about.
    """
    claims, sentences = Claims(seen.size), seen.sentences[: -1 if doubted and seen.sentences[1:] else None]
    graphs = shipped_parser().parse_all(one.text for one in sentences) if sentences else ()
    readings = list(map(_reading, sentences, graphs))
    every = [*readings, *filter(None, [doubted])]

    detector.propose(claims, seen.detections, panel.models.limits.max_objects, panel.least_detected)
    grounder = Grounder(claims, seen.detections, seen.sight)
    if not seen.kind:
        traits.propose(claims, seen.sight)
    if not tagger.holds_no_things(seen.kind):
        tagger.propose(claims, seen.sight, grounder)
    for reading in every:
        reading.find_candidates(grounder)
    said = (edge.predicate for reading in every for edge in reading.graph.relations)
    view = ModelsView(panel.models, claims, seen.grids, panel.own, [*said, *seen.predicates])
    if not seen.kind:
        view.propose(grounder)
    for reading in every:
        reading.propose(claims, grounder, view.name_fit, view.pair_fit)
    own = view.propose_asked(seen.predicates) if not seen.kind else []
    for claim in claims.of_kind("relation"):
        claim.is_asked_for |= claim.words in seen.predicates

    detector.weigh(claims, seen.detections)
    tagger.weigh(claims, seen.sight)
    view.weigh()
    narrator.weigh(claims, every if readings else [])
    leads = narrator.leading(readings)
    if seen.narration:
        asked = (claim for one in ([doubted] if doubted else leads) for claim in one.claims)
        narrator.ask(seen.narration, [claim for claim in asked if doubted or "detector" not in claim.seen_by])
        narrator.ask(seen.narration, own)
    return claims, leads


def _reading(sentence: Sentence, graph: SceneGraph) -> Reading:
    return Reading(sentence, what_can_be_seen(graph, sentence.text))
