"""The input of a network with a pointer, in NumPy.

Shapes: B graphs packed end to end, with O things, R links, A qualities and U distinct words in all;
at most M parts and S steps of one graph, without the joiners.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.graph import plain_label
from scenecaps.language.phrases import name_of
from scenecaps.language.word_classes import SOMEONE
from scenecaps.models.captions.constraint import Constraint
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.parts import Link, Part, Thing
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.traits import Traits

FEATURES = 11  # of a part, beside its label's vector. A model reads the first `feature_count` of them.
KINDS = ("name", "place", "link", "quality")
MANY = "many"  # is read for a count in digits


class Inputs(NamedTuple):
    vectors: np.ndarray  # [U, label size]; row 0 stands for no word
    labels: np.ndarray  # [O + R + A] rows of `vectors`
    features: np.ndarray  # [O + R + A, features]
    boxes: (
        np.ndarray
    )  # [O, 6]: corners as fractions, root of the area, and 1; all zero where the box is unknown
    ends: np.ndarray  # [R, 2] positions among the things
    owners: np.ndarray  # [A]
    layout: np.ndarray  # [B, M] positions among all parts, then -1
    steps: np.ndarray  # [B, S, 4]: the part's place in the layout or -1, kind, and rows of lead and synonym


def read_label(part: Part) -> str:
    if isinstance(part, Thing) and part.name and part.label in (part.name, SOMEONE):
        return "person"
    return plain_label(name_of(part.label).words if isinstance(part, Thing) else part.label)


def inputs_of(
    constraints: Sequence[Constraint],
    vector: Callable[[str], np.ndarray],
    settings: CaptionSettings,
    swapped: Mapping[Part, str] | None = None,
) -> Inputs:
    """`swapped` gives some parts other labels."""
    contents = [constraint.content for constraint in constraints]
    traits = {id(one.content): one.grammar.traits for one in constraints}
    rows, joiners, with_boxes = {"": 0}, settings.vocabulary_size, settings.assembly.boxes

    def row(words: str) -> int:
        return rows.setdefault(words, len(rows))

    things = [(thing, content) for content in contents for thing in content.things]
    links = [(link, content) for content in contents for link in content.links]
    qualities = [(quality, content) for content in contents for quality in content.qualities]
    parts: list[tuple[Part, Content]] = [*things, *links, *qualities]
    positions = {part: position for position, (part, _) in enumerate(parts)}
    layout = np.full((len(contents), max(len(content.parts) for content in contents)), -1)
    steps = np.full((len(contents), max(len(one.steps) for one in constraints) - joiners, 4), (-1, 0, 0, 0))
    for number, constraint in enumerate(constraints):
        places = {part: place for place, part in enumerate(constraint.content.parts)}
        layout[number, : len(places)] = [positions[part] for part in places]
        steps[number, : len(constraint.steps) - joiners] = [
            (
                places[part],
                KINDS.index(kind),
                row(MANY if lead.isdigit() else lead),
                words != part.label and row(words),
            )
            for kind, part, lead, words in constraint.steps
            if part
        ]
    labels = [row((swapped or {}).get(part) or read_label(part)) for part, _ in parts]
    vectors = [vector(words) for words in rows if words] or [vector(MANY)]
    return Inputs(
        np.stack([np.zeros_like(vectors[0]), *vectors]),
        np.array(labels),
        np.array([_features(part, traits[id(content)]) for part, content in parts], np.float32)[
            :, : settings.feature_count
        ].copy(),
        np.array(
            [
                _box(
                    thing,
                    content.facts.graph.size
                    if with_boxes and not thing.facts & content.facts.account
                    else None,
                )
                for thing, content in things
            ],
            np.float32,
        ),
        np.array([(positions[link.subject], positions[link.object]) for link, _ in links], np.int64).reshape(
            -1, 2
        ),
        np.array([positions[quality.owner] for quality, _ in qualities], np.int64),
        layout,
        steps,
    )


def _features(part: Part, traits: Traits) -> tuple[float, ...]:
    content, count = traits.content, part.facts.bit_count()
    is_setting = isinstance(part, Thing) and bool(part.setting)
    # A narrator's account was a sentence, as a typed graph was in training.
    is_narrated = bool(part.facts & content.facts.account)
    is_required, is_typed = (
        bool(part.facts & content.required),
        is_narrated or bool(part.facts & content.verbatim),
    )
    thing = part if isinstance(part, Thing) else part.object if isinstance(part, Link) else part.owner
    # People type things in the order in which they would say them.
    is_ordered = is_typed and bool(thing.objects) and (is_narrated or not thing.objects[0].box)
    place = content.things.index(thing) + 1 if is_ordered else 0
    is_finite = not isinstance(part, Thing) and not traits.verb(part, part.label, False).participle
    own = traits.plural[thing], bool(thing.name), is_finite, min(place, 8) / 2, place == 1
    return (
        4 * (max(part.score, is_narrated) - 0.75),
        is_required,
        is_typed,
        is_setting,
        count > 1,
        math.log(count),
        *own,
    )


def _box(thing: Thing, size: tuple[int, int] | None) -> tuple[float, ...]:
    """Around all its objects, with the sum of their areas."""
    corners = [boxes.fractions(item.box, size) for item in thing.objects if item.box and size]
    if not corners:
        return (0.0,) * 6
    x1, y1, x2, y2 = zip(*corners, strict=True)
    return min(x1), min(y1), max(x2), max(y2), math.sqrt(min(sum(map(boxes.area, corners)), 1)), 1.0
