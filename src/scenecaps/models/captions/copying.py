"""A trained network with a copy head, applied to scene graphs."""

from collections.abc import Mapping, Sequence

import numpy as np

from scenecaps.core.graph import Caption
from scenecaps.models.captions.constraint import Constraint, State
from scenecaps.models.captions.content import Content, offered
from scenecaps.models.captions.edits import Edits
from scenecaps.models.captions.following import follow
from scenecaps.models.captions.inputs import Inputs, inputs_of
from scenecaps.models.captions.parts import Facts, Part
from scenecaps.models.captions.search import Problem, beam_search
from scenecaps.models.captions.settings import Assembly, CaptionSettings
from scenecaps.models.captions.steps import steps_of
from scenecaps.models.captions.wording import written
from scenecaps.models.runtimes import Network
from scenecaps.pretrained.labels import LabelVectors

MAX_PARTS = 150  # more are only there if all are required, and no sentence holds so many
MAX_REQUIRED_LINKS = 10


class CopyingWriter:
    def __init__(self, settings: CaptionSettings, network: Network) -> None:
        self.settings, self.network = settings, network
        self._vectors = LabelVectors(
            settings.network.label_encoder, settings.stored_words, network.table("label_vectors")
        )

    def captions(
        self, graphs: Sequence[tuple[Facts, Edits]], grids: Sequence[np.ndarray | None], beam_size: int
    ) -> list[Caption | None]:
        """None where no beam meets the constraint."""
        constraints = [self.constraint(facts, edits.facts) for facts, edits in graphs]
        plans: list[Sequence[int] | None] = [
            follow(constraint, edits.text) if constraint and edits.text else None
            for constraint, (_, edits) in zip(constraints, graphs, strict=True)
        ]
        if waiting := {place: one for place, one in enumerate(constraints) if one and plans[place] is None}:
            some, penalty = list(waiting.values()), self.settings.search.length_penalty
            problems = list(map(self.problem, some))
            found = beam_search(self.network, self.inputs(some), problems, beam_size, penalty)
            for place, plan in zip(waiting, found, strict=True):
                plans[place] = plan
        return [
            written(constraint.grammar.traits, list(constraint.made(plan)), edits.facts)
            if constraint and plan
            else None
            for constraint, plan, (_, edits) in zip(constraints, plans, graphs, strict=True)
        ]

    def constraint(self, facts: Facts, edited: int = 0) -> Constraint | None:
        if not (content := tellable(facts, self.settings.assembly, edited)):
            return None
        steps = steps_of(content, self.settings.assembly.words, self.settings.vocabulary_size)
        return Constraint(content, steps, self.settings.pairs)

    def problem(self, constraint: Constraint) -> Problem[Constraint]:
        most = self.settings.search.max_words + 4 * constraint.content.required.bit_count()
        return Problem(constraint, State(), most)

    def inputs(self, constraints: Sequence[Constraint], swapped: Mapping[Part, str] | None = None) -> Inputs:
        return inputs_of(constraints, self._vector, self.settings, swapped)

    def _vector(self, words: str) -> np.ndarray:
        return self._vectors[words]


def tellable(facts: Facts, limits: Assembly, edited: int = 0) -> Content | None:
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
    return content
