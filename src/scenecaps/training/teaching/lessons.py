"""What a person's records say for and against each word."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

from scenecaps.core.graph import INTERACTIONS, SceneGraph, SceneObject, Tag, plain_label
from scenecaps.core.progress import track
from scenecaps.edits.work import Work, work_of
from scenecaps.language.phrases import is_action
from scenecaps.models.graph_models import GraphPart
from scenecaps.models.taught.features import End, Ends, Looks, ends_of, kind_of
from scenecaps.models.taught.words import Kind
from scenecaps.pretrained import hub
from scenecaps.pretrained.devices import resolve_device
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import Sample
from scenecaps.training.teaching.bank import looked_at

KINDS: dict[GraphPart, tuple[Kind, ...]] = {
    "relations": ("relation",),
    "interactions": ("relation", "look"),
    "attributes": ("look", "name", "setting"),
}
UNRELATED, OF_A_RECORD = 20_000, 40  # the most candidates without a word that are kept
Ids = tuple[int, ...]


@dataclass
class Said:
    """Of one pair, object or photo."""

    given: dict[str, str | None] = field(default_factory=dict)  # by a person, each with its role
    standing: set[str] = field(default_factory=set)  # a model's too
    deleted: set[str] = field(default_factory=set)


class Example(NamedTuple):
    ends: Ends
    looks: Looks | None
    photo: int  # the same for records of one file, which are held out together
    said: Said
    is_checked: bool  # a person has been over its kind in this record, so that silence means no

    def is_against(self, words: str) -> bool:
        return words not in self.said.standing and (self.is_checked or words in self.said.deleted)


def examples_of(samples: Sequence[Sample], part: GraphPart) -> dict[Kind, list[Example]]:
    quota, rng = min(max(UNRELATED // max(len(samples), 1), 2), OF_A_RECORD), random.Random(0)
    chosen = [(sample, list(_candidates(sample.graph, part, quota, rng))) for sample in samples]
    chosen = [(sample, some) for sample, some in chosen if some]
    features = FeatureCache(hub.IMAGE_ENCODER, resolve_device("auto"))
    features.fill([sample.photo for sample, _ in chosen if sample.photo])
    examples: dict[Kind, list[Example]] = {kind: [] for kind in KINDS[part]}
    numbers: dict[object, int] = {}
    for sample, some in track(chosen, "Examples"):
        looks = None
        if sample.photo:  # a grid is too large to keep
            corners = list({box: None for _, example in some for box in looked_at(example.ends)})
            levels = Looks(features.grid(sample.photo)).levels(corners)
            looks = Looks(None, dict(zip(corners, levels, strict=True)))
        photo = numbers.setdefault(sample.photo or id(sample), len(numbers))
        for kind, example in some:
            examples[kind].append(example._replace(looks=looks, photo=photo))
    return examples


def _candidates(
    graph: SceneGraph, part: GraphPart, quota: int, rng: random.Random
) -> Iterator[tuple[Kind, Example]]:
    work, ends = work_of(graph), ends_of(graph)
    subjects = {
        item.id
        for item in graph.objects
        if part != INTERACTIONS or (kind_of(ends[item.id].label) == "person" and not item.unlabelled)
    }
    for kind in KINDS[part]:
        own = _before_renaming(graph, work, ends) if kind == "name" else ends
        said = _names(graph, work, ends, own) if kind == "name" else _facts(graph, work, kind, part, ends)
        said = {ids: one for ids, one in said.items() if {*ids} <= ends.keys() and {*ids[:1]} <= subjects}
        telling = [ids for ids, one in said.items() if one.given or one.deleted]
        is_checked = not (graph.as_described or work.original.facts) or any(
            one.given for one in said.values()
        )
        every = permutations(ends, {"relation": 2, "setting": 0}.get(kind, 1)) if is_checked else ()
        others = [ids for ids in every if ids not in telling and {*ids[:1]} <= subjects]
        rng.shuffle(others)
        near = {end for ids in telling for end in ids}
        others.sort(key=near.isdisjoint)  # those are the likeliest to be mistaken for an example
        for ids in (*telling, *others[:quota]):
            yield kind, Example(tuple(own[end] for end in ids), None, 0, said.get(ids, Said()), is_checked)


def _facts(
    graph: SceneGraph, work: Work, kind: Kind, part: GraphPart, ends: dict[int, End]
) -> dict[Ids, Said]:
    said: dict[Ids, Said] = defaultdict(Said)
    typed = {id(one) for _, one in work.facts}

    def note(ids: Ids, label: str, role: str | None, *, is_given: bool) -> None:
        said[ids].standing.add(words := plain_label(label))
        if is_given:
            said[ids].given[words] = role

    for edge in graph.relations if kind == "relation" else ():
        is_given = id(edge) in typed and edge.subject != edge.object
        note((edge.subject, edge.object), edge.predicate, edge.role, is_given=is_given)
    for item in graph.objects if kind == "look" else ():
        for tag in item.attributes:
            role = _role(tag, ends[item.id])
            note(
                (item.id,),
                tag.label,
                role,
                is_given=id(tag) in typed and bool(role) == (part == INTERACTIONS),
            )
    for tag in graph.setting if kind == "setting" else ():
        note((), tag.label, None, is_given=id(tag) in typed)
    for fact in work.deleted:
        match kind, fact:
            case "relation", ("relation", int(subject), str(words), int(target)):
                said[subject, target].deleted.add(plain_label(words))
            case "look", ("attribute", int(owner), str(words)):
                said[owner,].deleted.add(plain_label(words))
            case "setting", ("setting", str(words)):
                said[()].deleted.add(plain_label(words))
    return said


def _role(tag: Tag, owner: End) -> str | None:
    """Nobody types a role, so "juggling" is an action by its form."""
    return tag.role or ("agent" if kind_of(owner.label) == "person" and is_action(tag.label) else None)


def _before_renaming(graph: SceneGraph, work: Work, ends: dict[int, End]) -> dict[int, End]:
    """Each object as the models will call it."""

    def label_of(item: SceneObject) -> str:
        was, _ = work.original.objects.get(item.id, ("", None))
        return plain_label(was or item.category or ends[item.id].label)

    return {item.id: End(label_of(item), ends[item.id].box) for item in graph.objects}


def _names(graph: SceneGraph, work: Work, ends: dict[int, End], before: dict[int, End]) -> dict[Ids, Said]:
    said: dict[Ids, Said] = {}
    for item in graph.objects:
        now, was = ends[item.id].label, before[item.id].label
        # Where a proper name was typed over the label, what is left is only the class.
        is_new = item.id in work.renamed and now not in ("", was) and now == plain_label(item.label or "")
        refused = {*map(plain_label, item.is_not or ()), *[was] * is_new}
        said[item.id,] = Said({now: None} if is_new else {}, {now}, refused)
    return said
