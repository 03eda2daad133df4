"""From a scene graph to the parts that a caption may tell."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from scenecaps.core.graph import SceneObject, confidence, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import look_of, name_of
from scenecaps.models.captions.filtering import filtered
from scenecaps.models.captions.parts import Facts, Link, Part, Quality, Thing, prominence, union
from scenecaps.models.captions.settings import Assembly

Item = TypeVar("Item")
Objects = Sequence[SceneObject]


@dataclass(frozen=True)
class Content:
    facts: Facts
    things: list[Thing]
    links: list[Link]
    qualities: list[Quality]
    required: int = 0
    verbatim: int = 0  # the facts that take no synonym, since a person chose their words
    main_first: bool = True

    @property
    def parts(self) -> list[Part]:
        return [*self.things, *self.links, *self.qualities]


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


class _Builder:
    def __init__(self, facts: Facts, among: int) -> None:
        self.facts, self.graph, self._among = facts, facts.graph, among
        kept = (item for item in self.graph.objects if facts.objects[item.id] & among)
        self.objects = sorted(kept, key=prominence, reverse=True)
        self.by_id = {item.id: item for item in self.objects}
        self.edges = [place for place, bit in enumerate(facts.relations) if bit & among]
        writing = zip(self.graph.writing or (), facts.writing, strict=True)
        self.writing = {at: one for at, (one, bit) in enumerate(writing) if bit & among}
        self._written = {one.object for one in self.writing.values()}
        self.things: dict[frozenset[int], Thing] = {}
        self.links: list[Link] = []

    def label(self, item: SceneObject) -> Hashable:
        """Objects with the same one can be counted together, unless they are named or counted already."""
        name = name_of(item.label or "")
        is_counted = item.count or any(
            look_of(tag.label).place in ("quantity", "unit") for tag in item.attributes
        )
        is_named = self.facts.identities[item.id].name or name.proper
        return (
            item.id if is_named or name.determiner or is_counted or item.id in self._written else name.words
        )

    def tags(self, item: SceneObject) -> dict[str, list[int]]:
        found = defaultdict(list)
        for place, (tag, bit) in enumerate(zip(item.attributes, self.facts.attributes[item.id], strict=True)):
            if bit & self._among:
                found[plain_label(tag.label)].append(place)
        return found

    def thing(self, objects: Objects) -> Thing:
        ids = frozenset(item.id for item in objects)
        if ids not in self.things:
            kind, name = self.facts.identities[objects[0].id]
            label = kind or name or "" if len(set(map(self.label, objects))) == 1 else "person"
            bits = union(self.facts.objects[id] for id in ids)
            self.things[ids] = Thing(label, bits, fmean(map(confidence, objects)), tuple(objects), name=name)
        return self.things[ids]

    def ends(self, places: Sequence[int]) -> tuple[Objects, Objects]:
        edges = [self.graph.relations[place] for place in places]
        subjects, objects = {edge.subject: None for edge in edges}, {edge.object: None for edge in edges}
        return [self.by_id[id] for id in subjects], [self.by_id[id] for id in objects]

    def link(self, places: Sequence[int]) -> None:
        edges = [self.graph.relations[place] for place in places]
        bits, score = union(self.facts.relations[place] for place in places), fmean(map(confidence, edges))
        subject, object_ = map(self.thing, self.ends(places))
        self.links.append(Link(edges[0].predicate, bits, score, subject, object_, tuple(places)))

    def edge_groups(self, end: Callable[[SceneObject], Hashable], places: Sequence[int]) -> list[list[int]]:
        def key(place: int) -> Hashable:
            edge = self.graph.relations[place]
            return end(self.by_id[edge.subject]), plain_label(edge.predicate), end(self.by_id[edge.object])

        return grouped(places, key)

    def setting(self, most: int | None = None, required: int = 0) -> Iterator[Thing]:
        tags, bits = self.graph.setting, self.facts.setting
        places = sorted(
            (at for at, bit in enumerate(bits) if bit & self._among), key=lambda at: -confidence(tags[at])
        )
        for rank, same in enumerate(grouped(places, lambda place: plain_label(tags[place].label))):
            tag, facts = tags[same[0]], union(bits[place] for place in same)
            if most is None or rank < most or facts & required:
                yield Thing(tag.label, facts, confidence(tag), setting=tuple(same))
        for at, one in self.writing.items():
            if one.object is None:
                yield Thing(one.text, self.facts.writing[at], confidence(one), writing=at)

    def qualities(self) -> Iterator[Quality]:
        tags = {item.id: self.tags(item) for item in self.objects}
        for thing in self.things.values():
            for word in tags[thing.objects[0].id]:
                if all(word in tags[item.id] for item in thing.objects):
                    places = tuple(
                        (item.id, place) for item in thing.objects for place in tags[item.id][word]
                    )
                    found = [self.by_id[id].attributes[place] for id, place in places]
                    bits = union(self.facts.attributes[id][place] for id, place in places)
                    is_action = all(tag.role for tag in found)
                    yield Quality(
                        found[0].label, bits, fmean(map(confidence, found)), thing, places, is_action
                    )
            for at, one in self.writing.items():
                if one.object == thing.objects[0].id:
                    yield Quality(one.text, self.facts.writing[at], confidence(one), thing, (), writing=at)


def whole(facts: Facts, among: int, key: Callable[[SceneObject], Hashable] = lambda item: None) -> Content:
    """Each of these facts in exactly one part. Objects alike in them and in `key` are one thing."""
    builder = _Builder(facts, among)
    edges: dict[int, set[Hashable]] = defaultdict(set)
    for edge in (facts.graph.relations[place] for place in builder.edges):
        edges[edge.subject].add((plain_label(edge.predicate), edge.object))
        edges[edge.object].add((edge.subject, plain_label(edge.predicate)))
    alike = grouped(
        builder.objects,
        lambda item: (
            builder.label(item),
            frozenset(builder.tags(item)),
            frozenset(edges[item.id]) or key(item),
        ),
    )
    things = {item.id: builder.thing(objects) for objects in alike for item in objects}
    for places in builder.edge_groups(lambda item: things[item.id], builder.edges):
        builder.link(places)
    qualities = list(builder.qualities())
    return Content(
        facts, [*builder.things.values(), *builder.setting()], builder.links, qualities, among, among
    )


def readable(facts: Facts, limits: Assembly) -> int:
    """The facts that pass the recipe's thresholds, and that the witnesses are sure of."""
    graph, kept = facts.graph, filtered(facts.graph, limits)
    passed = {
        id(part) for part in (*kept.relations, *(tag for item in kept.objects for tag in item.attributes))
    }
    bits = [*facts.setting, *facts.writing, *(facts.objects[item.id] for item in kept.objects)]
    bits += [bit for edge, bit in zip(graph.relations, facts.relations, strict=True) if id(edge) in passed]
    for item in graph.objects:
        bits += [
            bit
            for tag, bit in zip(item.attributes, facts.attributes[item.id], strict=True)
            if id(tag) in passed
        ]
    lost = {item.id for item in graph.objects if facts.objects[item.id] & facts.withheld}
    orphans = [
        bit
        for edge, bit in zip(graph.relations, facts.relations, strict=True)
        if lost & {edge.subject, edge.object}
    ]
    orphans += [bit for number in lost for bit in facts.attributes[number]]
    return union(bits) & ~(facts.withheld | union(orphans)) | facts.account


def with_siblings(facts: Facts, chosen: int) -> int:
    """And the rest of a kind, where a person has described one of it: a brown cow, and thirteen others."""
    objects, kinds = (
        facts.graph.objects,
        {id: plain_label(one.label or "") for id, one in facts.identities.items()},
    )
    described = {
        kinds[item.id]
        for item in objects
        if union(facts.attributes[item.id]) & chosen
        or (facts.identities[item.id].name and not lexicon().is_person(kinds[item.id]))
    }
    return union(facts.objects[item.id] for item in objects if kinds[item.id] in described)


def offered(facts: Facts, limits: Assembly, edited: int = 0) -> Content:
    """What the network chooses from: the prominent objects, singly and in groups, so parts may overlap."""
    siblings = with_siblings(facts, facts.typed | edited)
    verbatim = facts.typed | edited | siblings
    among = facts.with_owners(readable(facts, limits) | verbatim)
    required = facts.required(among, edited) | siblings
    builder, graph = _Builder(facts, among), facts.graph

    def kind(item: SceneObject) -> Hashable:
        """A man and a boy are "two people", unless a person chose those words."""
        is_free = not facts.objects[item.id] & verbatim and lexicon().is_person(item.label)
        return "person" if is_free and isinstance(builder.label(item), str) else builder.label(item)

    ranked = sorted(builder.edges, key=lambda place: -confidence(graph.relations[place]))
    narrated = [place for place in builder.edges if facts.relations[place] & facts.account & ~verbatim]
    is_mixed = any(
        item.label == "person" and facts.objects[item.id] & facts.account for item in graph.objects
    )
    for places in builder.edge_groups(
        kind if is_mixed else builder.label, narrated
    ):  # in its order, and of several at once
        subjects, targets = ({item.id for item in side} for side in builder.ends(places))
        if subjects.isdisjoint(targets):
            builder.link(places)
            ranked = [place for place in ranked if place not in places]
    for rank, places in enumerate(builder.edge_groups(lambda item: item.id, ranked)):
        if rank < limits.max_relations or any(facts.relations[place] & required for place in places):
            builder.link(places)
    for end in (builder.label, kind) if limits.counts else ():
        for places in builder.edge_groups(end, ranked):
            subjects, targets = ({item.id for item in side} for side in builder.ends(places))
            is_new = all(link.relations != tuple(places) for link in builder.links)
            # "Two dogs chasing two cats" would not say which chases which, so typed ones stay apart.
            is_vague = min(len(subjects), len(targets)) > 1 and any(
                facts.relations[at] & verbatim for at in places
            )
            if is_new and len(subjects) + len(targets) > 2 and subjects.isdisjoint(targets) and not is_vague:
                builder.link(places)

    for rank, objects in enumerate(grouped(builder.objects, builder.label)):
        must = [item for item in objects if facts.objects[item.id] & required]
        if rank >= limits.max_objects and not must:
            continue
        if len(must) < 2 or not limits.counts:
            for item in must or objects[: 1 if limits.counts else limits.max_of_a_label]:
                builder.thing([item])
        described = [item for item in must if union(facts.attributes[item.id]) & required]
        for same in grouped(described, lambda item: frozenset(builder.tags(item))):
            builder.thing(same)
        if limits.counts:
            builder.thing(objects)
    for objects in grouped(builder.objects, kind) if limits.counts else ():
        if len(set(map(builder.label, objects))) > 1:
            builder.thing(objects)

    named = {lexicon().noun(item.label) or item.label for item in builder.objects}
    setting = [
        thing
        for thing in builder.setting(limits.max_setting, required)
        if thing.facts & required or (lexicon().noun(thing.label) or thing.label) not in named
    ]
    qualities = list(builder.qualities())
    things = [*builder.things.values(), *setting]
    return Content(facts, things, builder.links, qualities, required, verbatim, limits.main_first)
