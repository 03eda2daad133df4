"""A record in words."""

from scenecaps.core.display import details_of, display_names, triplet_words, writing_words
from scenecaps.core.errors import printable
from scenecaps.core.graph import SceneGraph, SceneObject
from scenecaps.language.relabelling import with_names_apart

MAX_OBJECTS_SHOWN = 20
MAX_WRITING_SHOWN = 300  # characters


def in_words(graph: SceneGraph) -> str:
    """The caption, the relations with the best first, and the objects."""
    graph = with_names_apart(graph)
    names = display_names(graph)
    title = graph.image and (graph.image.path or graph.image.id)
    lines = [graph.caption.text, ""] if graph.caption else []

    relations = graph.ranked_relations()
    phrases = [" → ".join(words) for words in triplet_words(graph)]
    width = max(map(len, phrases), default=0)
    lines += [
        f"{phrase:<{width}}  {_score(edge.score)}".rstrip()
        for phrase, edge in zip(phrases, relations, strict=True)
    ]
    if not relations and len(graph.objects) > 1:
        lines.append("No relations.")

    shown = [_object(item, names[item.id]) for item in graph.objects[:MAX_OBJECTS_SHOWN]]
    if hidden := len(graph.objects) - len(shown):
        shown.append(f"and {hidden} more")
    lines.append(f"Objects: {', '.join(shown) or 'none'}")
    if graph.setting:
        lines.append(f"Setting: {', '.join(tag.label for tag in graph.setting)}")
    if graph.writing:
        lines.append(f"Writing: {', '.join(writing_words(graph, MAX_WRITING_SHOWN))}")
    if graph.kind:
        lines.append(f"Kind: {graph.kind.label}")
    lines += [f"Review: {reason}" for reason in graph.review or ()]
    if title:
        lines = [title, *(f"  {line}".rstrip() for line in lines)]
    return "\n".join(map(printable, lines))


def _score(score: float | None) -> str:
    return "" if score is None else f"{score:.2f}"


def _object(item: SceneObject, name: str) -> str:
    details = [*details_of(item), *filter(None, [_score(item.score)])]
    return f"{name} ({', '.join(details)})" if details else name
