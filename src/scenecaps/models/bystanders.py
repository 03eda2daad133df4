"""People in the background, whom a model takes to do what the person in front of them does.

Data sets leave them unlabelled, so no model has seen them as examples of doing nothing.
"""

from collections.abc import Iterable

from scenecaps.core import boxes
from scenecaps.core.graph import Relation, SceneGraph, SceneObject
from scenecaps.language.lexicon import lexicon

# The least that a person's box covers, as a share of the object's box and of another person's at that object.
OF_THE_OBJECT, OF_A_RIVAL = 0.05, 0.3


def is_bystander(
    person: SceneObject, thing: SceneObject, graph: SceneGraph, edges: Iterable[Relation]
) -> bool:
    """Whether the person is too small to be at the object. `edges` say who else is."""
    if not (lexicon().is_person(person.label) and person.box and thing.box):
        return False
    rivals = {edge.subject for edge in edges if edge.object == thing.id}
    areas = [
        boxes.area(one.box)
        for one in graph.objects
        if one.id in rivals and one.box and lexicon().is_person(one.label)
    ]
    return boxes.area(person.box) < max(
        OF_THE_OBJECT * boxes.area(thing.box), OF_A_RIVAL * max(areas, default=0)
    )
