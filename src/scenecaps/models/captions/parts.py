"""What a caption can point at. A set of a graph's facts is an integer with one bit for each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import or_
from typing import Literal, NamedTuple

from scenecaps.core import boxes
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag, Writing, confidence
from scenecaps.language.names import identities
from scenecaps.language.setting import placings
from scenecaps.models.captions.account import account_of, withheld

# The main triplet is the surest one about something large. Below these it may go unsaid.
MAIN_SCORE, MAIN_AREA = 0.6, 0.2  # the product of its scores; its larger end as a share of the largest box
SURE_SETTING = 0.9


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class Facts:
    """Each object, relation, attribute, word of the setting and writing is one fact."""

    def __init__(self, graph: SceneGraph) -> None:
        bits = (1 << place for place in count())
        self.graph = graph
        self.objects = {item.id: next(bits) for item in graph.objects}
        self.relations = [next(bits) for _ in graph.relations]
        self.attributes = {item.id: [next(bits) for _ in item.attributes] for item in graph.objects}
        self.setting = [next(bits) for _ in graph.setting]
        self.writing = [next(bits) for _ in graph.writing or ()]
        self.identities = identities(graph)
        self.all = next(bits) - 1
        self.typed = union(bit for bit, part in self.parts() if part.score is None)
        own = (item for item in graph.objects if item.name or (item.count and not item.seen_by))
        self.typed |= union(self.objects[item.id] for item in own)
        of_parts, account = {id(part): bit for bit, part in self.parts()}, account_of(graph)
        self.account, self.withheld = (
            union(of_parts[id(part)] for part in some) for some in (account, withheld(graph, account))
        )

    def parts(self) -> Iterator[tuple[int, SceneObject | Relation | Tag | Writing]]:
        graph = self.graph
        for item in graph.objects:
            yield self.objects[item.id], item
            yield from zip(self.attributes[item.id], item.attributes, strict=True)
        yield from zip(self.relations, graph.relations, strict=True)
        yield from zip(self.setting, graph.setting, strict=True)
        yield from zip(self.writing, graph.writing or (), strict=True)

    def with_owners(self, facts: int) -> int:
        """And the objects that those relations and attributes are about."""
        for edge, bit in zip(self.graph.relations, self.relations, strict=True):
            facts |= self.objects[edge.subject] | self.objects[edge.object] if facts & bit else 0
        for one, bit in zip(self.graph.writing or (), self.writing, strict=True):
            facts |= self.objects[one.object] if facts & bit and one.object is not None else 0
        return facts | union(self.objects[id] for id, bits in self.attributes.items() if facts & union(bits))

    def required(self, among: int, edited: int = 0) -> int:
        """A person's parts; the narrator's account, or else the main triplet of `among`; a sure place."""
        setting = zip(self.graph.setting, self.setting, strict=True)
        words = [(confidence(tag), -bit) for tag, bit in setting if placings(tag.label)]
        score, bit = max(words, default=(0, 0))
        place = -bit & among if score >= SURE_SETTING else 0
        triplet = 0 if self.account & union(self.relations) else self.main_triplet(among)
        return self.with_owners(self.typed | edited | self.account | triplet | place)

    def main_triplet(self, among: int, least: float = MAIN_SCORE) -> int:
        objects = {item.id: item for item in self.graph.objects}
        largest = max((boxes.area(item.box) for item in objects.values() if item.box), default=0)
        candidates = []
        for edge, bit in zip(self.graph.relations, self.relations, strict=True):
            ends = objects[edge.subject], objects[edge.object]
            score = confidence(edge) * confidence(ends[0]) * confidence(ends[1])
            is_large = any(not end.box or boxes.area(end.box) >= MAIN_AREA * largest for end in ends)
            if bit & among and is_large and score >= least:
                # What a rider rides matters more than their helmet.
                candidates.append((edge.predicate != "wearing", score, -bit))
        return -max(candidates)[2] if candidates else 0


def prominence(item: SceneObject) -> tuple[bool, float]:
    return item.box is None, confidence(item) * (boxes.area(item.box) if item.box else 1)


@dataclass(eq=False, slots=True)
class Thing:
    """An object, several that are told together, a word of the setting, or writing on no object."""

    label: str
    facts: int
    score: float
    objects: tuple[SceneObject, ...] = ()
    setting: tuple[int, ...] = ()  # positions
    name: str | None = None  # its `label` is then its kind, or else the name again
    writing: int | None = None


@dataclass(eq=False, slots=True)
class Link:
    """A predicate that holds for every object of its two things."""

    label: str
    facts: int
    score: float
    subject: Thing
    object: Thing
    relations: tuple[int, ...]  # positions


@dataclass(eq=False, slots=True)
class Quality:
    """An attribute that every object of its thing has, or writing on it."""

    label: str
    facts: int
    score: float
    owner: Thing
    attributes: tuple[tuple[int, int], ...]  # object id and position
    is_action: bool = False
    writing: int | None = None


Part = Thing | Link | Quality


class Step(NamedTuple):
    """One step of a sentence: a word that claims nothing, or a part in one of its wordings."""

    kind: Literal["word", "name", "place", "link", "quality"]
    part: Part | None = None
    lead: str = ""  # what stands before the label: "a group of", "on the"
    words: str = ""  # the label or a synonym


# A model's vocabulary is the first so many of these. "Bare" leaves out an article: "a man and woman".
JOINERS = tuple(
    Step("word", words=word)
    for word in ("end", "and", "with", "the", "is", "while", "that", "there", ".", "bare", "it")
)
END = JOINERS[0]
