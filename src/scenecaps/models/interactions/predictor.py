"""A trained interaction model, applied to scene graphs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from scenecaps.core.arrays import sigmoid
from scenecaps.core.graph import Relation, SceneGraph, Tag, confidence, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.relabelling import with_known_labels
from scenecaps.models.interactions.selection import Actions, best_targets, select_actions
from scenecaps.models.interactions.settings import InteractionSettings
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.predictor import Predictor
from scenecaps.models.relations.scene import Scene, batch_of
from scenecaps.models.runtimes import Network
from scenecaps.pretrained.labels import LabelVectors

MAX_PEOPLE = 30  # of one graph, the surest; each is paired with every object
GRAPHS_AT_ONCE = 16


def pairs_of(people: Sequence[int], objects: int) -> np.ndarray:
    """Each of these positions with every other, [P, 2]."""
    pairs = [(person, other) for person in people for other in range(objects) if other != person]
    return np.array(pairs, np.int64).reshape(-1, 2)


def sureness_of(graph: SceneGraph) -> np.ndarray:
    return np.array([confidence(item) for item in graph.objects], np.float32)


def with_sureness(scene: Scene, sureness: np.ndarray, settings: InteractionSettings) -> Scene:
    """A doubtful box gets a shorter label vector. The square spreads a detector's many scores near 1."""
    if not settings.network.reads_scores:
        return scene
    return replace(scene, label_vectors=scene.label_vectors * sureness[:, None] ** 2)


class InteractionPredictor(Predictor):
    PART, SETTINGS, MODULE = "interactions", InteractionSettings, "interactions.network.InteractionNetwork"

    def __init__(self, settings: InteractionSettings, network: Network, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network = network
        self._vectors = LabelVectors(
            settings.network.label_encoder, settings.labels, network.table("label_vectors")
        )

    @staticmethod
    def methods(settings: InteractionSettings) -> list[str]:
        return ["score"]

    def people(self, graph: SceneGraph) -> list[int]:
        """The positions of the people whose actions are scored."""
        scores = {
            position: confidence(item)
            for position, item in enumerate(graph.objects)
            if lexicon().is_person(item.label) and confidence(item) >= self.settings.output.min_person_score
        }
        return sorted(scores, key=lambda position: -scores[position])[:MAX_PEOPLE]

    def actions_of_all(
        self, graphs: Sequence[SceneGraph], grids: Sequence[np.ndarray | None], limits: Limits = USUAL
    ) -> list[Actions]:
        """The actions worth showing, beside those that each graph has already."""
        output = self.settings.output
        output = output.model_copy(update={"min_score": limits.min_interaction_score or output.min_score})
        scored = self.score_all(graphs, grids, min(output.min_score, output.min_attribute_score))
        return [
            select_actions(graph, found, output, self.settings.calibration)
            for graph, found in zip(graphs, scored, strict=True)
        ]

    def score_all(
        self, graphs: Sequence[SceneGraph], grids: Sequence[np.ndarray | None], floor: float = 0.0
    ) -> list[Actions]:
        """Each person's best object for each verb, and their actions without one, from `floor` up."""
        found = [Actions([], []) for _ in graphs]
        peopled = [number for number, graph in enumerate(graphs) if self.people(graph)]
        for start in range(0, len(peopled), GRAPHS_AT_ONCE):
            part = peopled[start : start + GRAPHS_AT_ONCE]
            scored = self._score(
                [graphs[number] for number in part], [grids[number] for number in part], floor
            )
            for number, actions in zip(part, scored, strict=True):
                found[number] = actions
        return found

    def _score(
        self, graphs: Sequence[SceneGraph], grids: Sequence[np.ndarray | None], floor: float
    ) -> Iterator[Actions]:
        scenes = [
            with_sureness(
                Scene.from_graph(with_known_labels(graph, self.settings.labels), self._vectors, grid),
                sureness_of(graph),
                self.settings,
            )
            for graph, grid in zip(graphs, grids, strict=True)
        ]
        pairs = [pairs_of(self.people(graph), len(graph.objects)) for graph in graphs]
        edges, attributes = map(
            sigmoid, self._network("score", *batch_of(scenes, pairs, self.settings.visual_size))
        )
        of_graphs = np.split(edges, np.cumsum([len(ends) for ends in pairs[:-1]], dtype=int))
        first_rows = accumulate(map(len, scenes), initial=0)
        for graph, ends, scores, first in zip(graphs, pairs, of_graphs, first_rows, strict=False):
            tags = [
                (graph.objects[person].id, Tag(label=words, score=_short(score), role=role))
                for person in self.people(graph)
                for (words, role), score in zip(
                    self.settings.attributes, attributes[first + person].tolist(), strict=False
                )
                if score >= floor
            ]
            yield Actions(best_targets(graph, self._edges(graph, ends, scores, floor)), tags)

    def _edges(
        self, graph: SceneGraph, pairs: np.ndarray, scores: np.ndarray, floor: float
    ) -> Iterator[Relation]:
        if not len(pairs):
            return
        # [people, other objects, verbs]
        pairs, scores = (part.reshape(-1, len(graph.objects) - 1, part.shape[1]) for part in (pairs, scores))
        if not self.settings.output.strange_objects:
            labels = (item.label for item in with_known_labels(graph, self.settings.labels).objects)
            is_known = np.array([plain_label(label or "") in self.settings.labels for label in labels])
            scores = scores * is_known[pairs[:, :, 1:]]
        sureness = sureness_of(graph)[pairs[:, :, 1:]]
        for ends, own, best in zip(pairs.tolist(), scores, (scores * sureness).argmax(axis=1), strict=True):
            best_scores = np.take_along_axis(own, best[None], axis=0)[0].tolist()
            for (words, role), row, score in zip(
                self.settings.edges, best.tolist(), best_scores, strict=True
            ):
                if score >= floor:
                    subject, target = (graph.objects[position].id for position in ends[row])
                    yield Relation(
                        subject=subject,
                        predicate=words,
                        object=target,
                        score=_short(score),
                        source="interaction",
                        role=role,
                    )


def _short(score: float) -> float:
    return float(f"{score:.6g}")
