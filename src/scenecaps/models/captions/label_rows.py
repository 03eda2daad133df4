"""The input of a network that learns a row for each label, as the paper's does.

Shapes: B graphs packed end to end, with O objects, R relations and A attributes in all; at most M nodes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenecaps.core import boxes
from scenecaps.models.captions.assembly import CaptionGraph
from scenecaps.models.captions.settings import CaptionSettings


class LabelRows:
    """Each known label's row in the embedding table. A word has a row for each role that it plays."""

    def __init__(self, settings: CaptionSettings) -> None:
        rows, self._visual_size = iter(range(len(settings.labels))), settings.visual_size
        self.objects, self.predicates, self.attributes = (
            {label: next(rows) for label in labels}
            for labels in (settings.objects, settings.predicates, settings.attributes)
        )

    def known(self, graph: CaptionGraph) -> CaptionGraph:
        """Without the objects that have no row."""
        kept = [place for place, node in enumerate(graph.nodes) if node.label in self.objects]
        edges = tuple(
            (kept.index(a), words, kept.index(b)) for a, words, b in graph.edges if a in kept and b in kept
        )
        return replace(graph, nodes=tuple(graph.nodes[place] for place in kept), edges=edges)

    def inputs(self, graphs: Sequence[CaptionGraph]) -> list[np.ndarray]:
        """What `Sg2Caps.encode_rows` takes. Labels without a row are left out, but an object needs one."""
        nodes = [node for graph in graphs for node in graph.nodes]
        relations: list[tuple[int, int, int]] = []
        layout, first = [], 0
        for graph in graphs:
            edges = [
                (first + subject, first + object_, self.predicates[predicate])
                for subject, predicate, object_ in graph.edges
                if predicate in self.predicates
            ]
            first_edge = len(nodes) + len(relations)
            layout.append(
                [*range(first, first + len(graph.nodes)), *range(first_edge, first_edge + len(edges))]
            )
            relations += edges
            first += len(graph.nodes)
        attributes = [
            (position, self.attributes[label])
            for position, node in enumerate(nodes)
            for label in node.attributes
            if label in self.attributes
        ]
        most = max(map(len, layout))
        inputs = [
            np.array(
                [self.objects[node.label] for node in nodes] + [one[-1] for one in (*relations, *attributes)]
            ),
            np.array(
                [(*one.box, boxes.area(one.box), 1) if one.box else (0,) * 6 for one in nodes], np.float32
            ),
            np.array([edge[:2] for edge in relations], np.int64).reshape(-1, 2),
            np.array([owner for owner, _ in attributes], np.int64),
            np.array([positions + [-1] * (most - len(positions)) for positions in layout]),
        ]
        if self._visual_size:
            blank = np.zeros(self._visual_size)
            inputs.append(
                np.array([blank if one.summary is None else one.summary for one in graphs], np.float32)
            )
        return inputs
