"""SigLIP as a witness: finer names, things outside the detector's classes, places and kinds of picture."""

import math

from scenecaps.core import boxes
from scenecaps.core.graph import Tag, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.claims import Claim, Claims, Thing, entry_of, is_person, lineage_of, log
from scenecaps.perception.grounding import Grounder
from scenecaps.perception.witnesses.sight import Sight, View

# Chances among all words. A word's includes its narrower ones'.
NAME, FINER = 0.35, 0.8  # that a word needs, or else a broader one is proposed
PROPOSED, KIND, SURE_KIND = 0.08, 0.5, 0.9
NAMEABLE = 0.015  # of the photo. A smaller box covers too few patches
BEST_FEW = 10  # of a word's rivals fit better, where the tagger counts as its witness


def kind_of(whole: View) -> Tag | None:
    if (chance := float(whole.words.of_sort(whole.chances, "picture").sum())) < KIND:
        return None
    kinds = [one.word for one in lexicon().flagged("picture") if "seen" in one.flags and not one.broader]
    return Tag(label=max(kinds, key=whole.chance), score=round(min(chance, 1), 3), seen_by=["tagger"])


def holds_no_things(kind: Tag | None) -> bool:
    """Surely a screenshot, a document, a chart or a map, which no detector or narrator need look at."""
    return bool(kind and kind.label != "drawing" and confidence(kind) >= SURE_KIND)


def propose(claims: Claims, sight: Sight, grounder: Grounder) -> None:
    for thing in list(claims.things):
        if thing.box and boxes.area(thing.box) >= NAMEABLE and not is_person(thing.word):
            view = sight.view(thing.box)
            for word, chance in (view.best("thing", NAME), view.best("thing", FINER)):
                if chance >= PROPOSED and grounder.may_be(thing, word):
                    claims.propose("tagger", "name", word, thing)
    whole = sight.whole
    first = whole.best("thing", NAME)
    guesses = first, whole.best("thing", NAME, but=first.word), whole.best("place", NAME)
    for word in (guess.word for guess in guesses if guess.chance >= PROPOSED):
        claims.propose("tagger", "name", word, grounder.candidates(word)[0])
    for word in sight.words.own:  # a user asks for these wherever they are
        if (chance := max(view.chance(word) for view in (whole, *grounder.views))) >= KIND:
            claim = claims.propose("tagger", "name", word, grounder.candidates(word)[0])
            claim.own_score = round(min(chance, 1), 3)


def weigh(claims: Claims, sight: Sight) -> None:
    familiarity = log(sight.words.familiarity(sight.whole.chances))
    for claim in claims.of_kind("name"):
        claim.evidence["tagger.familiar"] = familiarity
        entry = entry_of(claim.words)
        known = [word for word in (claim.words, entry and entry.word) if word in sight.words.rows]
        if known and known[0]:
            _weigh_name(claim, known[0], sight)


def _weigh_name(claim: Claim, word: str, sight: Sight) -> None:
    whole, thing = sight.whole, claim.thing
    view = sight.view(thing.box) if thing.box else whole
    claim.evidence |= {
        "tagger.knows": 1 if word == lineage_of(claim.words)[0] else 0.5,
        "tagger.whole": log(whole.chance(word)),
        "tagger.whole rank": _nearness(whole, word),
        "tagger.under": log(view.chance(word)),
        "tagger.under rank": _nearness(view, word),
        "tagger.among kin": (share := _share_among_kin(view, word, thing)),
    }
    if share >= KIND if is_person(word) else view.rank(word) < BEST_FEW:
        claim.seen_by.add("tagger")


def _nearness(view: View, word: str) -> float:
    return -math.log((1 + view.rank(word)) / len(view.chances))


def _share_among_kin(view: View, word: str, thing: Thing) -> float:
    """Of "woman" among the words that tell gender and age, or of "poodle" among the dogs."""
    rows, kind = view.words.rows, lexicon().root(word) if is_person(word) else lexicon().broader(word)
    if word in (plain := ("man", "woman", "boy", "girl", "baby")):
        return float(view.chances[rows[word]] / (sum(view.chances[rows[one]] for one in plain) + 1e-30))
    return view.chance(word) / (view.chance(kind) + 1e-30) if kind in rows and kind else 0
