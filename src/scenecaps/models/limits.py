"""How much goes into a graph: a few sure parts, unless the captioner's recipe asks for more."""

from typing import NamedTuple, Self

from scenecaps.models.captions.settings import Assembly
from scenecaps.pretrained import detector

FEW_RELATIONS = 8


class Limits(NamedTuple):
    min_object_score: float = detector.MIN_SCORE
    max_objects: int = detector.MAX_OBJECTS
    min_relation_score: float = 0.0  # 0 leaves the relation model its own threshold
    max_relations: int = FEW_RELATIONS
    min_interaction_score: float = 0.0  # 0 leaves the interaction model its own threshold

    @classmethod
    def of(cls, assembly: Assembly) -> Self:
        """A higher threshold or a lower count is left to the captioner, which reads less than it gets."""
        return cls(
            min(assembly.min_object_score or detector.MIN_SCORE, detector.MIN_SCORE),
            max(assembly.max_objects, detector.MAX_OBJECTS),
            assembly.min_relation_score,
            max(assembly.max_relations, FEW_RELATIONS),
        )


USUAL = Limits()
