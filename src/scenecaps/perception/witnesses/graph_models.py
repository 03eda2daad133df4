"""The trained models as witnesses: attributes, interactions and CAPSGG."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject, confidence
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.models.graph_models import GraphModels, grids_for
from scenecaps.perception.claims import Claim, Claims, Thing, Witness, class_of, is_person, lineage_of, log
from scenecaps.perception.grounding import Grounder
from scenecaps.pretrained.encoders import Grids

PROPOSED, PROPOSED_ACTION = 0.3, 0.2
ASKED_PAIRS = 3  # for which a user's predicate is looked into
SAME_AGE = {"child": ("child", "boy", "girl", "baby"), "toddler": ("child", "boy", "girl", "baby")}


class ModelsView:
    """What the models make of the things that have a box."""

    def __init__(
        self,
        models: GraphModels,
        claims: Claims,
        grids: Grids,
        own: Collection[Witness],
        phrases: Iterable[str] = (),
    ) -> None:
        """`own` are the models that the scorer was not fitted to. `phrases` are further predicates."""
        self._models, self._claims, self._grids, self._own = models, claims, grids, own
        self._things = [one for one in claims.things if one.box]
        self._looks: dict[Thing, dict[str, float]] = defaultdict(dict)
        self._names: dict[Thing, dict[str, float]] = defaultdict(dict)
        self._setting: dict[str, float] = {}
        self._pairs: dict[tuple[Thing, Thing], dict[str, float]] = defaultdict(dict)
        self._actions: dict[tuple[Thing, Thing | None], dict[str, float]] = defaultdict(dict)
        graph = self._graph(self._things)
        self._score_attributes(graph)
        self._score_interactions(graph)
        self._phrases: dict[tuple[Thing, Thing], dict[str, float]] = defaultdict(dict)
        self._score_relations(graph, list(dict.fromkeys(phrases)))

    def _graph(self, things: list[Thing]) -> SceneGraph:
        objects = [
            SceneObject(
                id=number,
                label=one.word,
                box=one.box and self._claims.pixels(one.box),
                score=one.detection and one.detection.score,
            )
            for number, one in enumerate(things)
        ]
        width, height = self._claims.size
        return SceneGraph(image=ImageInfo(width=width, height=height), objects=objects)

    def _score_attributes(self, graph: SceneGraph) -> None:
        if not (model := self._models.attributes):
            return
        settings, (grid,) = model.settings, grids_for(model, [self._grids])
        if settings.setting:
            sure = self._graph([one for one in self._things if "detector" in _witnesses(one)])
            self._setting = dict(
                zip(settings.setting, model.setting_scores(sure, grid).tolist(), strict=True)
            )
        if self._things and grid is not None:
            rows = (np.asarray(one).tolist() for one in model.object_scores(graph, grid))
            for thing, looks, names in zip(self._things, *rows, strict=True):
                self._looks[thing] = dict(zip(settings.attributes, looks, strict=True))
                named = zip(settings.names, names, strict=True)
                self._names[thing] = {name: score for (_, name), score in named if score}

    def _score_relations(self, graph: SceneGraph, phrases: list[str]) -> None:
        if (model := self._models.relations) and self._things[1:]:
            known, phrases = model.settings.predicates, phrases * model.is_open
            pairs, scores = model.score(graph, grids_for(model, [self._grids])[0], phrases)
            for (one, other), row in zip(pairs.tolist(), scores.tolist(), strict=True):
                ends = self._things[one], self._things[other]
                self._pairs[ends] = dict(zip(known, row, strict=False))
                self._phrases[ends] = dict(zip(phrases, row[len(known) :], strict=True))

    def _score_interactions(self, graph: SceneGraph) -> None:
        if model := self._models.interactions:
            (found,) = model.score_all([graph], grids_for(model, [self._grids]), 0.01)
            for edge in found.edges:
                ends = self._things[edge.subject], self._things[edge.object]
                self._actions[ends][edge.predicate] = confidence(edge)
                self._claims.deeds.append((edge.predicate, ends[1], confidence(edge)))
            for person, tag in found.attributes:
                self._actions[self._things[person], None][tag.label] = confidence(tag)

    def name_fit(self, thing: Thing, label: str) -> float:
        """How likely the label is for this thing, if any of its class may have it."""
        return 0.5 if (chance := self._name_chance(thing, label)) is None else chance

    def _name_chance(self, thing: Thing, label: str) -> float | None:
        names, word = self._names[thing], lineage_of(label)[0]
        own = [names[one] for one in SAME_AGE.get(word, (word,)) if one in names]
        return sum(own) if own and word != thing.word else None

    def pair_fit(self, subject: Thing, predicate: str, target: Thing) -> float:
        """How likely these two boxes are the ones that the predicate is about."""
        if not (subject.box and target.box):
            return 0.5
        known = self._pairs[subject, target] | self._actions[subject, target]
        is_near = boxes.gap(subject.box, target.box) < 0.02
        own = max(_best_like(known, predicate), self._phrases[subject, target].get(predicate, 0))
        return (own + max(known.values(), default=0) + is_near / 2) / 2

    def propose(self, grounder: Grounder) -> None:
        claims = self._claims
        things = [one for one in self._things if one.names]
        graph = self._graph(things)
        # The scorer judges what is proposed, so the model that it was fitted to may be less sure.
        limits = self._models.limits._replace(
            min_interaction_score=PROPOSED_ACTION * ("interactions" not in self._own)
        )
        replace(self._models, limits=limits).add_predictions([graph], [self._grids])
        for edge in graph.relations:
            witness: Witness = "interactions" if edge.source == "interaction" else "relations"
            claim = claims.propose(
                witness, "relation", edge.predicate, things[edge.subject], things[edge.object]
            )
            claim.role, claim.source = edge.role, edge.source
            self._vouch(claim, witness, edge.score)
        for thing, item in zip(things, graph.objects, strict=True):
            for tag in item.attributes:
                witness = "interactions" if tag.role else "attributes"
                claim = claims.propose(witness, "look", tag.label, thing)
                claim.role = tag.role
                self._vouch(claim, witness, tag.score)
            for name, score in self._names[thing].items():
                if score >= PROPOSED and name != thing.word:
                    self._vouch(claims.propose("attributes", "name", name, thing), "attributes", score)
        for tag in graph.setting:
            known = (one for one in claims.things if any(name.words == tag.label for name in one.names))
            thing = next(known, None) or grounder.setting(tag.label)
            self._vouch(claims.propose("attributes", "name", tag.label, thing), "attributes", tag.score)

    def propose_asked(self, predicates: Iterable[str]) -> list[Claim]:
        """Each of a user's predicates for the pairs that it fits best. The other witnesses then judge it."""
        proposed = []
        for words in predicates:
            named = (ends for ends in list(self._pairs) if all(one.names for one in ends))
            fits = {ends: self.pair_fit(ends[0], words, ends[1]) for ends in named}
            for ends in sorted(fits, key=lambda ends: -fits[ends])[:ASKED_PAIRS]:
                proposed.append(claim := self._claims.propose("relations", "relation", words, *ends))
                claim.source = claim.source or "relation"
        return proposed

    def _vouch(self, claim: Claim, witness: Witness, score: float | None) -> None:
        claim.evidence[f"{witness}.proposes"] = score or 0
        if witness in self._own and score and (claim.kind != "name" or score > 0.5):
            claim.own_score = round(score, 3)

    def weigh(self) -> None:
        for claim in self._claims:
            thing, words, evidence = claim.thing, claim.words, claim.evidence
            if claim.kind == "name":
                if (chance := self._name_chance(thing, words)) is not None:
                    evidence |= {"attributes.knows": 1, "attributes.score": chance}
                if scores := [self._setting[one] for one in lineage_of(words)[:2] if one in self._setting]:
                    evidence |= {"attributes.knows setting": 1, "attributes.setting": log(scores[0])}
            elif claim.kind == "look":
                if (look := words.replace("grey", "gray")) in self._looks[thing] and not is_person(
                    thing.word
                ):
                    evidence |= {"attributes.knows": 1, "attributes.score": self._looks[thing][look]}
                self._weigh_action(claim)
            elif claim.target:
                self._weigh_action(claim)
                if known := self._pairs[thing, claim.target]:
                    evidence["relations.like"] = log(_best_like(known, words))
                    evidence["relations.any"] = log(max(known.values()))
                    own = self._phrases[thing, claim.target].get(words, known.get(words, 0))
                    evidence |= {
                        "relations.own": own,
                        "relations.share": own / max(*known.values(), own, 1e-6),
                    }
                    evidence["relations.knows"] = lexicon().usual(words) in known

    def _weigh_action(self, claim: Claim) -> None:
        verb, model = verb_of(claim.words).replace("lying", "laying"), self._models.interactions
        if not (model and class_of(claim.thing.word) == "person" and claim.thing.box):
            return
        of_pair = self._actions[claim.thing, claim.target] if claim.target else {}
        own = [one for (subject, _), one in self._actions.items() if subject is claim.thing]
        verbs = {verb_of(words) for words, _ in (*model.settings.edges, *model.settings.attributes)}
        claim.evidence |= {
            "interactions.knows": verb in verbs,
            "interactions.verb": max(
                (one[key] for one in own for key in one if verb_of(key) == verb), default=0
            ),
            "interactions.like": _best_like(of_pair, claim.words),
            "interactions.any": max(of_pair.values(), default=0),
        }


def _witnesses(thing: Thing) -> set[Witness]:
    return {witness for claim in thing.names for witness in claim.seen_by}


def _best_like(scores: dict[str, float], predicate: str) -> float:
    """Of the predicate, or of one with its verb or its preposition."""
    usual = lexicon().usual(predicate)
    rest = lexicon().usual(usual.partition(" ")[2])
    alike = (
        one
        for one in scores
        if one in (usual, rest) or verb_of(one) == verb_of(usual) or one.endswith(f" {usual}")
    )
    return max((scores[one] for one in alike), default=0)
