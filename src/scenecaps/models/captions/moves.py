"""The state of a caption as it grows, and a move that takes it on."""

from typing import Literal, NamedTuple

from scenecaps.models.captions.parts import Part, Step, Thing

Mood = Literal["", "placed", "ongoing", "is", "finite"]
# Where a name stands: as a clause's subject, as a further one, after a predicate, or after "with".
Slot = Literal["subject", "listed", "object", "with"]


class Frame(NamedTuple):
    """Things of which more may still be said."""

    things: tuple[Thing, ...]
    mood: Mood = ""  # of the last predicate, or of the last verb if it has had one
    verb: str = ""  # its last predicate that had a verb
    last: str = ""  # its last predicate, if that had an object
    is_open: bool = True
    has_rival: bool = False  # a living thing was named after it, and no joiner has come since


class Move(NamedTuple):
    step: Step
    words: tuple[str, ...] = ()  # the joiners that choose it
    join: str = ""  # what the text has in front
    text: str = ""  # a predicate as it is said here; nothing in a list
    facts: int = 0
    depth: int = 0  # of the frame of which it is said
    mood: Mood = ""
    slot: Slot = "object"
    along: tuple[Part, ...] = ()  # what it tells besides its step's part


class Way(NamedTuple):
    """To say a predicate: the fields of its move."""

    words: tuple[str, ...]
    join: str
    text: str
    mood: Mood


class Sentence(NamedTuple):
    told: int = 0
    named: tuple[Thing, ...] = ()
    frames: tuple[Frame, ...] = ()  # the clause's subject, and each object down to the last
    last: Step | None = None  # but for looks
    is_finite: bool = False
    needs: Literal["", "verb", "no verb"] = ""
    clauses: int = 0
    sorts: tuple[str, ...] = ()  # of the setting, so far
    has_with: bool = False
