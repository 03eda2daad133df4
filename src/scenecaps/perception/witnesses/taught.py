"""A user's taught words as a witness. They speak of the things that were selected, by those names."""

from collections.abc import Mapping
from itertools import permutations

from scenecaps.core import boxes
from scenecaps.models.taught.features import End, Looks, kind_of
from scenecaps.models.taught.graphs import looks_for
from scenecaps.models.taught.words import Found, TaughtWords, without_rivals
from scenecaps.perception.claims import Claim, Claims, Kind, Thing, are_akin
from scenecaps.perception.grounding import Grounder
from scenecaps.perception.observation import Observation

NEAR = 0.05  # of the photo


def propose(taught: TaughtWords, claims: Claims, names: Mapping[Thing, Claim], seen: Observation) -> bool:
    """Whether it had anything to say."""
    if not taught or seen.kind:
        return False
    looks, grounder = looks_for(taught, seen.grids), Grounder(claims, seen.detections, seen.sight)
    ends = {thing: End(name.words, thing.box) for thing, name in names.items()}
    things = [thing for thing in ends if not thing.is_setting]

    renamed: dict[Thing, Found] = {}
    for one in taught.found("name", [(ends[thing],) for thing in things], looks):
        renamed.setdefault(things[one.place], one)
    for thing, one in renamed.items():
        _vouch(claims, one, "name", thing)
        ends[thing] = End(one.word.words, thing.box)
    for one in taught.found("look", [(ends[thing],) for thing in things], looks):
        _vouch(claims, one, "look", things[one.place])
    for one in taught.found("setting", [()], looks):
        known = (thing for thing, end in ends.items() if end.label == one.word.words)
        _vouch(claims, one, "name", next(known, None) or grounder.setting(one.word.words))
    _propose_relations(taught, claims, ends, looks, grounder)
    return any("taught" in claim.seen_by for claim in claims)


def _propose_relations(
    taught: TaughtWords, claims: Claims, ends: Mapping[Thing, End], looks: Looks | None, grounder: Grounder
) -> None:
    """No witness may have named the object that a word always had. The photo alone must then bear it out."""
    usual = {word.usual_object for word in taught.words if word.usual_object}
    named = [kind_of(end.label) for end in ends.values()]
    missed = [Thing(label) for label in sorted(usual) if not any(are_akin(label, one) for one in named)]
    pairs = [*permutations(ends, 2), *((one, other) for one in ends if one.box for other in missed)]
    every = {**ends, **{thing: End(thing.word) for thing in missed}}
    found = taught.found("relation", [(every[one], every[other]) for one, other in pairs], looks)
    found = [
        one
        for one in found
        if (target := pairs[one.place][1]) in ends or target.word == one.word.usual_object
    ]
    placed: dict[Thing, Thing] = {}
    for one in without_rivals(found, pairs):
        subject, target = pairs[one.place]
        if target in missed and target not in placed:
            free = (
                thing for thing in grounder.candidates(target.word, may_be_place=False) if thing not in ends
            )
            placed[target] = next((thing for thing in free if _may_meet(subject, thing)), None) or claims.add(
                target
            )
            name = claims.propose("taught", "name", target.word, placed[target])
            name.score = name.own_score = one.score
        _vouch(claims, one, "relation", subject, placed.get(target, target))


def _may_meet(one: Thing, other: Thing) -> bool:
    return not (one.box and other.box) or boxes.gap(one.box, other.box) < NEAR


def _vouch(claims: Claims, found: Found, kind: Kind, thing: Thing, target: Thing | None = None) -> None:
    claim = claims.propose("taught", kind, found.word.words, thing, target)
    claim.score = claim.own_score = found.score
    claim.is_asked_for, claim.role = True, found.word.role or claim.role
    if target:
        claim.source = "interaction" if found.word.is_action else "relation"
