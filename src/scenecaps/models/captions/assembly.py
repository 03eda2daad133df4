"""The part of a scene graph that the paper's captioner reads."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.graph import SceneGraph, SceneObject, confidence, plain_label
from scenecaps.models.captions.filtering import filtered
from scenecaps.models.captions.settings import Assembly

# Attention takes a weighted mean, which cannot count, so each node has its label's count as an attribute.
COUNTS = ("<one>", "<two>", "<three>", "<several>", "<several>", "<many>")
SETTING = "<setting>"  # the attribute of a node that is a word of the setting
AND = "<and>"  # the paper's edge for a graph without an interaction. It never enters a record.


@dataclass(frozen=True)
class Node:
    label: str
    box: boxes.Corners | None  # as fractions of the photo
    attributes: tuple[str, ...]


@dataclass(frozen=True)
class CaptionGraph:
    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, str, int], ...]  # subject's position, predicate, object's position
    summary: np.ndarray | None = None  # the photo's global feature, for a model that reads it


def by_prominence(graph: SceneGraph) -> list[SceneObject]:
    """A person's own relations are read even where their objects are small."""
    asserted = {end for edge in graph.relations if edge.score is None for end in (edge.subject, edge.object)}

    def prominence(item: SceneObject) -> tuple[bool, float]:
        return item.id in asserted, confidence(item) * (boxes.area(item.box) if item.box else float("inf"))

    return sorted(graph.objects, key=prominence, reverse=True)


def caption_word(label: str | None, limits: Assembly) -> str:
    return limits.words.get(name := plain_label(label or ""), name)


def assemble(graph: SceneGraph, limits: Assembly, grid: np.ndarray | None = None) -> CaptionGraph:
    """Keep the most prominent objects, a few of each label, and the best relations among them."""
    graph = filtered(graph, limits)
    size = graph.size if limits.boxes else None
    labels = {item.id: caption_word(item.label, limits) for item in graph.objects}
    totals = Counter(labels.values())
    by_label: dict[str, list[SceneObject]] = {}
    for item in by_prominence(graph):
        by_label.setdefault(labels[item.id], []).append(item)
    # Every label gets a node before any gets its second.
    chosen = [
        group[rank]
        for rank in range(limits.max_of_a_label)
        for group in by_label.values()
        if rank < len(group)
    ][: limits.max_objects]

    nodes = tuple(
        Node(
            labels[item.id],
            boxes.fractions(item.box, size) if item.box and size else None,
            (
                *[COUNTS[min(totals[labels[item.id]], len(COUNTS)) - 1]] * limits.counts,
                *dict.fromkeys(plain_label(tag.label) for tag in item.attributes),
            ),
        )
        for item in chosen
    )
    positions = {item.id: position for position, item in enumerate(chosen)}
    edges = dict.fromkeys(
        (positions[edge.subject], plain_label(edge.predicate), positions[edge.object])
        for edge in graph.ranked_relations()
        if edge.subject in positions and edge.object in positions and edge.subject != edge.object
    )
    filler = [(0, AND, 1)] if limits.and_edge and len(nodes) > 1 and not _has_interaction(graph) else []
    summary = None if grid is None else grid.mean(axis=(0, 1))
    words = dict.fromkeys(
        plain_label(tag.label) for tag in sorted(graph.setting, key=confidence, reverse=True)
    )
    nodes += tuple(Node(word, None, (SETTING,)) for word in list(words)[: limits.max_setting])
    return CaptionGraph(nodes, (*list(edges)[: limits.max_relations], *filler), summary)


def _has_interaction(graph: SceneGraph) -> bool:
    has_action = any(tag.role for item in graph.objects for tag in item.attributes)
    return has_action or any(edge.source == "interaction" or edge.role for edge in graph.relations)
