"""What a narrator says of a photo, whichever model or server it is."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from PIL import Image

PROMPT = "Caption the image in one sentence."


class Token(NamedTuple):
    """The characters `text[start:end]` of a sentence, and the narrator's chance of writing them there."""

    start: int
    end: int
    chance: float


class Sentence(NamedTuple):
    text: str
    tokens: tuple[Token, ...] = ()  # empty where the narrator gives no chances


class Narration(Protocol):
    """Of one photo, which the narrator has looked at once."""

    def sentences(self) -> list[Sentence]:
        """The likeliest first, and then the sampled ones. A photo always gives the same."""

    def weigh(self, text: str) -> Sentence:
        """Somebody else's sentence, with the chances that the narrator gives its words."""

    def agreement(self, questions: Sequence[str]) -> list[float] | None:
        """For each question, the chance of "yes" against "no". None if it cannot tell."""


class Narrator(Protocol):
    def look(self, photo: Image.Image) -> Narration:
        """Safe in threads. This and the narration raise ModelError if the narrator fails or stalls."""
