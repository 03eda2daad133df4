"""From scored claims to a consistent set: the likelier of two claims that conflict stays."""

from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from scenecaps.core import boxes
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition, look_of
from scenecaps.language.setting import sort_of
from scenecaps.models.captions.account import MAIN, TOLD
from scenecaps.perception.claims import Claim, Claims, Thing, are_akin, entry_of, is_person, lineage_of
from scenecaps.perception.witnesses.narrator import Reading

KEPT = 0.5  # a claim that is likelier true than false
FINER = 0.12  # of its chance, a claim may give up for each step that it says more than its rival
FIRST = 1.25  # what the narrator's likeliest sentence is worth, against a sampled one


class Selection(NamedTuple):
    names: dict[Thing, Claim]  # the main subject first
    others: list[Claim]
    account: set[Claim]  # of the one sentence that the graph follows, since two would tell a thing twice


def select(claims: Claims, readings: Sequence[Reading], kind: str | None = None) -> Selection:
    """`kind` is that of a picture that is no photo. In a photo, a doubtful name is better than none."""
    lead = max(readings, key=lambda one: _worth(one) * (FIRST if one is readings[0] else 1), default=None)
    said = {claim: place for place, claim in enumerate(lead.claims if lead else ())}
    account = {*said, *(lead.broader if lead else ())}
    order = [thing for item in lead.graph.objects for thing in lead.things[item.id]] if lead else []
    agreed = set(filter(_has_agreement, claims))
    for group in lead.groups if lead else ():  # what is said of several holds of all of them, or of none
        mean, is_agreed = fmean(one.score for one in group), 2 * len(agreed.intersection(group)) >= len(group)
        agreed = agreed.union(group) if is_agreed else agreed.difference(group)
        for claim in group:
            claim.score = claim.score if claim.own_score else round(mean, 3)

    alike = {claim for group in (lead.groups if lead else ()) for claim in group}
    for claim, head in lead.heads.items() if lead else ():
        claim.score = min(claim.score, head.score)

    def merit(claim: Claim) -> float:
        if claim.is_asked_for:
            return 4 + claim.score
        if claim.kind == "relation" and claim in account and claim.score >= MAIN:
            return 2 + (claim in said) + claim.score  # the broader one only stands in for it
        if claim.kind == "name" and claim in alike and claim.score >= TOLD:
            return 2 + (claim in said) + claim.score  # a finer name would set it apart from the others
        if claim.kind == "name" and claim.score < TOLD and claim.words == claim.thing.word:
            return claim.score + FINER  # between doubtful names, the first witness's stands
        if claim.kind == "name" and claim.own_score and claim.words != claim.thing.word:
            return 1 + claim.score  # a user's own word
        is_named = claim in said or (
            claim.kind == "name" and "tagger" in claim.seen_by and _fineness(claim) > 2
        )
        return claim.score + (claim.score >= TOLD) * FINER * (
            _fineness(claim) + is_named + (claim in account)
        )

    fitting = [one for one in claims if one in agreed and (one in account or one.seen_by != {"narrator"})]
    fitting = [one for one in fitting if not (kind and lexicon().has_flag("noun", one.words, "picture"))]
    unsaid = {one for one in fitting if lead and one.target and one not in account}
    likely = [one for one in fitting if one.score >= (TOLD if one in unsaid else KEPT) or one.own_score]
    if any(one.kind == "name" and is_person(one.words) for one in likely):  # "a crowd" would name them twice
        likely = [one for one in likely if one in account or one.words not in closed.PEOPLE_TOGETHER]
    likely = likely or sorted((one for one in fitting if one.kind == "name"), key=merit)[-1:] * (not kind)
    related = {one.target for one in likely if one in account and one.score >= MAIN} | {*order[:1]}
    names: dict[Thing, Claim] = {}
    others, taken = list[Claim](), set[Hashable]()
    for claim in sorted(likely, key=lambda one: (one.kind != "name", one.thing not in related, -merit(one))):
        needs = set(_needs(claim))
        if claim.kind == "name":
            is_second = any(_repeats(claim, other, order) for other in names.values())
            if claim.thing not in names and not is_second and (claim.thing in related or not needs & taken):
                names[claim.thing] = claim
                taken |= needs
        elif all(one in names for one in (claim.thing, claim.target) if one):
            poses = {need for need in needs if need[0] == "pose"}
            if not (needs - poses) & taken and all(_pose_is_free(need, taken) for need in poses):
                others.append(claim)
                taken |= needs
    rank = {thing: place for place, thing in reversed(list(enumerate(order)))}
    things = sorted(names, key=lambda one: (rank.get(one, len(rank)), -one.prominence, -names[one].score))
    others.sort(key=lambda one: (one not in account, rank.get(one.target or one.thing, 0), said.get(one, 0)))
    return Selection({thing: names[thing] for thing in things}, others, account)


def _worth(reading: Reading) -> float:
    """What is likely of it, where that is tied to its subject. A verb counts most, and a look least."""
    graph, parts = reading.graph, reading.of_parts

    def gain(part: object, least: float = TOLD) -> float:
        chance = fmean([claim.score for claim in parts[id(part)]] or [0])
        return chance**2 if chance >= least else 0

    objects = {item.id: item for item in graph.objects}
    total, reached = 0.0, {item.id for item in graph.objects[:1] if gain(item, KEPT)}
    for edge in graph.relations:
        is_verb = not is_preposition(verb_of(edge.predicate)) and verb_of(edge.predicate) != "wearing"
        if edge.subject in reached and (own := gain(edge, MAIN)):
            reached |= {edge.subject, edge.object}
            total += own * (2 if is_verb else 1)
    for item in map(objects.__getitem__, reached):
        total += sum(gain(tag) * (2 if tag.role else 0.3) for tag in item.attributes)
    return total + sum(gain(item, KEPT) for item in graph.objects[:1])


def _fineness(claim: Claim) -> float:
    if claim.kind == "name":
        return len(lineage_of(claim.words))
    return claim.words.isdecimal() if claim.kind == "count" else not is_preposition(verb_of(claim.words))


def _has_agreement(claim: Claim) -> bool:
    entry = entry_of(claim.words) if claim.kind == "name" else None
    is_gendered = entry and entry.kind == "person" and entry.word in closed.MALE | closed.FEMALE
    return not is_gendered or len(claim.seen_by) > 1


def _needs(claim: Claim) -> Iterator[tuple[Hashable, ...]]:
    """What no other claim may have too."""
    thing, words, verb = claim.thing, claim.words, verb_of(claim.words)
    if claim.kind == "name":
        if thing.is_setting and (sort := sort_of(words)) in ("place", "time"):
            yield sort, lexicon().is_mass(words)  # the ground is no second place: "in the snow"
        return
    if verb in closed.POSES:
        yield "pose", thing, closed.POSES[verb]
    if claim.kind == "count":
        yield "count", thing
    elif claim.target:
        yield "pair", frozenset((thing, claim.target))
        if verb == "wearing" and claim.target.box:
            yield "wearer", claim.target
    elif look_of(words).is_colour and "narrator" not in claim.seen_by:
        yield "colour", thing


def _pose_is_free(need: tuple[Hashable, ...], taken: set[Hashable]) -> bool:
    return all((*need[:2], pose) not in taken for pose in set(closed.POSES.values()) - {need[2]})


def _repeats(claim: Claim, surer: Claim, named_apart: Sequence[Thing]) -> bool:
    """Whether it is a second name for what has one, as "instrument" beside "guitar"."""
    one, other = claim.thing, surer.thing
    if {one, other} <= {*named_apart}:
        return False
    first, second = set(claim.words.split()), set(surer.words.split())
    is_akin = are_akin(claim.words, surer.words) or (not one.box and (first <= second or second <= first))
    if not (one.box and other.box):
        return is_akin and not one.box
    if one.detection and other.detection and one.word == other.word:
        return False  # the detector has told them apart
    inside = boxes.share_inside(one.box, other.box), boxes.share_inside(other.box, one.box)
    is_rival = not one.detection and lineage_of(claim.words)[-1] == lineage_of(surer.words)[-1]
    return max(inside) > 0.7 if is_akin else is_rival and min(inside) > 0.5
