"""What a portrait shows and no detector does: a smile, glasses, a hat."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from scenecaps.core import boxes
from scenecaps.core.arrays import sigmoid
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
from scenecaps.language.lexicon import lexicon
from scenecaps.perception.sight import Sight
from scenecaps.perception.text_tower import SHARPNESS

STORED = Path(__file__).parents[1] / "weights" / "traits.safetensors"  # by recipes/word_vectors.py
WHO = ("man", "woman", "child")
MIN_CHANCE, MAX_CHANCE, ECHO = 0.66, 0.9, 1.0
MIN_AREA = 0.08  # a smaller person's face is no more than a patch or two
HEAD = 0.8  # the height of head and shoulders, as a share of their width
EYES, CROWN = (0.25, 0.25, 0.75, 0.6), (0.15, 0.0, 0.85, 0.45)  # within head and shoulders


class Trait(NamedTuple):
    """It holds where its text fits the head better than each of the others, by more than `margin`."""

    word: str
    text: str
    others: tuple[str, ...]
    margin: float
    worn_at: boxes.Corners | None = None  # None for an attribute

    def prompts(self) -> list[list[str]]:
        return [[f"a photo of {text.format(who)}." for who in WHO] for text in (self.text, *self.others)]


TRAITS = (
    Trait("smiling", "a smiling {}", ("a {} with a serious face", "a {} with a neutral expression"), 1.5),
    Trait("glasses", "a {} wearing glasses", ("a {}",), -0.3, EYES),
    Trait("sunglasses", "a {} wearing sunglasses", ("a {}",), 1.0, EYES),
    Trait("hat", "a {} wearing a hat", ("a {}",), 1.5, CROWN),
    Trait("helmet", "a {} wearing a helmet", ("a {}",), 2.5, CROWN),
)


@cache
def _vectors() -> dict[str, np.ndarray]:
    return {word: rows.astype(np.float32) for word, rows in load_file(STORED).items()}


def add_traits(graph: SceneGraph, sight: Sight) -> None:
    people = [(item, item.box) for item in graph.objects if lexicon().is_person(item.label) and item.box]
    if graph.kind or not (size := graph.size) or not people:
        return
    heads = [(x1, y1, x2, min(y2, y1 + HEAD * (x2 - x1))) for _, (x1, y1, x2, y2) in people]
    if all(boxes.area(boxes.fractions(box, size)) < MIN_AREA for _, box in people):
        return
    leads = _leads(sight.vectors([boxes.fractions(head, size) for head in heads]))
    for (person, box), head, own in zip(people, heads, leads, strict=True):
        is_large = boxes.area(boxes.fractions(box, size)) >= MIN_AREA
        for trait, chance in _likely(own, leads.max(axis=0)) if is_large else ():
            if trait.worn_at:
                _dress(graph, person, trait.word, _within(head, trait.worn_at), chance)
            elif all(tag.label != trait.word for tag in person.attributes):
                person.attributes.append(Tag(label=trait.word, score=chance))


def _leads(heads: np.ndarray) -> np.ndarray:
    """[people, traits]."""
    fits = (SHARPNESS * heads @ _vectors()[trait.word].T for trait in TRAITS)
    return np.stack([fit[:, 0] - fit[:, 1:].max(axis=1) for fit in fits], axis=1)


def _likely(leads: np.ndarray, most: np.ndarray) -> list[tuple[Trait, float]]:
    """Of those that are worn at one place, the likeliest. `most` are the greatest leads of anybody's."""
    chances = MAX_CHANCE * sigmoid(leads - [trait.margin for trait in TRAITS])
    # A patch knows of the whole photo, so one person's hat shows faintly on all the others.
    rows = zip(leads.tolist(), TRAITS, chances.tolist(), (leads >= most - ECHO).tolist(), strict=True)
    best = {
        trait.worn_at: (trait, round(chance, 3))
        for _, trait, chance, is_own in sorted(rows)
        if chance >= MIN_CHANCE and (is_own or not trait.worn_at)
    }
    return list(best.values())


def _within(box: boxes.Corners, part: boxes.Corners) -> boxes.Corners:
    x1, y1, x2, y2 = (
        round(box[axis] + share * (box[axis + 2] - box[axis]), 1)
        for axis, share in zip((0, 1) * 2, part, strict=True)
    )
    return x1, y1, x2, y2


def _dress(graph: SceneGraph, person: SceneObject, word: str, box: boxes.Corners, chance: float) -> None:
    """The tagger may have found it already, as "cowboy hat"."""
    worn = {edge.object: edge.subject for edge in graph.relations if edge.predicate == "wearing"}
    akin = (item for item in graph.objects if lexicon().are_akin(item.label or "", word))
    item = next((item for item in akin if worn.get(item.id, person.id) == person.id), None)
    if item is None:
        category, number = lexicon().broader(word) or word, max(one.id for one in graph.objects) + 1
        graph.objects.append(
            item := SceneObject(id=number, label=word, category=category, box=box, score=chance)
        )
    graph.relations = [edge for edge in graph.relations if item.id not in (edge.subject, edge.object)]
    graph.relations.append(
        Relation(subject=person.id, predicate="wearing", object=item.id, score=chance, source="interaction")
    )
