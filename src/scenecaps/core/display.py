"""A graph's parts in words for a person."""

from collections import Counter

from scenecaps.core.graph import SceneGraph, SceneObject


def shown_name(item: SceneObject, number: int | None = None) -> str:
    """Such as "Rex", "dog 2", "dog x3" or "dog (many)"."""
    several = "(many)" if item.count == "many" else item.count and f"x{item.count}"
    return " ".join(str(word) for word in (item.name or item.label or "object", number, several) if word)


def display_names(graph: SceneGraph) -> dict[int, str]:
    """Each object id's name for a person, numbered where several objects share it."""
    labels = {item.id: item.name or item.label or "object" for item in graph.objects}
    totals = Counter(labels.values())
    seen: Counter[str] = Counter()
    names = {}
    for item in graph.objects:
        seen[label := labels[item.id]] += 1
        names[item.id] = shown_name(item, seen[label] if totals[label] > 1 else None)
    return names


def details_of(item: SceneObject) -> list[str]:
    """What stands beside an object's display name: its label if it has a name, and its attributes."""
    return [*([item.label] if item.name and item.label else []), *(tag.label for tag in item.attributes)]


def writing_words(graph: SceneGraph, room: int) -> list[str]:
    """The writing for a person, as '"STOP" on sign', in about `room` characters. Theirs gets in first."""
    names, writing, shown = display_names(graph), graph.writing or [], dict[int, str]()
    for at, one in sorted(enumerate(writing), key=lambda pair: pair[1].score is not None):
        text, place = " ".join(one.text.split()), "" if one.object is None else f" on {names[one.object]}"
        if shown and len(text + place) > room:
            break
        shown[at] = f'"{text[:room]}{"…" * (len(text) > room)}"{place}'
        room -= len(shown[at]) + len(", ")
    left_out = len(writing) - len(shown)
    return [shown[at] for at in sorted(shown)] + [f"and {left_out:,} more"] * bool(left_out)


def triplet_words(graph: SceneGraph) -> list[tuple[str, str, str]]:
    """The relations for a person, best first."""
    names = display_names(graph)
    return [(names[edge.subject], edge.predicate, names[edge.object]) for edge in graph.ranked_relations()]
