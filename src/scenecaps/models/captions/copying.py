"""A trained network with a copy head, applied to scene graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scenecaps.core.graph import Caption
from scenecaps.models.captions.constraint import Constraint
from scenecaps.models.captions.content import offered
from scenecaps.models.captions.edits import Edits
from scenecaps.models.captions.following import follow
from scenecaps.models.captions.inputs import Inputs, inputs_of
from scenecaps.models.captions.parts import Facts
from scenecaps.models.captions.search import beam_search
from scenecaps.models.captions.settings import Assembly, CaptionSettings
from scenecaps.models.captions.steps import steps_of
from scenecaps.models.captions.wording import written
from scenecaps.models.runtimes import Network
from scenecaps.perception.labels import LabelVectors

MAX_PARTS = 150  # more are only there if all are required, and no sentence holds so many
MAX_REQUIRED_LINKS = 6


class CopyingWriter:
    constraint_type = Constraint

    def __init__(self, settings: CaptionSettings, network: Network) -> None:
        self.settings, self._network = settings, network
        self._vectors = LabelVectors(
            settings.network.label_encoder, settings.stored_words, network.table("label_vectors")
        )

    def captions(
        self, graphs: Sequence[tuple[Facts, Edits]], grids: Sequence[np.ndarray | None], beam_size: int
    ) -> list[Caption | None]:
        """None where no beam meets the constraint."""
        constraints = [self.constraint(facts, edits.facts) for facts, edits in graphs]
        plans: list[Sequence[int] | None] = [
            follow(constraint, edits.spans(constraint.content), edits.text)
            if constraint and edits.facts and edits.keeps_order
            else None
            for constraint, (_, edits) in zip(constraints, graphs, strict=True)
        ]
        if waiting := {place: one for place, one in enumerate(constraints) if one and plans[place] is None}:
            search, some = self.settings.search, list(waiting.values())
            found = beam_search(
                self, self.inputs(some), some, beam_size, search.max_words, search.length_penalty
            )
            for place, plan in zip(waiting, found, strict=True):
                plans[place] = plan
        return [
            written(facts, [constraint.steps[step] for step in plan], edits.facts)
            if constraint and plan
            else None
            for constraint, plan, (facts, edits) in zip(constraints, plans, graphs, strict=True)
        ]

    def constraint(self, facts: Facts, edited: int = 0) -> Constraint | None:
        return constraint_of(facts, self.settings.assembly, edited, self.constraint_type)

    def inputs(self, constraints: Sequence[Constraint], **options: Any) -> Inputs:
        return inputs_of(constraints, self._vector, with_boxes=self.settings.assembly.boxes, **options)

    def _vector(self, words: str) -> np.ndarray:
        return self._vectors[words]

    def encode(self, inputs: Inputs) -> Sequence[np.ndarray]:
        return self._network("encode", *inputs)

    def step(
        self,
        previous: np.ndarray,
        graphs: np.ndarray,
        state: np.ndarray | None,
        encoded: Sequence[np.ndarray],
    ) -> tuple[np.ndarray, np.ndarray]:
        if state is None:
            state = np.zeros((4, len(graphs), self.settings.network.width), np.float32)
        logits, after = self._network("step", previous, graphs, state, *encoded)
        return logits, after


def constraint_of(
    facts: Facts, limits: Assembly, edited: int = 0, kind: type[Constraint] = Constraint
) -> Constraint | None:
    """None for a graph with nothing to tell, or with more that is required than one sentence holds."""
    if sum(bool(bit & facts.typed) for bit in facts.relations) > MAX_PARTS:
        return None
    content = offered(facts, limits, edited)
    musts = {
        (link.subject.label, link.label, link.object.label)
        for link in content.links
        if link.facts & content.required
    }
    if not 0 < len(content.parts) <= MAX_PARTS or len(musts) > MAX_REQUIRED_LINKS:
        return None
    return kind(content, steps_of(content, limits.words))
