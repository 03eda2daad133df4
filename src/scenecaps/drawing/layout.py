"""Where a graph's nodes, edge labels and edges go.

Nodes stand in even columns and labels in odd ones. An edge reserves a slot in every column that it
passes and bends only between columns, so it cannot touch another node or label.
"""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import fmean

from scenecaps.core.boxes import Corners
from scenecaps.drawing.canvas import Point
from scenecaps.drawing.ranks import Edge, components, rank_nodes

Size = tuple[float, float]

COLUMN_GAP, ROW_GAP, COMPONENT_GAP, PORT_GAP, ARROW_ROOM = 48, 20, 26, 13, 12


@dataclass
class Layout:
    """`labels` and `paths` are in the order of the edges; a path runs from subject to object."""

    nodes: dict[int, Corners]
    labels: list[Corners]
    paths: list[list[Point]]
    size: Size


@dataclass(eq=False)
class _Slot:
    column: int
    width: float = 0
    height: float = 0
    x: float = 0
    y: float = 0
    # Each link is a neighbour, the edge's number, and the step along that edge.
    links: list[tuple["_Slot", int, int]] = field(default_factory=list)

    def box(self) -> Corners:
        across, down = self.width / 2, self.height / 2
        return self.x - across, self.y - down, self.x + across, self.y + down

    def side(self, direction: int) -> list[tuple["_Slot", int, int]]:
        return [link for link in self.links if link[0].column == self.column + direction]

    def pull(self, direction: int = 0) -> float:
        """The height at which the links on one side, or on both, would be straightest."""
        return fmean([link[0].y for link in (self.side(direction) if direction else self.links)] or [self.y])


def lay_out(node_sizes: Mapping[int, Size], edges: Sequence[Edge], label_sizes: Sequence[Size]) -> Layout:
    """Place the edges and the nodes that they join. Nodes may grow, to line up and to fit their arrows."""
    groups = components(edges)
    ranks = {node: rank for group in groups for node, rank in rank_nodes(group, edges).items()}
    nodes = {node: _Slot(2 * rank, *node_sizes[node]) for node, rank in ranks.items()}
    chains = [
        _chain(nodes[start], nodes[end], size, number)
        for number, ((start, end), size) in enumerate(zip(edges, label_sizes, strict=True))
    ]
    for slot in nodes.values():
        slot.height = max(slot.height, PORT_GAP * (max(len(slot.side(-1)), len(slot.side(1))) + 1))

    top = 0.0
    for group in groups:
        members = [chain for chain, edge in zip(chains, edges, strict=True) if edge[0] in group]
        top = _arrange(list(dict.fromkeys(slot for chain in members for slot in chain)), top) + COMPONENT_GAP

    widths: dict[int, float] = defaultdict(float)
    slots = [slot for chain in chains for slot in chain]
    for slot in slots:
        widths[slot.column] = max(widths[slot.column], slot.width)
    for slot in slots:
        slot.x = sum(widths[column] + COLUMN_GAP for column in range(slot.column)) + widths[slot.column] / 2
    for slot in nodes.values():
        slot.width = widths[slot.column]
    return Layout(
        nodes={node: slot.box() for node, slot in nodes.items()},
        labels=[chain[1].box() for chain in chains],
        paths=[_path(chain, number, widths) for number, chain in enumerate(chains)],
        size=(max((slot.box()[2] for slot in slots), default=0), max(top - COMPONENT_GAP, 0)),
    )


def _chain(start: _Slot, end: _Slot, label: Size, number: int) -> list[_Slot]:
    """An edge's slots. A self-relation goes out to its label and comes back."""
    step = -1 if end.column < start.column else 1
    passed = [_Slot(column, height=4) for column in range(start.column + 2 * step, end.column, step)]
    chain = [start, _Slot(start.column + step, *label), *passed, end]
    for position, (a, b) in enumerate(pairwise(chain)):
        a.links.append((b, number, position))
        b.links.append((a, number, position))
    return chain


def _arrange(slots: list[_Slot], top: float) -> float:
    """Set the heights of one component's slots, from `top` down, and return its bottom."""
    # The sweeps can get stuck with a crossing, so they start from several orders.
    rng = random.Random(0)
    orders = [slots, *(rng.sample(slots, len(slots)) for _ in range(12))]
    columns = min(map(_untangle, orders), key=_crossings)
    for column in columns * 30:
        _stack(column, [slot.pull() for slot in column])
    shift = top - min(slot.box()[1] for slot in slots)
    for slot in slots:
        slot.y += shift
    return max(slot.box()[3] for slot in slots)


def _untangle(slots: list[_Slot]) -> list[list[_Slot]]:
    """Sort the slots into columns, and each column by where its neighbours are."""
    count = max(slot.column for slot in slots) + 1
    columns = [[slot for slot in slots if slot.column == column] for column in range(count)]
    for column in columns:
        _stack(column, [0] * len(column))
    for direction in (-1, 1, -1, 1, -1):
        for column in columns[::-direction]:
            column.sort(key=lambda slot: slot.pull(direction))
            _stack(column, [slot.pull(direction) for slot in column])
    return columns


def _crossings(columns: list[list[_Slot]]) -> int:
    rows = {slot: row for column in columns for row, slot in enumerate(column)}
    gaps = [[(rows[slot], rows[link[0]]) for slot in column for link in slot.side(1)] for column in columns]
    return sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for lines in gaps for a, b in combinations(lines, 2))


def _stack(column: list[_Slot], wanted: Sequence[float]) -> None:
    """Put each slot as near its wanted height as order and spacing allow (isotonic regression)."""
    offsets, bottom = [], 0.0
    runs: list[tuple[float, int, int]] = []  # Slots that touch: their start, links and number.
    for slot, y in zip(column, wanted, strict=True):
        offsets.append(bottom + slot.height / 2)
        bottom += slot.height + ROW_GAP
        start, weight, length = y - offsets[-1], len(slot.links), 1
        while runs and runs[-1][0] > start:
            last_start, last_weight, last_length = runs.pop()
            start = fmean((start, last_start), (weight, last_weight))
            weight, length = weight + last_weight, length + last_length
        runs.append((start, weight, length))
    starts = (start for start, _, length in runs for _ in range(length))
    for slot, offset, start in zip(column, offsets, starts, strict=True):
        slot.y = start + offset


def _path(chain: list[_Slot], number: int, widths: Mapping[int, float]) -> list[Point]:
    points: list[Point] = []
    for position, (a, b) in enumerate(pairwise(chain)):
        direction = b.column - a.column
        x1, y1 = a.x + direction * widths[a.column] / 2, _port(a, direction, (b, number, position))
        x2, y2 = b.x - direction * widths[b.column] / 2, _port(b, -direction, (a, number, position))
        points.append((a.x if position else x1, y1))
        # Tails start as level as heads end, so that opposite arrows run side by side.
        x1 += direction * ARROW_ROOM if position == 0 else 0
        run = x2 - x1 - (direction * ARROW_ROOM if position == len(chain) - 2 else 0)
        for t in (step / 16 for step in range(17)):
            points.append((x1 + run * t * (1.5 - 1.5 * t + t * t), y1 + (y2 - y1) * t * t * (3 - 2 * t)))
        points.append((x2 if position == len(chain) - 2 else b.x, y2))
    return points


def _port(slot: _Slot, direction: int, link: tuple[_Slot, int, int]) -> float:
    """Links fan out along a slot's side, so that arrowheads stay apart."""
    links = sorted(slot.side(direction), key=lambda other: other[0].y)
    return slot.y + PORT_GAP * (links.index(link) - (len(links) - 1) / 2)
