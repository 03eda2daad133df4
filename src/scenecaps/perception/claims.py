"""What the witnesses say of one photo: things that may be there, and claims about them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from scenecaps.core import boxes
from scenecaps.core.graph import SceneObject, confidence
from scenecaps.language.lexicon import Entry, lexicon

Kind = Literal["name", "count", "look", "relation"]
Witness = Literal[
    "detector", "tagger", "narrator", "relations", "interactions", "attributes", "reader", "taught"
]


@dataclass(eq=False)
class Thing:
    """An object or a place. What it is called is a claim like any other."""

    word: str  # what its first witness took it for
    box: boxes.Corners | None = None  # as fractions of the photo
    detection: SceneObject | None = None  # whose class it may be of
    is_setting: bool = False  # unless something is said of it
    names: list["Claim"] = field(default_factory=list)

    @property
    def prominence(self) -> float:
        sureness = confidence(self.detection) if self.detection else 1
        return boxes.area(self.box) * sureness if self.box else 0


@dataclass(eq=False)
class Claim:
    kind: Kind
    words: str
    thing: Thing
    target: Thing | None = None
    role: str | None = None
    source: Literal["relation", "interaction"] | None = None
    statement: str = ""  # the same without its boxes, which is what a verdict is given to
    seen_by: set[Witness] = field(default_factory=set)
    evidence: dict[str, float] = field(default_factory=dict)
    # The score of a user's own model, which the scorer was not fitted to, and which therefore stands.
    own_score: float | None = None
    is_asked_for: bool = False  # its words are the user's own, so it wins its pair if it holds
    score: float = 0.0


class Claims:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.things: list[Thing] = []
        self.deeds: list[tuple[str, Thing, float]] = []  # each verb that was weighed, and its object
        self._all: dict[tuple[Kind, str, Thing, Thing | None], Claim] = {}

    def __iter__(self) -> Iterator[Claim]:
        return iter(list(self._all.values()))

    def of_kind(self, kind: Kind) -> list[Claim]:
        return [claim for claim in self._all.values() if claim.kind == kind]

    def add(self, thing: Thing) -> Thing:
        self.things.append(thing)
        return thing

    def propose(
        self,
        witness: Witness | None,
        kind: Kind,
        words: str,
        thing: Thing,
        target: Thing | None = None,
        called: tuple[str, ...] = (),
    ) -> Claim:
        """The same claim of another witness is the same object. `called` are this one's names of its ends."""
        if not (claim := self._all.get((kind, words, thing, target))):
            ends = called or tuple(one.word for one in (thing, target) if one)
            first, *rest = ("person" if is_person(one) else one for one in ends)
            statement = " | ".join([first] * (kind != "name") + [words, *rest])
            claim = self._all[kind, words, thing, target] = Claim(kind, words, thing, target)
            claim.statement = statement
            thing.names += [claim] * (kind == "name")
        claim.seen_by |= {witness} if witness else set()
        return claim

    def pixels(self, box: boxes.Corners) -> boxes.Corners:
        x1, y1, x2, y2 = (round(share * side, 1) for share, side in zip(box, self.size * 2, strict=True))
        return x1, y1, x2, y2


def entry_of(label: str) -> Entry | None:
    """Of a label, or else of its last words: a narrator's "kitchen counter" is a counter."""
    words = label.split()
    return next(filter(None, (lexicon().noun(" ".join(words[at:])) for at in range(len(words)))), None)


def lineage_of(label: str) -> list[str]:
    """The label, and its ever broader words."""
    entry = entry_of(label)
    known = [one.word for one in lexicon().lineage(entry.word)] if entry else [label.rpartition(" ")[2]]
    return known if lexicon().noun(label) else list(dict.fromkeys([label, *known]))


def class_of(label: str) -> str | None:
    return lexicon().category(entry.word) if (entry := entry_of(label)) else None


def is_person(label: str) -> bool:
    return bool((entry := entry_of(label)) and entry.kind == "person")


def is_place(label: str) -> bool:
    return bool((entry := entry_of(label)) and entry.kind == "place")


def are_akin(one: str, other: str) -> bool:
    first, second = lineage_of(one), lineage_of(other)
    return first[0] in second or second[0] in first


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-3), 1 - 1e-3)
    return math.log(chance / (1 - chance))


def log(chance: float) -> float:
    """Shifted, so that no chance at all is the 0 of evidence that is missing."""
    return math.log1p(chance * 1e4)
