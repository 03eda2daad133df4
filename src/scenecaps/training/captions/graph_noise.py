"""Making a data set's true objects look like what the pipeline finds in a photo."""

import bisect
import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count, product

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, Tag, confidence
from scenecaps.formats.detections import rescaled
from scenecaps.language.phrases import is_action
from scenecaps.training.recipe import DetectorNoise

SAID_ONCE, SAID_AGAIN = 0.55, 0.9  # how often a word of the other captions enters the graph
FINER_NAME, ATTRIBUTE = 0.75, 0.6
FALSE_SCORES = (0.55, 0.9)
TRIES = 4
SMALL = 0.05  # of a photo's area; most false objects are smaller


def with_detector_mistakes(graphs: Sequence[SceneGraph], noise: DetectorNoise) -> list[SceneGraph]:
    """Small objects are missed, and false ones come from other images that show the same things."""
    alike: dict[str | None, list[SceneGraph]] = defaultdict(list)
    for graph in graphs:
        for label in {item.label for item in graph.objects} if graph.size else ():
            alike[label].append(graph)
    return [_noisy(graph, noise, alike, random.Random(number)) for number, graph in enumerate(graphs)]


def _area(item: SceneObject, graph: SceneGraph) -> float:
    return boxes.area(boxes.fractions(item.box, graph.size)) if item.box and graph.size else 1.0


def _noisy(
    graph: SceneGraph, noise: DetectorNoise, alike: dict[str | None, list[SceneGraph]], rng: random.Random
) -> SceneGraph:
    if not graph.size or rng.random() < noise.clean_share:
        return graph
    found = [
        item
        for item in graph.objects
        if rng.random() < noise.found[bisect.bisect(noise.areas, _area(item, graph))]
    ]
    objects = found or [max(graph.objects, key=lambda item: _area(item, graph))]
    labels, ids = {item.label for item in graph.objects}, count(max(item.id for item in graph.objects) + 1)
    for item, (present, share) in product(found, ((False, noise.false_share), (True, noise.extra_share))):
        for other in rng.choices(alike[item.label], k=TRIES) if rng.random() < share else ():
            fitting = [
                one for one in other.objects if (one.label in labels) == present and _area(one, other) < SMALL
            ]
            if fitting:
                objects.append(_moved(rng.choice(fitting), other, graph.size, next(ids)))
                objects[-1].score = None if present else rng.uniform(*FALSE_SCORES)
                break
    kept = {item.id for item in objects}
    edges = [edge for edge in graph.relations if edge.subject in kept and edge.object in kept]
    return graph.model_copy(update={"objects": objects, "relations": edges})


def _moved(item: SceneObject, source: SceneGraph, size: tuple[int, int], new_id: int) -> SceneObject:
    return rescaled([SceneObject(id=new_id, label=item.label, box=item.box)], source.size, size)[0]


def with_borrowed_words(
    graph: SceneGraph,
    labelled: SceneGraph,
    names: Collection[str],
    words: Collection[str],
    rng: random.Random,
) -> SceneGraph:
    """Stand in for the photo with some of what other captions say, in the words that the models have."""
    said = {item.id: item for item in labelled.objects}
    objects = []
    for item in graph.objects:
        if other := said.get(item.id):
            label = other.label if other.label in names and rng.random() < FINER_NAME else item.label
            tags = [tag for tag in other.attributes if tag.label in words and item.label != "person"]
            tags = [tag for tag in tags if not is_action(tag.label)][:2] + [
                tag for tag in tags if is_action(tag.label)
            ][:1]
            tags = [Tag(label=tag.label, score=0.9) for tag in tags if rng.random() < ATTRIBUTE]
            item = item.model_copy(update={"label": label, "attributes": [*item.attributes, *tags]})
        objects.append(item)
    captions = len(labelled.references or [])
    setting = [
        *(
            tag
            for tag in labelled.setting
            if rng.random() < (SAID_AGAIN if confidence(tag) * captions > 1.5 else SAID_ONCE)
        ),
        *(tag for tag in graph.setting if rng.random() < confidence(tag) * SAID_ONCE),
    ]
    return graph.model_copy(update={"objects": objects, "setting": setting})
