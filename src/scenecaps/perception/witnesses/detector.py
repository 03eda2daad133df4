"""The detector as a witness: boxes of people and common things, and how many there are."""

from collections.abc import Sequence

from scenecaps.core import boxes
from scenecaps.core.graph import SceneObject, confidence
from scenecaps.perception.claims import Claim, Claims, Thing, are_akin, class_of, log, logit
from scenecaps.pretrained.detector import distinct_objects

PROPOSED = 0.5  # a less sure box waits for another witness to name it


def propose(claims: Claims, found: Sequence[SceneObject], most: int, own_least: float | None) -> None:
    """`own_least` is given for a detector that the scorer was not fitted to."""
    least = PROPOSED if own_least is None else own_least
    for item in distinct_objects([one for one in found if confidence(one) > least], most):
        thing = claims.add(thing_of(item, claims.size))
        claim = claims.propose("detector", "name", thing.word, thing)
        claim.own_score = None if own_least is None else item.score


def thing_of(item: SceneObject, size: tuple[int, int]) -> Thing:
    assert item.box and item.label
    return Thing(item.label, boxes.fractions(item.box, size), item)


def weigh(claims: Claims, found: Sequence[SceneObject]) -> None:
    best: dict[str | None, float] = {}
    for item in sorted(found, key=confidence):
        best[item.label] = confidence(item)
    for claim in claims.of_kind("name"):
        _weigh_name(claim, best)


def _weigh_name(claim: Claim, best: dict[str | None, float]) -> None:
    evidence, item, kind = claim.evidence, claim.thing.detection, class_of(claim.words)
    if kind:
        evidence |= {"detector.has class": 1, "detector.anywhere": log(best.get(kind, 0))}
    if not (item and item.label):
        return
    if kind == item.label or are_akin(claim.words, item.label):
        is_broad = claim.words == item.label or kind != item.label
        evidence |= {"detector.agrees": 1, "detector.score": logit(confidence(item))}
        evidence["detector.says so"] = is_broad * log(confidence(item))
        claim.seen_by |= {"detector"} if is_broad else set()
    else:
        evidence["detector.rival"] = 1 + max(logit(confidence(item)), 0)
