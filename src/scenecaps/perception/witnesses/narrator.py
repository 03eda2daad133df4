"""The narrator as a witness. What it invents changes from sentence to sentence, and what it sees does not."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from scenecaps.core.graph import Relation, SceneGraph, SceneObject
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import conjugation, is_progressive, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import look_of
from scenecaps.perception.claims import (
    Claim,
    Claims,
    Thing,
    Witness,
    are_akin,
    entry_of,
    lineage_of,
    log,
    logit,
)
from scenecaps.perception.grounding import Grounder, NameFit, PairFit, placed
from scenecaps.pretrained.narration import Narration, Sentence

MAX_QUESTIONS = 14
LONE = 0.3  # a claim that a smaller share of the sentences bears out counts against its own


@dataclass(eq=False)
class Reading:
    """One sentence, and the claims that it makes."""

    sentence: Sentence
    graph: SceneGraph
    is_given: bool = False  # by a user, so that it is no witness
    candidates: dict[int, list[Thing]] = field(default_factory=dict)
    things: dict[int, list[Thing]] = field(default_factory=dict)
    # By the `id()` of an object, attribute, relation or word of the setting. A plural has one for each box.
    of_parts: dict[int, list[Claim]] = field(default_factory=dict)
    counts: dict[int, Claim] = field(default_factory=dict)  # by object id
    broader: list[Claim] = field(default_factory=list)  # that hold if those do
    heads: dict[Claim, Claim] = field(default_factory=dict)  # "hitting with" a cue needs "hitting" a ball
    groups: list[list[Claim]] = field(default_factory=list)  # that say the same of several boxes

    @property
    def claims(self) -> list[Claim]:
        return [*(claim for some in self.of_parts.values() for claim in some), *self.counts.values()]

    @property
    def subject(self) -> Thing | None:
        return next((thing for item in self.graph.objects[:1] for thing in self.things[item.id]), None)

    @property
    def _witness(self) -> Witness | None:
        return None if self.is_given else "narrator"

    def find_candidates(self, grounder: Grounder) -> None:
        labels = {item.id: item.label or "" for item in self.graph.objects}
        contents = {edge.object for edge in self.graph.relations if edge.predicate == "of"}
        for number, label in labels.items():
            beside = [one for one in labels.values() if one != label]
            is_held = number in contents and lexicon().is_mass(label)  # the water of a glass is no place
            self.candidates[number] = grounder.candidates(label, beside, may_be_place=not is_held)

    def propose(self, claims: Claims, grounder: Grounder, name_fit: NameFit, pair_fit: PairFit) -> None:
        self.things = placed(self.graph, self.candidates, name_fit, pair_fit)
        for item in self.graph.objects:
            self._propose_object(claims, item)
        for edge in self.graph.relations:
            self._propose_relation(claims, edge, pair_fit)
        for tag in self.graph.setting:
            self.of_parts[id(tag)] = [
                claims.propose(self._witness, "name", tag.label, grounder.setting(tag.label))
            ]
        for some in self.of_parts.values():
            self.groups += [some] * bool(some[1:])
        for words in dict.fromkeys(claim.statement for claim in self.broader):
            same = list(dict.fromkeys(claim for claim in self.broader if claim.statement == words))
            self.groups += [same] * any(
                {one.thing for one in same} == set(some) and bool(some[1:]) for some in self.things.values()
            )

    def _propose_object(self, claims: Claims, item: SceneObject) -> None:
        label, things = item.label or "", self.things[item.id]
        self.of_parts[id(item)] = [claims.propose(self._witness, "name", label, one) for one in things]
        for word in lineage_of(label)[1:3]:
            if not lexicon().has_flag("noun", word, "vague") or word in ("animal", "food"):
                self.broader += [claims.propose(self._witness, "name", word, one) for one in things]
        for tag in item.attributes:
            looks = [claims.propose(self._witness, "look", tag.label, one, called=(label,)) for one in things]
            self.of_parts[id(tag)] = looks
            for claim in looks:
                claim.role = claim.role or tag.role
        for count in dict.fromkeys(("many", item.count)) if item.count and things else ():
            claim = self.counts[item.id] = claims.propose(
                self._witness, "count", str(count), things[0], called=(label,)
            )
            self.broader += [claim] * (count != item.count)
            is_counted = things[0].detection is not None
            claim.evidence |= {"detector.counts": is_counted, "detector.several": len(things) > 1}
            if isinstance(count, int) and is_counted:
                claim.evidence |= {
                    "detector.more": min(len(things) - count, 3),
                    "detector.as many": len(things) == count,
                }

    def _propose_relation(self, claims: Claims, edge: Relation, pair_fit: PairFit) -> None:
        """Each of several is paired with the one that it fits best."""
        subjects, targets, words = self.things[edge.subject], self.things[edge.object], edge.predicate
        pairs = [(one, other) for one in subjects for other in targets if one is not other]
        pairs.sort(key=lambda pair: -pair_fit(pair[0], words, pair[1]))
        best = [next(pair for pair in pairs if one in pair) for one in (*subjects, *targets) if pairs]
        labels = {item.id: item.label or "" for item in self.graph.objects}
        called, (verb, _, rest) = (labels[edge.subject], labels[edge.object]), words.partition(" ")
        self.of_parts[id(edge)] = [
            claims.propose(self._witness, "relation", words, *pair, called=called)
            for pair in dict.fromkeys(best)
        ]
        is_agent = lineage_of(called[0])[-1] in ("person", "animal")
        for claim in self.of_parts[id(edge)]:
            assert claim.target
            if broader := _more_broadly(words, is_agent and not claim.target.is_setting, called[1]):
                self.broader.append(
                    claims.propose(self._witness, "relation", broader, claim.thing, claim.target, called)
                )
            if verb in closed.POSES and is_agent:
                pose = claims.propose(self._witness, "look", verb, claim.thing, called=called[:1])
                pose.role = pose.role or "agent"
                self.broader.append(pose)
            earlier = (one for one in self.claims if one.target and one.thing is claim.thing)
            if rest and (head := next((one for one in earlier if words.startswith(f"{one.words} ")), None)):
                self.heads[claim] = head

    def chance(self, claim: Claim) -> float | None:
        """The narrator's, of the least likely piece of the claim's main word."""
        word = claim.words.split()[0 if claim.kind == "relation" or claim.role else -1]
        stem = conjugation(word).base if is_progressive(word) else word
        found = re.search(
            rf"\b{re.escape(stem[: max(len(stem) - 1, 3)])}\w*", self.sentence.text, re.IGNORECASE
        )
        own = (
            one.chance
            for one in self.sentence.tokens
            if found and one.start < found.end() and one.end > found.start()
        )
        return min(own, default=None)


def _more_broadly(predicate: str, has_company: bool, target: str) -> str | None:
    """What is left of a relation if its verb or its exact place is in doubt."""
    verb, _, rest = predicate.partition(" ")
    if is_progressive(verb) and verb_of(rest) in closed.LOCATIVES - {"at"}:
        return rest
    if predicate in ("next to", "beside", "by", "behind", "in front of") or rest in ("in front of", "at"):
        return "near" if verb != "looking" else None
    is_worn = verb == "wearing" or lineage_of(target)[-1] == "clothing"
    return "with" if is_progressive(verb) and has_company and not is_worn else None


def weigh(claims: Claims, readings: Sequence[Reading]) -> None:
    said = [(one, set(one.claims), {*one.claims, *one.broader}) for one in readings]
    for claim in claims if readings else ():
        own = [reading for reading, exact, _ in said if claim in exact]
        votes = [any(_bears_out(one, claim) for one in every) for _, _, every in said]
        claim.evidence |= {
            "narrator.is there": 1,
            "narrator.says": len(own) / len(readings),
            "narrator.bears out": sum(votes) / len(readings),
            "narrator.first": votes[0],
            "narrator.near": sum(any(_is_near(one, claim) for one in exact) for _, exact, _ in said)
            / len(readings),
            "narrator.against": sum(
                not vote and any(_is_rival(one, claim) for one in exact)
                for vote, (_, exact, _) in zip(votes, said, strict=True)
            )
            / len(readings),
        }
        if chances := [chance for one in own if (chance := one.chance(claim)) is not None]:
            claim.evidence |= {"narrator.has chance": 1, "narrator.chance": log(max(chances))}
            claim.evidence["narrator.sure"] = max(chances)
        if own:
            claim.evidence["narrator.early"] = max(_earliness(one, claim) for one in own)


def leading(readings: Sequence[Reading]) -> list[Reading]:
    """The likeliest sentence, and the best borne out of those about the usual subject. The rest only vote."""
    subjects = Counter(one.subject for one in readings)

    def support(reading: Reading) -> float:
        firsts = (some[0] for some in reading.of_parts.values() if some)
        return sum(claim.evidence["narrator.bears out"] - LONE for claim in firsts)

    usual = (one for one in readings[1:] if subjects[one.subject] == max(subjects.values()))
    return [*readings[:1], *sorted(usual, key=support)[-1:]]


def _earliness(reading: Reading, claim: Claim) -> float:
    """Its mistakes come late in a sentence."""
    places = (at for at, some in enumerate(reading.things.values()) if (claim.target or claim.thing) in some)
    return 1 / (1 + next(places, len(reading.things)))


def _bears_out(said: Claim, claim: Claim) -> bool:
    if said is claim or said.kind != claim.kind or said.thing is not claim.thing:
        return said is claim
    if claim.kind == "name":
        return lineage_of(claim.words)[0] in lineage_of(said.words)
    return said.target is claim.target and lexicon().usual(said.words) == lexicon().usual(claim.words)


def _is_near(said: Claim, claim: Claim) -> bool:
    """The same in part: of another box, of the same pair, or with the same verb."""
    if claim.kind == "name":
        return said.kind == "name" and are_akin(said.words, claim.words)
    if said.kind == "name" or said.thing is not claim.thing:
        return False
    return verb_of(said.words) == verb_of(claim.words) or bool(claim.target and said.target is claim.target)


def _is_rival(said: Claim, claim: Claim) -> bool:
    if (said.kind, said.thing, said.target) != (claim.kind, claim.thing, claim.target):
        return False
    if claim.kind == "look":
        return look_of(said.words).is_colour and look_of(claim.words).is_colour
    return not are_akin(said.words, claim.words) and "many" not in (said.words, claim.words)


def ask(narration: Narration, claims: Sequence[Claim]) -> None:
    """A direct question gets a more careful answer than a caption does."""
    questions: dict[str, list[Claim]] = {}
    for claim in claims:
        for question in _question(claim):
            questions.setdefault(question, []).append(claim)
    chosen = list(questions)[:MAX_QUESTIONS]
    for question, chance in zip(
        chosen, (narration.agreement(chosen) if chosen else None) or (), strict=False
    ):
        for claim in questions[question] if not math.isnan(chance) else ():
            claim.evidence |= {"narrator.asked": 1, "narrator.answer": logit(chance)}


def _question(claim: Claim) -> Iterator[str]:
    subject, *rest = claim.statement.split(" | ")

    def a(label: str) -> str:
        return f"{lexicon().article(label)} {label}".strip()

    if claim.kind == "name" and entry_of(subject) is not entry_of("person"):
        yield f"{'Are' if lexicon().is_plural(subject) else 'Is'} there {a(subject)}?"
    elif claim.kind == "look" and not claim.words.endswith(" of"):
        yield f"Is the {subject} {claim.words}?"
    elif claim.kind == "relation" and claim.words in ("of", "with"):
        yield f"Is there {a(subject)} {claim.words} {a(rest[1])}?"
    elif claim.kind == "relation" and claim.words != closed.BELONGS:
        yield f"Is the {subject} {claim.words} {a(rest[1])}?"
