"""A user's taught words as a witness. They speak of the things that were selected, by those names."""

from collections.abc import Mapping

from scenecaps.core import boxes
from scenecaps.models.taught.features import End, Looks, kind_of
from scenecaps.models.taught.graphs import looks_for
from scenecaps.models.taught.words import Found, TaughtWords, without_rivals
from scenecaps.perception.claims import Claim, Claims, Kind, Thing, lineage_of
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
    usual = sorted({word.usual_object for word in taught.words if word.usual_object})
    targets = [*ends.items(), *(one for label in usual for one in _unnamed(label, ends))]
    tried = [(subject, *target) for subject in ends for target in targets if subject is not target[0]]
    found = [
        one
        for one in taught.found("relation", [(ends[subject], end) for subject, _, end in tried], looks)
        if tried[one.place][1:] in ends.items() or tried[one.place][2].label == one.word.usual_object
    ]
    placed: dict[Thing, Thing] = {}
    for one in without_rivals(found, [pair[:2] for pair in tried]):
        subject, target, end = tried[one.place]
        if end != ends.get(target) and target not in placed:
            free = [] if target in ends else grounder.candidates(end.label, may_be_place=False)
            near = (thing for thing in free if thing not in ends and _may_meet(subject, thing))
            placed[target] = next(near, target)
            name = claims.propose("taught", "name", end.label, placed[target])
            name.score = name.own_score = one.score
            name.is_asked_for = True
        _vouch(claims, one, "relation", subject, placed.get(target, target))


def _unnamed(label: str, ends: Mapping[Thing, End]) -> list[tuple[Thing, End]]:
    """What may be a word's usual object where nothing has that name: a cake called "food", or a new thing.

    Unless a witness took it for one, it goes without a box. That classifier was fitted to such guesses.
    """
    if any(label in (kind_of(end.label), *lineage_of(end.label)) for end in ends.values()):
        return []
    vague = [thing for thing, end in ends.items() if end.label in lineage_of(label)]
    return [
        (thing, End(label, thing.box if any(kind_of(name.words) == label for name in thing.names) else None))
        for thing in vague or [Thing(label)]
    ]


def _may_meet(one: Thing, other: Thing) -> bool:
    return not (one.box and other.box) or boxes.gap(one.box, other.box) < NEAR


def _vouch(claims: Claims, found: Found, kind: Kind, thing: Thing, target: Thing | None = None) -> None:
    claim = claims.propose("taught", kind, found.word.words, thing, target)
    claim.score = claim.own_score = found.score
    claim.is_asked_for, claim.role = True, found.word.role or claim.role
    if target:
        claim.source = "interaction" if found.word.is_action else "relation"
