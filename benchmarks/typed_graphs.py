"""Random small graphs, as a person would type them."""

import random
from collections.abc import Collection
from typing import NamedTuple

from scenecaps.core.graph import SceneGraph
from scenecaps.language.inflection import words_of


class Words(NamedTuple):
    agents: list[str]
    things: list[str]
    deeds: list[str]
    places: list[str]  # predicates
    looks: list[str]
    setting: list[str]

    def outside(self, known: Collection[str]) -> "Words":
        """Those whose first word is not a known one. Prepositions stay, as no unknown one exists."""
        kept = Words(*([one for one in words if words_of(one)[0] not in known] for words in self))
        return kept._replace(places=self.places)


def _words(*lists: str) -> Words:
    return Words(*([" ".join(one.split()) for one in text.split(",")] for text in lists))


EVERYDAY = _words(
    """boy, girl, woman, man, grandma, monk, nurse, farmer, toddler, dog, cat, tortoise, parrot, otter,
    goat, owl, elephant, beagle, children, sheep, geese, Anna, Rex, Uncle Bob, my sister, police
    officer, robot""",
    """harp, ladder, wheelbarrow, umbrella, castle, hay bales, rice, scissors, ice cream, apple, lantern,
    kayak, sofa, piano, bucket, orange juice, guitar, fence, balloons, teapot, hour glass, slice of
    cake, bread, TV""",
    """washing, chasing, feeding, holding, carrying, pulling, looking at, sitting on, playing with,
    painting, hugging, pushes, owns, has, watch, jump over, hiding behind, repairing, is afraid of,
    followed by""",
    """on, in, under, above, behind, in front of, next to, near, beside, leaning against, left of, bigger
    than""",
    "red, old, tiny, wet, orange, happy, wooden, sleeping, striped, enormous, muddy, asleep, broken",
    """beach, kitchen, garden, night, snow, wedding, forest, Paris, fog, library, sunset, farm, mountains,
    indoors""",
)
RARE = _words(
    """aardvark, axolotl, pangolin, okapi, quokka, tapir, narwhal, wombat, ocelot, capybara, falconer,
    oboist, archivist, glassblower, cartographer, Ingrid, Kwame, Zofia, numbats""",
    """harpsichord, samovar, astrolabe, sextant, theremin, zither, abacus, trebuchet, sousaphone, anvil,
    loom, metronome, gramophone, euphonium, inkwells, didgeridoo, oubliette, ocarina""",
    """serenading, outwitting, appraising, varnishing, dismantling, pestering, bamboozling, calibrating,
    emulates, covets, scrutinise, tiptoeing past, somersaulting over, entrusted with""",
    "on, under, behind, next to, in front of, above",
    "vermilion, threadbare, lopsided, iridescent, gargantuan, drowsy, ochre, bedraggled, dozing, lacquered",
    "scriptorium, fjord, planetarium, apiary, regatta, steppe, Reykjavik, boathouse, catacombs",
)


def typed_graph(words: Words, rng: random.Random) -> SceneGraph:
    """One to three relations, in a chain, a star, a ring or apart. Some have attributes and a setting."""
    agents, things = rng.sample(words.agents, 6), rng.sample(words.things, 6)
    labels, relations, joined = [agents.pop()], [], set()
    for _ in range(rng.randint(1, 3)):
        ends = [rng.randrange(len(labels)) if not relations or rng.random() < 0.85 else None]
        ends.append(rng.randrange(len(labels)) if rng.random() < 0.2 else None)
        ends[1] = None if ends[0] == ends[1] or frozenset(ends) in joined else ends[1]
        for side in (side for side in (0, 1) if ends[side] is None):
            ends[side] = len(labels)
            labels.append(things.pop() if side and rng.random() < 0.6 else agents.pop())
        joined.add(frozenset(ends))
        can_act = labels[ends[0]] in words.agents and rng.random() < 0.75
        predicate = rng.choice(words.deeds if can_act else words.places)
        relations.append({"subject": ends[0], "predicate": predicate, "object": ends[1]})
    objects = [
        {"label": label, "attributes": rng.sample(words.looks, rng.random() < 0.25)} for label in labels
    ]
    setting = rng.sample(words.setting, rng.random() < 0.3)
    return SceneGraph.from_record({"objects": objects, "relations": relations, "setting": setting})
