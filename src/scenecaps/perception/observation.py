"""All that the pretrained networks make of one photo. The witnesses read nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

from scenecaps.core.graph import SceneObject, Tag, Writing
from scenecaps.perception.witnesses.sight import Sight
from scenecaps.pretrained.encoders import Grids
from scenecaps.pretrained.narration import Narration, Sentence


@dataclass(frozen=True)
class Observation:
    size: tuple[int, int]
    grids: Grids
    sight: Sight
    kind: Tag | None = None  # of a picture that is no photo
    detections: Sequence[SceneObject] = ()  # sure and unsure
    narration: Narration | None = None
    sentences: Sequence[Sentence] = ()
    writing: Sequence[Writing] = ()
    predicates: Sequence[str] = ()  # a user's own, to look for
