"""The selected claims as a scene graph."""

from collections.abc import Sequence

from scenecaps.core import maybe
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag, Writing
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.claims import Claim, Claims, Thing, are_akin, is_person
from scenecaps.perception.selection import Selection

MAYBE, MAX_MAYBE = 0.08, 32  # the least score of what search keeps of the rest, and how much


def graph_of(
    selection: Selection, claims: Claims, writing: Sequence[tuple[Writing, Thing | None]]
) -> SceneGraph:
    names, others, account = selection
    narrated = {claim.thing for claim in account}

    def witnesses(claim: Claim) -> list[str]:
        """The narrator's word is the one sentence that the graph follows."""
        is_said = claim.thing in narrated if claim.kind == "name" else claim in account
        return sorted(claim.seen_by - {"narrator"} | ({"narrator"} if is_said else set()))

    ends = {end for claim in others for end in (claim.thing, claim.target) if claim.target}
    things = [one for one in names if not one.is_setting or one in ends]
    ids = {thing: number for number, thing in enumerate(things)}
    objects = {thing: _object(ids[thing], names[thing], claims, witnesses(names[thing])) for thing in things}
    relations = []
    verbs = {(claim.thing, verb_of(claim.words)) for claim in others if claim.target}
    for claim in (claim for claim in others if claim.thing in ids):
        item, fields = (
            objects[claim.thing],
            {"score": claim.score, "seen_by": witnesses(claim), "role": claim.role},
        )
        is_alone = not any(one is not claim.thing and are_akin(one.word, claim.thing.word) for one in things)
        if claim.target in ids and claim.target:
            edge = {
                "subject": item.id,
                "predicate": claim.words,
                "object": ids[claim.target],
                "source": claim.source,
            }
            relations.append(Relation.model_validate(edge | fields))
        elif claim.kind == "count" and is_alone:
            item.count = int(claim.words) if claim.words.isdecimal() else "many"
        elif claim.kind == "look" and (claim.thing, claim.words) not in verbs:
            is_group = claim.words.endswith(" of") and claim.words.split()[-2] in closed.GROUPS
            item.attributes += [Tag.model_validate({"label": claim.words} | fields)] * (
                is_alone or not is_group
            )
    return SceneGraph(
        objects=list(objects.values()),
        relations=relations,
        setting=[
            Tag(label=claim.words, score=claim.score, seen_by=witnesses(claim))
            for thing, claim in names.items()
            if thing not in ids
        ],
        writing=[one.model_copy(update={"object": ids.get(on) if on else None}) for one, on in writing]
        or None,
        maybe_shown=maybe.packed(_left_out(selection, claims)),
    )


def _left_out(selection: Selection, claims: Claims) -> list[maybe.Maybe]:
    """The likeliest things and relations that the graph lacks. Every person is a "person"."""
    names = {
        one: selection.names.get(one) or max(one.names, key=lambda name: name.score)
        for one in claims.things
        if one.names
    }
    guesses = [(thing, "", name.score) for thing, name in names.items() if thing not in selection.names]
    guesses += [
        (one.target, one.words, one.score) for one in claims if one.target and one not in selection.others
    ]
    guesses += [
        (thing, verb, score * names[thing].score ** 0.5)
        for verb, thing, score in claims.deeds
        if thing in names
    ]
    best: dict[tuple[str, str], float] = {}
    for thing, predicate, score in sorted(guesses, key=lambda one: -one[2]):
        if thing in names and score >= MAYBE:
            best.setdefault(
                ("person" if is_person(names[thing].words) else names[thing].words, predicate), score
            )
    return [maybe.Maybe(*key, round(100 * score)) for key, score in best.items()][:MAX_MAYBE]


def _object(number: int, name: Claim, claims: Claims, witnesses: list[str]) -> SceneObject:
    thing, label = name.thing, name.words
    own = thing.detection if thing.detection and are_akin(thing.word, label) else None
    return SceneObject(
        id=number,
        label=label,
        category=own.category
        if own and thing.word == label
        else lexicon().category(label) or lexicon().broader(label) or label,
        box=thing.detection.box if thing.detection else thing.box and claims.pixels(thing.box),
        score=name.score,
        seen_by=witnesses,
    )
