"""What is seen anew of a photo, said of the objects that its record has."""

from scenecaps.core.graph import SceneGraph
from scenecaps.edits.original import original_of
from scenecaps.language.names import identities
from scenecaps.perception.claims import class_of


def add_seen(graph: SceneGraph, seen: SceneGraph) -> set[int]:
    """To this very graph. Gives the ids of its objects that were not seen, or not as what they are now."""
    was, kinds, ids = original_of(graph).objects, identities(graph), dict[int, int]()
    for item in graph.objects:
        label, box = was.get(item.id, (item.label, item.box))
        same = (one for one in seen.objects if one.box == box and (box or one.label == label))
        free = sorted((one for one in same if one.id not in ids), key=lambda one: one.label != label)
        now = kinds[item.id].label or ""
        if free and (now == free[0].label or (class_of(now) or now) == class_of(free[0].label or "")):
            ids[free[0].id] = item.id
            said = {tag.label for tag in item.attributes}
            item.attributes += [tag for tag in free[0].attributes if tag.label not in said]
    graph.relations += [
        edge.model_copy(update={"subject": ids[edge.subject], "object": ids[edge.object]})
        for edge in seen.relations
        if {edge.subject, edge.object} <= ids.keys()
    ]
    graph.setting = graph.setting or seen.setting
    return {item.id for item in graph.objects} - set(ids.values())
